import { cp } from "node:fs/promises";
import path from "node:path";
import type { Checklist } from "../../../shared/protocol/checklist.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { Role, RunSettings } from "../../../shared/protocol/options.ts";
import type { Plan } from "../../../shared/protocol/plan.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { requirePrices } from "../../agents/budget.ts";
import { chooseBackends, describeRoles } from "../../agents/role-config.ts";
import { checklistOfTask, type TaskChecklist } from "../../backlog/checklist.ts";
import { accessOf, keepAccess } from "../../config/access.ts";
import { withCheckedPackage } from "../../config/package.ts";
import { settingsFrom } from "../../config/settings.ts";
import { detectFormat } from "../../ecosystems/detect.ts";
import { openCheckout } from "../../git/checkout.ts";
import { Repo } from "../../git/repo.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { ceilingFor } from "../../models/spending.ts";
import { readChecklist } from "../../planning/checklist/read.ts";
import { readPlan } from "../../planning/file.ts";
import { addressOfIssue } from "../../planning/issue.ts";
import { planFromGates } from "../../planning/make.ts";
import { rulesOf } from "../../planning/validate.ts";
import { admitRemote } from "../../workers/temporal/admission.ts";
import { projectNotes } from "../../workspaces/confinement.ts";
import { projectOf } from "../../workspaces/project.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import { finishJob } from "../jobs/finish.ts";
import { commandsOf } from "../jobs/plan.ts";
import { requireSigning } from "../landing/commit-message.ts";
import { publish } from "../landing/tip.ts";
import { moveRun } from "../moves.ts";
import { adoptPlan } from "../plan-edits.ts";
import type { Services } from "../services.ts";
import { hasExaminer } from "../state/attempt.ts";
import { inspectLocation } from "./location.ts";

/** The roles that are played on this machine. */
export function rolesNeeded(settings: RunSettings, hasPlan: boolean): Role[] {
  const judges: Role[] = settings.gates_only
    ? []
    : [...(hasExaminer(settings) ? ["examiner" as const] : []), "verifier", "arbiter", "replanner"];
  return [...(hasPlan ? [] : ["planner" as const]), ...(settings.temporal ? [] : ["executor" as const]), ...judges];
}

/** Every refusal comes before anything is created. With `byHand`, the gates of a given plan count as the user's. */
export async function startRun(
  services: Services,
  request: Params<"run/start">,
  { byHand } = { byHand: true },
): Promise<{ id: string; left_out?: TaskChecklist["left_out"] }> {
  const { host, ledger } = services;
  const { caller, computer_mode } = request;
  const { checklist, chunks = [], left_out, repo_root } = await checklistFor(services, request);
  const project_dir = request.project_dir ?? (request.out || computer_mode ? undefined : repo_root);
  const access = await accessOf(caller, host.home);
  const existing = project_dir ? await openCheckout(project_dir, caller.env) : null;
  const given = await withCheckedPackage(
    await settingsFrom(request.options, access.models, existing?.root ?? null),
    existing,
    request.options.package && project_dir,
  );
  const settings = await admitRemote(
    computer_mode ? { ...given, computer_mode, workers: 1 } : given,
    existing?.root,
    caller,
    access,
  );
  settings.ask_on_issue &&= await addressOfIssue(host, settings.ask_on_issue, {
    ...caller,
    cwd: existing?.root ?? caller.cwd,
  });
  const plan = readyPlan(request, checklist, settings);
  const prepareLocation = await inspectLocation(request, settings, existing);
  if (existing) await requireSigning(existing, settings);
  const suggestion = existing && !settings.mock ? await formatSuggestion(existing, settings) : [];
  const roles = await chooseBackends(rolesNeeded(settings, plan !== null), settings, access);
  await requirePrices(roles, settings, access, host.home.prices);

  const id = `run_${crypto.randomUUID().slice(-12)}`;
  const location = await prepareLocation(path.join(host.home.projects, id));
  const repo = new Repo(location.repo_path, caller.env);
  const commands = plan && (await commandsOf(plan, byHand ? "plan" : "planner", repo, { ...location, settings }));
  const project = projectOf({ ...location, settings, commands }, caller.env);
  const notes = settings.temporal ? [] : await projectNotes(host, project, location.base_commit);
  const { holdout } = settings;
  if (holdout) await cp(holdout, runFolder(host.home, id).holdout, { recursive: true, dereference: true });
  await keepAccess(host.home, id, access);

  await ledger.transact(async (tx) => {
    const run = newRun(
      { id, created_at: tx.now, checklist, settings, role_config: roles },
      location,
      request.checklist?.path,
    );
    await tx.runs.insert(run);
    await tx.chunks.addToRun(chunks.map((chunk) => ({ ...chunk, run_id: id })));
    await tx.emit(id, { type: "run_created", run: await runView(tx, run) });
    for (const message of [...checklist.warnings, ...notes, ...suggestion])
      await tx.emit(id, { type: "notice", card_id: null, message });
    const planned = plan && commands && (await adoptPlan(tx, id, plan, { commands, byHand }));
    if (planned) await moveRun(tx, planned, "plan");
  });
  await publish(services, id, repo);
  if (plan && settings.review_plan) await finishJob(services, id, async () => {});
  return { id, left_out };
}

function newRun(
  given: Pick<RunRecord, "id" | "created_at" | "checklist" | "settings" | "role_config">,
  location: Pick<RunRecord, "repo_path" | "new_project" | "base_branch" | "base_commit">,
  checklistFile: string | undefined,
): RunRecord {
  const { checklist, settings, role_config } = given;
  return {
    ...given,
    ...location,
    title: titleOf(checklist, checklistFile),
    ended_at: null,
    archived: false,
    status: "planning",
    reason: null,
    wake_at: null,
    waits: 0,
    head_commit: location.base_commit,
    published_commit: null,
    branch_note: null,
    checklist_file: checklistFile ?? null,
    cast: describeRoles(role_config, settings),
    commands: null,
    orders: [],
    rebase: null,
    rebase_failure: null,
    merged: null,
    pull_request: null,
    ceiling: ceilingFor(settings, checklist.requirements.length),
  };
}

/** Only suggested, as a formatter may rewrite all of a file that the project has never formatted. */
async function formatSuggestion(repo: Repo, settings: RunSettings): Promise<string[]> {
  const head = settings.format === undefined && (await repo.resolve("HEAD"));
  const found = head && (await detectFormat(await filesAt(repo, head), settings.package));
  return found ? [`To have each card's files tidied before their proof, set \`format: ${found}\`.`] : [];
}

async function checklistFor(
  services: Services,
  { checklist, task, caller }: Params<"run/start">,
): Promise<Partial<TaskChecklist> & { checklist: Checklist }> {
  if (checklist && !task) return { checklist: readChecklist(checklist.text) };
  if (task && !checklist) return checklistOfTask(services, task, caller);
  throw new ForemanError("invalid_input", "Give either a checklist or a task.");
}

/** The plan, where it takes no planner. */
export function readyPlan(
  { plan }: Pick<Params<"run/start">, "plan">,
  checklist: Checklist,
  settings: RunSettings,
): Plan | null {
  if (plan) return readPlan(plan, rulesOf(checklist, settings));
  return settings.gates_only ? planFromGates(checklist) : null;
}

function titleOf(checklist: Checklist, file: string | undefined): string {
  const heading = /^#+ +(.+)$/m.exec(checklist.context)?.[1];
  return oneLine(heading ?? (file && path.basename(file)) ?? checklist.requirements[0]?.text ?? "", 80);
}
