// What a person can do to a run.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import { FIXED_OPTIONS, flagOf } from "../../../shared/protocol/flags.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { RunOptions } from "../../../shared/protocol/options.ts";
import type { Ceiling, Reason } from "../../../shared/protocol/run.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { isWaitingForAPlan } from "../../../shared/view/standing.ts";
import { requirePrices } from "../../agents/budget.ts";
import { chooseBackends, describeRoles, withExecutorModel } from "../../agents/role-config.ts";
import { accessOf, keepAccess } from "../../config/access.ts";
import { resumedSettings, withCurrentGrants } from "../../config/settings.ts";
import { Repo } from "../../git/repo.ts";
import { explained } from "../../host/disk.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { ceilingFor, raisedBy, setCeiling } from "../../models/spending.ts";
import { readPlan } from "../../planning/file.ts";
import { rulesOf } from "../../planning/validate.ts";
import { mechanismFor } from "../../sandbox/support.ts";
import { admitRemote } from "../../workers/temporal/admission.ts";
import { releaseAccess, withRunLock } from "../jobs/finish.ts";
import { commandsOf, needsPlanner, unplannedIn } from "../jobs/plan.ts";
import { abandonRebase } from "../landing/replay.ts";
import { moveCard, moveRun } from "../moves.ts";
import { adoptPlan } from "../plan-edits.ts";
import { endFollowing } from "../pull-request/record.ts";
import { salvageRun } from "../scheduler/recovery.ts";
import type { Services } from "../services.ts";
import { FRESH_ATTEMPTS } from "../state/card.ts";
import { canMoveRun } from "../state/run.ts";
import { rolesNeeded } from "./start.ts";

/** Gives an order to a run that may go on because of it, and so needs the caller's environment and grants anew. */
export function giveOrder<T>(
  { host, ledger }: Parts,
  runId: string,
  caller: Caller,
  order: (run: RunRecord) => Promise<T>,
): Promise<T> {
  const read = (): Promise<RunRecord> => ledger.transact((tx) => tx.runs.get(runId));
  return withRunLock(host, runId, async () => {
    const run = await read();
    refuseIfArchived(run);
    if (!isActive(run)) {
      run.settings = await withCurrentGrants(run.settings, run.repo_path);
      await ledger.transact((tx) => tx.runs.update(runId, { settings: run.settings }));
      await keepAccess(host.home, runId, await accessOf(caller, host.home));
    }
    try {
      return await order(run);
    } finally {
      await releaseAccess({ host, ledger }, runId);
    }
  });
}

export function refuseIfArchived({ id, archived }: RunRecord): void {
  if (archived) throw new ForemanError("invalid_state", `${id} is archived. Start a new run from its branch.`);
}

/** More work raises the ceiling that Foreman chose, and never a person's budget. */
export async function allowFor(tx: Tx, runId: string, requirements: number): Promise<void> {
  const { settings, ceiling } = await tx.runs.get(runId);
  if (settings.budget === undefined) await setCeiling(tx, runId, raisedBy(ceiling, requirements));
}

/** Blocked, and not waiting for an answer or for a new plan. */
export function isStuck(card: CardRecord): boolean {
  return card.status === "blocked" && card.blocked_reason?.code !== "needs_input" && !isWaitingForAPlan(card);
}

/** With `now`, returns once the run's jobs have ended. */
export async function stop(ledger: Ledger, runId: string, now: boolean): Promise<void> {
  const reason: Reason = now
    ? { code: "canceled_by_user", message: "You canceled it." }
    : { code: "stopped_by_user", message: "You stopped it." };
  let unsubscribe = (): void => {};
  const ended = new Promise<void>((resolve) => {
    unsubscribe = ledger.onEvent(
      (event) =>
        event.run_id === runId &&
        event.type === "run_changed" &&
        event.state.status !== "stopping" &&
        event.from === "stopping" &&
        resolve(),
    );
  });
  try {
    const { status } = await ledger.transact(async (tx) => {
      const run = await tx.runs.get(runId);
      if (now) await endFollowing(tx, runId, "left");
      if (run.status === "complete" || run.reason?.code === "canceled_by_user") return run;
      if (now) await abandonRebase(tx, runId, reason.message);
      const move = isActive(run) ? "beginStop" : now ? "cancel" : "stop";
      return canMoveRun(run, move) ? moveRun(tx, run, move, { reason }) : run;
    });
    if (now && status === "stopping") await ended;
  } finally {
    unsubscribe();
  }
}

/** These shape a run's worktrees and its cards' lives, and would not reach the jobs under way. */
const NEED_A_STOP = ["setup", "sweep", "gate_timeout", "copy", "test_paths", "sandbox"] as const;

