// The ways in which a dispatch ends. None infers success: only a person's word gives that.

import type { Dispatch, Reconciliation } from "../../shared/protocol/dispatch.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import { isTerminal } from "../../shared/view/dispatch-view.ts";
import type { DispatchTransition } from "../ledger/dispatches.ts";
import type { Parts } from "../ledger/parts.ts";
import { attemptOf, ending, isForeign, namedRepo, record, refusal, standing, withDispatch } from "./context.ts";
import { dispatchFolder } from "./folder.ts";
import { endAgent, isAgentAlive } from "./keeping.ts";

export async function finish(parts: Parts, request: Params<"dispatch/finish">): Promise<Result<"dispatch/finish">> {
  const { status, message, allow_missing_session } = request;
  if (allow_missing_session && status === "succeeded")
    throw new ForemanError(
      "invalid_dispatch_finish_missing_session",
      "--allow-missing-session goes only with --status failed.",
    );
  return withDispatch(parts, request.run, async (dispatch) => {
    const refuse = refusal("dispatch_run_not_finishable", dispatch);
    const attempt = attemptOf(dispatch);
    if (dispatch.status === status) return { dispatch_run: dispatch, changed: false };
    if (dispatch.status === "succeeded" || dispatch.status === "failed")
      throw refuse(
        "already_finished_with_different_status",
        `${dispatch.id} has ${dispatch.status}, and that is final.`,
      );
    if (dispatch.status !== "running") throw refuse("status_not_running", `${standing(dispatch)}, not running.`);
    if (attempt?.status !== "launching_agent")
      throw refuse("attempt_status_not_launching_agent", `${dispatch.id} was never launched. Launch it, or stop it.`);
    if (!attempt.session_id && !allow_missing_session) {
      const advice = "Wait for the agent, or fail it with --status failed --allow-missing-session --message TEXT.";
      throw refuse("missing_session", `No session of ${dispatch.id} has been captured. ${advice}`);
    }
    if (!attempt.session_id && !message) throw refuse("missing_failure_message", "Say why it failed, with --message.");
    if (status === "failed") await endAgent(parts.host.clock, dispatchFolder(parts.host.home, dispatch.id));
    return { dispatch_run: await end(parts, dispatch, status, message || null), changed: true };
  });
}

function end(
  parts: Parts,
  dispatch: Dispatch,
  status: "succeeded" | "failed",
  message: string | null,
): Promise<Dispatch> {
  const attempt = attemptOf(dispatch);
  const session_id = attempt?.session_id ?? null;
  const previous = { previous_run_status: dispatch.status, previous_attempt_status: attempt?.status ?? null };
  const data = { ...previous, status, session_id, finished_without_session: !session_id, message };
  const error = status === "failed" ? message : null;
  return record(parts, dispatch, { type: status, message: message ?? `It ${status}.`, data, ...ending(status, error) });
}

export function stop(parts: Parts, reference: string): Promise<Result<"dispatch/stop">> {
  const { clock, home } = parts.host;
  return withDispatch(parts, reference, async (dispatch) => {
    if (dispatch.status === "queued")
      throw refusal("dispatch_run_not_finishable", dispatch)(
        "status_not_running",
        `${dispatch.id} is only queued. Cancel it instead.`,
      );
    const wasAlive = await endAgent(clock, dispatchFolder(home, dispatch.id));
    if (isTerminal(dispatch)) return { dispatch_run: dispatch, changed: wasAlive };
    return { dispatch_run: await end(parts, dispatch, "failed", "It was stopped."), changed: true };
  });
}

export async function reconcile(
  parts: Parts,
  dispatch: Dispatch,
  olderThan: string,
): Promise<Result<"dispatch/reconcile">> {
  const attempt = attemptOf(dispatch);
  const now = parts.host.clock.now();
  const stale_after_ms = durationMs(olderThan);
  const isStale = now.getTime() - Date.parse(dispatch.updated_at) >= stale_after_ms;
  const { reason, fails } = diagnose(parts, dispatch, isStale);
  const reconciliation: Reconciliation = {
    run_id: dispatch.id,
    attempt_id: attempt?.id ?? null,
    process_id: attempt?.process_id ?? null,
    reason,
    changed: fails,
    previous_run_status: dispatch.status,
    previous_attempt_status: attempt?.status ?? null,
    status: fails ? "failed" : dispatch.status,
    attempt_status: attempt ? (fails ? "failed" : attempt.status) : null,
    stale_reference_at: isTerminal(dispatch) ? null : dispatch.updated_at,
    stale_after_ms,
    checked_at: now.toISOString(),
    reconciled_at: fails ? now.toISOString() : null,
  };
  const message = `It was given up as stale (${reason}).`;
  const transition: DispatchTransition = {
    type: "reconciled_failed",
    message,
    data: reconciliation,
    ...ending("failed", message),
  };
  return { dispatch_run: fails ? await record(parts, dispatch, transition) : dispatch, reconciliation, changed: fails };
}

interface Diagnosis {
  reason: string;
  fails: boolean;
}

function diagnose({ host }: Parts, dispatch: Dispatch, isStale: boolean): Diagnosis {
  const skip = (reason: string): Diagnosis => ({ reason, fails: false });
  const fail = (reason: string): Diagnosis => ({ reason, fails: true });
  const attempt = attemptOf(dispatch);
  if (isTerminal(dispatch)) return skip("already_terminal");
  if (dispatch.status === "queued") return skip("unsupported_run_status");
  if (!isStale) return skip("not_stale");
  if (!attempt) return fail("stale_claimed_without_attempts");
  if (attempt.status === "preparing_workspace") return fail("stale_preparing_workspace");
  if (attempt.status !== "launching_agent") return skip("unsupported_attempt_status");
  if (isAgentAlive(host.home, dispatch)) return skip("process_alive");
  return attempt.session_id ? skip("session_attached") : fail("launch_process_dead");
}

export async function reconcileAll(
  parts: Parts,
  { caller, older_than }: Params<"dispatch/reconcile-all">,
): Promise<Result<"dispatch/reconcile-all">> {
  const control = await namedRepo(parts, caller);
  const reconciliations: Result<"dispatch/reconcile-all">["reconciliations"] = [];
  for (const open of await parts.ledger.transact((tx) => tx.dispatches.list({ statuses: ["claimed", "running"] }))) {
    if (await isForeign(parts, open, control)) {
      const names = { expected_repo_name: open.repo_name, actual_repo_name: control.repo_name };
      reconciliations.push({
        kind: "repo_mismatch",
        changed: false,
        reason: "repo_mismatch",
        ...names,
        dispatch_run: open,
      });
      continue;
    }
    const result = await withDispatch(parts, open.id, (dispatch) => reconcile(parts, dispatch, older_than));
    const { reason } = result.reconciliation;
    reconciliations.push({
      kind: result.changed ? "reconciled" : reason === "already_terminal" ? reason : "skipped",
      reason,
      ...result,
    });
  }
  return {
    changed: reconciliations.some(({ changed }) => changed),
    older_than_ms: durationMs(older_than),
    reconciliations,
  };
}
