// What every step of a dispatch starts from.

import type { Dispatch, DispatchAttempt, DispatchEventType } from "../../shared/protocol/dispatch.ts";
import { type ErrorCode, ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import { type ControlRepo, controlRepo } from "../backlog/control-repo.ts";
import { isGitFailure } from "../git/git.ts";
import { repoNameOf } from "../git/origin.ts";
import type { DispatchTransition } from "../ledger/dispatches.ts";
import type { Parts } from "../ledger/parts.ts";

export interface NamedRepo extends ControlRepo {
  origin: string;
  repo_name: string;
}

/** Runs `step` on the dispatch as it is now, with no other step of it under way. */
export async function withDispatch<T>(
  { host, ledger }: Parts,
  reference: string,
  step: (dispatch: Dispatch) => Promise<T>,
): Promise<T> {
  const { id } = await ledger.transact((tx) => tx.dispatches.find(reference));
  return host.mutex.hold(`dispatch ${id}`, undefined, async () =>
    step(await ledger.transact((tx) => tx.dispatches.get(id))),
  );
}

/** The same, for a step that must be given in the dispatch's own repository. */
export async function inItsRepo<T>(
  parts: Parts,
  { run: reference, caller }: { run: string; caller: Caller },
  step: (dispatch: Dispatch, control: NamedRepo) => Promise<T>,
): Promise<T> {
  const control = await namedRepo(parts, caller);
  return withDispatch(parts, reference, async (dispatch) => {
    if (await isForeign(parts, dispatch, control)) {
      const home = dispatch.control_repo_root ?? dispatch.repo_name;
      const details = {
        dispatch_run: dispatch,
        expected_repo_name: dispatch.repo_name,
        actual_repo_name: control.repo_name,
      };
      throw new ForemanError(
        "dispatch_repo_mismatch",
        `${dispatch.id} belongs to ${home}. Give the command there.`,
        details,
      );
    }
    return step(dispatch, control);
  });
}

/** The same, for a step that changes the repository's worktrees or branches. Those take turns. */
export const withWorktrees: typeof inItsRepo = (parts, request, step) =>
  inItsRepo(parts, request, (dispatch, control) =>
    parts.host.mutex.hold(`worktrees ${control.repo_root}`, undefined, () => step(dispatch, control)),
  );

export async function namedRepo(parts: Parts, caller: Caller): Promise<NamedRepo> {
  const control = await controlRepo(parts, caller);
  const { origin, repo_root } = control;
  if (!origin) {
    const advice = "Add one: git remote add origin URL";
    throw new ForemanError(
      "missing_origin_remote",
      `A dispatch is filed under its repository's origin, and ${repo_root} has none. ${advice}`,
    );
  }
  const repo_name = repoNameOf(origin);
  if (!repo_name)
    throw new ForemanError(
      "invalid_origin_remote",
      `The origin "${origin}" ends in no name. Set it with \`git remote set-url\`.`,
    );
  return { ...control, origin, repo_name };
}

/** Two owners' repositories may share a name. A dispatch that names none is anyone's. */
export async function isForeign({ ledger }: Parts, dispatch: Dispatch, control: NamedRepo): Promise<boolean> {
  const key = (await ledger.transact((tx) => tx.dispatches.row(dispatch.id)))?.repo_key ?? control.repo_key;
  const isElsewhere = key !== control.repo_key && dispatch.control_repo_root !== control.repo_root;
  return (dispatch.repo_name ?? control.repo_name) !== control.repo_name || isElsewhere;
}

export function record({ ledger }: Parts, { id }: Dispatch, transition: DispatchTransition): Promise<Dispatch> {
  return ledger.transact((tx) => tx.dispatches.record(id, transition));
}

/** The part of a transition that ends a dispatch and its attempt. */
export function ending(
  status: "succeeded" | "failed",
  error: string | null,
): Pick<DispatchTransition, "dispatch" | "attempt"> {
  return { dispatch: { status }, attempt: { status, error_message: error } };
}

export type Refuse = (reason: string, message: string) => ForemanError;

export function refusal(code: ErrorCode, dispatch: Dispatch): Refuse {
  return (reason, message) => new ForemanError(code, message, { dispatch_run: dispatch, reason });
}

/** The start of a refusal that is due to the dispatch's status. */
export function standing({ id, status }: Dispatch): string {
  return `${id} is ${status}`;
}

/** A dispatch has one attempt at most. */
export function attemptOf(dispatch: Dispatch): DispatchAttempt | undefined {
  return dispatch.attempts.at(-1);
}

/** The data of the last event of this type. */
export function eventData<Data = Record<string, unknown>>(
  dispatch: Dispatch,
  type: DispatchEventType,
): Data | undefined {
  const event = dispatch.events.findLast((known) => known.type === type);
  return event && (JSON.parse(event.data_json) as Data);
}

/** Gives a failure of Git the code that the step has for it. */
export function gitFailsAs(code: ErrorCode): (error: unknown) => never {
  return (error) => {
    throw isGitFailure(error) ? new ForemanError(code, messageOf(error)) : error;
  };
}