export function resume(
  services: Services,
  runId: string,
  { caller, options, model }: Params<"run/resume">,
): Promise<void> {
  const { host, ledger } = services;
  return giveOrder(services, runId, caller, async (run) => {
    if (run.status === "complete") return;
    refuseChanges(run, options);
    const access = await accessOf(caller, host.home);
    const settings = resumedSettings(run.settings, options, access.models);
    const hasPlan = !needsPlanner(await ledger.transact((tx) => unplannedIn(tx, runId)));
    const roles = await chooseBackends(rolesNeeded(settings, hasPlan), settings, access, run.role_config);
    for (const config of new Set([roles, withExecutorModel(roles, model)]))
      await requirePrices(config, settings, access, host.home.prices);
    if (settings.temporal) await admitRemote(settings, run.repo_path, caller, access);
    else if (settings.sandbox) await mechanismFor("required", caller.env);
    await keepAccess(host.home, runId, access);
    // A fault such as a full disk may have kept an executor's work from being committed.
    if (!isActive(run) && run.reason?.code === "fault")
      await salvageRun(services, run)
        .finally(() => services.workers.close(runId))
        .catch((error: unknown) => Promise.reject(new ForemanError("invalid_state", explained(error))));
    await ledger.transact(async (tx) => {
      const spent = await tx.usage.spent(runId);
      const ceiling = ceilingFor(settings, run.checklist.requirements.length, spent);
      refuseIfSpent(runId, ceiling, spent);
      await setCeiling(tx, runId, ceiling);
      const stuck = (await tx.cards.list(runId)).filter(isStuck);
      if (model && stuck.length === 0)
        throw new ForemanError(
          "invalid_state",
          "No card is blocked. To give every card a model, use --executor-model.",
        );
      for (const card of stuck)
        await moveCard(tx, card, "unblock", { ...FRESH_ATTEMPTS, executor_model: model ?? card.executor_model });
      // A command that a person names now replaces what the plan added to it as well.
      const { commands } = await tx.runs.get(runId);
      if (commands && options.setup !== undefined) commands.extra_setup = null;
      if (commands && options.sweep !== undefined) commands.extra_sweep = null;
      if (commands && run.reason?.code === "needs_files" && !options.copy) commands.goes_without_files = true;
      await tx.runs.update(runId, { commands });
      // A person who was told that the rebase failed, and resumes, goes on from the old base.
      if (run.reason?.code === "rebase_failed") await tx.runs.update(runId, { rebase_failure: null });
      await moveRun(tx, await tx.runs.get(runId), "resume", {
        settings,
        role_config: roles,
        cast: describeRoles(roles, settings),
      });
    });
  });
}

function refuseIfSpent(runId: string, ceiling: Ceiling, spent: Ceiling): void {
  if (spent.usd < ceiling.usd && spent.tokens < ceiling.tokens) return;
  const message =
    spent.usd >= ceiling.usd
      ? `${runId} has spent about $${spent.usd.toFixed(2)}. Resume it with a --budget above that.`
      : `${runId} has used ${spent.tokens} tokens of unknown price. Resume it with a --budget of more than a dollar for each million.`;
  throw new ForemanError("invalid_state", message);
}

function refuseChanges(run: RunRecord, options: RunOptions): void {
  const changes = (key: keyof RunOptions): boolean =>
    key in options && JSON.stringify(options[key]) !== JSON.stringify(run.settings[key]);
  const fixed = FIXED_OPTIONS.find(changes);
  if (fixed) throw new ForemanError("invalid_input", `${flagOf(fixed)} cannot change once a run has started.`);
  if (options.examiner && !run.settings.examiner)
    throw new ForemanError("invalid_input", "A run that has gone without an examiner cannot get one.");
  const early = isActive(run) && NEED_A_STOP.find(changes);
  if (early) throw new ForemanError("invalid_state", `Stop the run before you change ${flagOf(early)}.`);
}

export function approve(
  services: Services,
  runId: string,
  { caller, plan: file }: Params<"run/approve">,
): Promise<void> {
  return giveOrder(services, runId, caller, async (run) => {
    if (run.status !== "awaiting_approval")
      throw new ForemanError("invalid_state", `${runId} is ${run.status}, and waits for no approval.`);
    const plan = file && readPlan(file, rulesOf(run.checklist, run.settings));
    const commands = plan && (await commandsOf(plan, "plan", new Repo(run.repo_path, caller.env), run));
    await services.ledger.transact(async (tx) => {
      if (plan && commands) await adoptPlan(tx, runId, plan, { commands, byHand: true });
      await moveRun(tx, await tx.runs.get(runId), "approve", { settings: { ...run.settings, review_plan: false } });
    });
  });
}

export function archive({ ledger }: Parts, runId: string): Promise<void> {
  return ledger.transact(async (tx) => {
    const run = await tx.runs.get(runId);
    if (isActive(run)) throw new ForemanError("invalid_state", `${runId} is ${run.status}. Stop or cancel it first.`);
    await abandonRebase(tx, runId, "The run was archived.");
    await endFollowing(tx, runId, "left");
    for (const card of await tx.cards.list(runId)) if (card.status === "done") await moveCard(tx, card, "archive");
    await tx.runs.update(runId, { archived: true });
  });
}
