import { cp, realpath, stat } from "node:fs/promises";
import path from "node:path";
import type { Checklist } from "../../shared/checklist.ts";
import { ForemanError } from "../../shared/errors.ts";
import type { Params } from "../../shared/methods.ts";
import type { Role, RunSettings } from "../../shared/options.ts";
import { oneLine, some } from "../../shared/text.ts";
import { cast, describeCasting } from "../agents/casting.ts";
import { isInside, nullIfMissing } from "../host/files.ts";
import {
  createCheckout,
  openCheckout,
  operationUnderWay,
  uncommittedPaths,
  workingTree,
} from "../host/git/checkout.ts";
import type { Repo } from "../host/git/repo.ts";
import { exactPattern } from "../host/git/snapshot.ts";
import type { RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { readPrices } from "../models/prices.ts";
import { accessOf, keepAccess } from "./access.ts";
import { readChecklist } from "./checklist/read.ts";
import type { Engine } from "./context.ts";
import { publish } from "./landing.ts";
import { adoptPlan, commandsOf } from "./plan/adopt.ts";
import { readPlan } from "./plan/file.ts";
import { planFromGates } from "./plan/make.ts";
import { settle } from "./rest.ts";
import { runFolder } from "./run-folder.ts";
import { workingStatus } from "./scheduling/interrupt.ts";
import { settingsFrom } from "./settings.ts";
import { ceilingFor } from "./spending.ts";

type Request = Params<"run/start">;

export function rolesNeeded(settings: RunSettings, hasPlan: boolean): Role[] {
  const judges: Role[] = settings.gates_only ? [] : ["verifier", "arbiter", "replanner"];
  return [...(hasPlan ? [] : ["planner" as const]), "executor", ...judges];
}

/** Gives the new run's id. Every refusal comes before anything is created. */
export async function startRun(engine: Engine, request: Request): Promise<string> {
  const { host, ledger } = engine;
  const { caller, project_dir, out } = request;
  if (project_dir && out)
    throw new ForemanError("invalid_input", "--out names a new project's folder. Leave it out with --project-dir.");
  const checklist = readChecklist(request.checklist.text);
  const access = await accessOf(caller, host.home);
  const existing = project_dir ? await openCheckout(project_dir, caller.env) : null;
  const settings = await settingsFrom(request.options, access.models, existing?.root ?? null);
  const plan = request.plan ? readPlan(request.plan, checklist) : settings.gates_only ? planFromGates(checklist) : null;
  await refuseMissingHoldout(settings);
  const found = existing && (await inspect(existing, request, settings));
  const casting = await cast(rolesNeeded(settings, plan !== null), settings, access);
  await readPrices(host.home.prices);

  const id = `run_${crypto.randomUUID().slice(-12)}`;
  const repo = existing ?? (await createCheckout(out ?? path.join(host.home.projects, id), caller.env));
  const base = await baseOf(repo, found);
  const commands = plan && (await commandsOf(plan, repo, base));
  if (settings.holdout)
    await cp(settings.holdout, runFolder(host.home, id).holdout, { recursive: true, dereference: true });
  await keepAccess(host.home, id, access);

  await ledger.transact(async (tx) => {
    const run: RunRecord = {
      ...{ id, title: titleOf(checklist, request.checklist.path), created_at: tx.now, ended_at: null, archived: false },
      ...{ status: "planning", reason: null, wake_at: null, waits: 0 },
      ...{
        repo_path: repo.root,
        new_project: !existing,
        base_commit: base,
        head_commit: base,
        published_commit: null,
        branch_note: null,
      },
      ...{ checklist, settings, casting, cast: describeCasting(casting), commands: null },
      ceiling: ceilingFor(settings, checklist.requirements.length),
    };
    await tx.runs.insert(run);
    await tx.emit(id, { type: "run_created", run: await runView(tx, run) });
    for (const message of checklist.warnings) await tx.emit(id, { type: "notice", card_id: null, message });
    if (plan && commands)
      await tx.runs.update(id, { status: workingStatus(await adoptPlan(tx, id, plan, { commands, byHand: true })) });
  });
  await publish(engine, id, repo);
  if (plan && settings.review_plan) await settle(engine, id, async () => null);
  return id;
}

/** What is in a checkout that its HEAD lacks. */
interface Uncommitted {
  paths: string[];
  /** Gitignore patterns of what does not count. */
  leaveOut: string[];
}

async function inspect(repo: Repo, request: Request, settings: RunSettings): Promise<Uncommitted> {
  const operation = await operationUnderWay(repo);
  if (operation)
    throw new ForemanError(
      "repository_busy",
      `${repo.root} is in the middle of a ${operation}. Finish or abort it first.`,
    );
  if (await repo.resolve("refs/heads/foreman")) {
    const advice = "Rename it: git branch -m foreman foreman-old";
    throw new ForemanError(
      "branch_exists",
      `Git cannot create foreman/<run id> while a branch is called "foreman". ${advice}`,
    );
  }
  const given = [request.checklist.path, request.plan?.path, settings.holdout].filter((file) => file !== undefined);
  const real = await Promise.all(given.map((file) => realpath(file).catch(() => file)));
  const exempt = [
    ".foreman",
    ...real.filter((file) => isInside(repo.root, file)).map((file) => path.relative(repo.root, file)),
  ];
  const paths = (await uncommittedPaths(repo)).filter((file) => !exempt.some((place) => isInside(place, file)));
  if (paths.length > 0 && !request.force_dirty) {
    const advice = "Commit or stash it, or take it along with --force-dirty.";
    throw new ForemanError("dirty_repository", `${repo.root} has uncommitted work: ${some(paths)}. ${advice}`, {
      paths,
    });
  }
  // An untracked .env holds keys, which must not end up on a branch.
  return { paths, leaveOut: [".env", ...[...exempt, ...settings.copy].map(exactPattern)] };
}

async function baseOf(repo: Repo, uncommitted: Uncommitted | null): Promise<string> {
  const head = (await repo.resolve("HEAD")) ?? (await repo.emptyCommit("Start the project"));
  if (!uncommitted?.paths.length) return head;
  const tree = await workingTree(repo, uncommitted.leaveOut);
  return repo.commit(
    tree,
    head,
    "Uncommitted work, taken along with --force-dirty\n\nThis is not Foreman's work, and it was not proven.",
  );
}

async function refuseMissingHoldout({ holdout }: RunSettings): Promise<void> {
  if (holdout && !(path.isAbsolute(holdout) && (await stat(holdout).catch(nullIfMissing))?.isDirectory())) {
    throw new ForemanError(
      "invalid_input",
      `--holdout takes a folder that mirrors the repo's layout, and ${holdout} is not one.`,
    );
  }
}

function titleOf(checklist: Checklist, file: string | undefined): string {
  const heading = /^#+ +(.+)$/m.exec(checklist.context)?.[1];
  return oneLine(heading ?? (file && path.basename(file)) ?? checklist.requirements[0]?.text ?? "", 80);
}
