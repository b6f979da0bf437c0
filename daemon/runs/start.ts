import { cp } from "node:fs/promises";
import path from "node:path";
import type { Checklist } from "../../shared/checklist.ts";
import { ForemanError } from "../../shared/errors.ts";
import type { Params } from "../../shared/methods.ts";
import type { Role, RunSettings } from "../../shared/options.ts";
import type { Plan } from "../../shared/plan.ts";
import { oneLine } from "../../shared/text.ts";
import { cast, describeCasting } from "../agents/casting.ts";
import { openCheckout } from "../host/git/checkout.ts";
import { Repo } from "../host/git/repo.ts";
import type { RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { readPrices } from "../models/prices.ts";
import { accessOf, keepAccess } from "./access.ts";
import { checklistOfTask, type TaskChecklist } from "./backlog/task-checklist.ts";
import { readChecklist } from "./checklist/read.ts";
import type { Engine } from "./context.ts";
import { publish } from "./landing.ts";
import { adoptPlan, commandsOf } from "./plan/adopt.ts";
import { readPlan } from "./plan/file.ts";
import { planFromGates } from "./plan/make.ts";
import { rulesOf } from "./plan/validate.ts";
import { admitRemote } from "./remote/admission.ts";
import { settle } from "./rest.ts";
import { runFolder } from "./run-folder.ts";
import { workingStatus } from "./scheduling/interrupt.ts";
import { settingsFrom } from "./settings.ts";
import { inspectSite } from "./site.ts";
import { ceilingFor } from "./spending.ts";

/** The roles that are played on this machine. */
export function rolesNeeded(settings: RunSettings, hasPlan: boolean): Role[] {
  const judges: Role[] = settings.gates_only ? [] : ["verifier", "arbiter", "replanner"];
  return [...(hasPlan ? [] : ["planner" as const]), ...(settings.temporal ? [] : ["executor" as const]), ...judges];
}

/** Every refusal comes before anything is created. With `byHand`, the gates of a given plan count as the user's. */
export async function startRun(
  engine: Engine,
  request: Params<"run/start">,
  { byHand } = { byHand: true },
): Promise<{ id: string; left_out?: TaskChecklist["left_out"] }> {
  const { host, ledger } = engine;
  const { caller, computer_mode } = request;
  const { checklist, chunks = [], left_out, repo_root } = await checklistFor(engine, request);
  const project_dir = request.project_dir ?? (request.out || computer_mode ? undefined : repo_root);
  const access = await accessOf(caller, host.home);
  const existing = project_dir ? await openCheckout(project_dir, caller.env) : null;
  const given = await settingsFrom(request.options, access.models, existing?.root ?? null);
  const settings = await admitRemote(
    computer_mode ? { ...given, computer_mode, workers: 1 } : given,
    existing?.root,
    caller,
    access,
  );
  const plan = readyPlan(request, checklist, settings);
  const groundwork = await inspectSite(request, settings, existing);
  const casting = await cast(rolesNeeded(settings, plan !== null), settings, access);
  await readPrices(host.home.prices);

  const id = `run_${crypto.randomUUID().slice(-12)}`;
  const site = await groundwork(path.join(host.home.projects, id));
  const repo = new Repo(site.repo_path, caller.env);
  const commands = plan && (await commandsOf(plan, repo, site.base_commit));
  const { holdout } = settings;
  if (holdout) await cp(holdout, runFolder(host.home, id).holdout, { recursive: true, dereference: true });
  await keepAccess(host.home, id, access);

  await ledger.transact(async (tx) => {
    const run: RunRecord = {
      ...{
        id,
        title: titleOf(checklist, request.checklist?.path),
        created_at: tx.now,
        ended_at: null,
        archived: false,
      },
      ...{ status: "planning", reason: null, wake_at: null, waits: 0 },
      ...{ ...site, head_commit: site.base_commit, published_commit: null, branch_note: null },
      ...{ checklist, settings, casting, cast: describeCasting(casting, settings), commands: null },
      ceiling: ceilingFor(settings, checklist.requirements.length),
    };
    await tx.runs.insert(run);
    await tx.chunks.addToRun(chunks.map((chunk) => ({ ...chunk, run_id: id })));
    await tx.emit(id, { type: "run_created", run: await runView(tx, run) });
    for (const message of checklist.warnings) await tx.emit(id, { type: "notice", card_id: null, message });
    const planned = plan && commands && (await adoptPlan(tx, id, plan, { commands, byHand }));
    if (planned) await tx.runs.update(id, { status: workingStatus(planned) });
  });
  await publish(engine, id, repo);
  if (plan && settings.review_plan) await settle(engine, id, async () => null);
  return { id, left_out };
}

async function checklistFor(
  engine: Engine,
  { checklist, task, caller }: Params<"run/start">,
): Promise<Partial<TaskChecklist> & { checklist: Checklist }> {
  if (checklist && !task) return { checklist: readChecklist(checklist.text) };
  if (task && !checklist) return checklistOfTask(engine, task, caller);
  throw new ForemanError("invalid_input", "Give either a checklist or a task.");
}

/** The plan, where it takes no planner. */
function readyPlan({ plan }: Params<"run/start">, checklist: Checklist, settings: RunSettings): Plan | null {
  if (plan) return readPlan(plan, rulesOf(checklist, settings));
  return settings.gates_only ? planFromGates(checklist) : null;
}

function titleOf(checklist: Checklist, file: string | undefined): string {
  const heading = /^#+ +(.+)$/m.exec(checklist.context)?.[1];
  return oneLine(heading ?? (file && path.basename(file)) ?? checklist.requirements[0]?.text ?? "", 80);
}
