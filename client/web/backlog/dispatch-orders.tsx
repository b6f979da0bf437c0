// What a person can order of a dispatch.
import type { ReactNode } from "react";
import type { Dispatch, Workspace } from "../../../shared/protocol/dispatch.ts";
import {
  awaitsReview,
  badExitOf,
  describeDispatchMerge,
  foretellCleanup,
  hasEvent,
  hasWorktree,
  isTerminal,
} from "../../../shared/view/dispatch-view.ts";
import { useLive } from "../../rpc/live-hooks.ts";
import { OrderButton } from "../parts/orders.tsx";

interface OfDispatch {
  dispatch: Dispatch;
  workspace: Workspace | undefined;
}

export function DispatchOrders({ dispatch, workspace }: OfDispatch): ReactNode {
  const live = useLive();
  const ofDispatch = { run: dispatch.id };
  const isUnmerged = hasWorktree(dispatch) && !hasEvent(dispatch, "merged");
  const verify = async (): Promise<void> => {
    const { passed, reasons } = (await live.call("dispatch/verify", ofDispatch)).verification;
    if (!passed)
      throw new Error(reasons.map(({ code, message }) => `${code.replaceAll("_", " ")}: ${message}`).join("\n"));
  };
  const rebase = async (): Promise<string> => {
    const { changed, onto } = await live.call("dispatch/rebase", ofDispatch);
    return changed ? `It stands on ${onto} now. Verify it again before you merge.` : "It needs no rebase.";
  };
  return (
    <>
      {dispatch.status === "queued" && (
        <OrderButton
          label="Cancel"
          warning="The dispatch is dropped."
          order={() => live.call("dispatch/cancel", ofDispatch)}
        />
      )}
      {isUnmerged && hasEvent(dispatch, "agent_launched") && <OrderButton label="Verify" order={verify} />}
      {Boolean(workspace?.loose_files.length) && (
        <OrderButton label="Commit loose work" order={() => live.call("dispatch/commit", ofDispatch)} />
      )}
      {(dispatch.status === "running" || dispatch.status === "claimed") && <OpenOrders dispatch={dispatch} />}
      {isUnmerged && (dispatch.status === "succeeded" || awaitsReview(dispatch)) && (
        <OrderButton label="Rebase" order={rebase} />
      )}
      {dispatch.status === "succeeded" && isUnmerged && <MergeButton dispatch={dispatch} />}
      {isTerminal(dispatch) && hasWorktree(dispatch) && <CleanUp dispatch={dispatch} workspace={workspace} />}
    </>
  );
}

function OpenOrders({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const live = useLive();
  const ofDispatch = { run: dispatch.id };
  const badExit = badExitOf(dispatch);
  const isLaunched = hasEvent(dispatch, "agent_launched");
  const launch = async (): Promise<void> => {
    if (dispatch.status === "claimed") await live.call("dispatch/prepare", ofDispatch);
    await live.call("dispatch/launch", ofDispatch);
  };
  const reconcile = async (): Promise<void> => {
    const { changed, reconciliation } = await live.call("dispatch/reconcile", ofDispatch);
    if (!changed) throw new Error(`It was left alone: ${reconciliation.reason.replaceAll("_", " ")}.`);
  };
  return (
    <>
      {!isLaunched && <OrderButton label="Launch" kind="primary" order={launch} />}
      <OrderButton label="Reconcile" order={reconcile} />
      {!awaitsReview(dispatch) && (
        <OrderButton
          label="Stop"
          kind="danger"
          warning="The agent is ended, and the dispatch fails. The chunk's next dispatch goes on from its work."
          order={() => live.call("dispatch/stop", ofDispatch)}
        />
      )}
      {isLaunched && (
        <OrderButton
          label="Finish as failed"
          kind="danger"
          warning="That is final. An agent that is still at work is ended. Its worktree stays."
          about={dispatch.short_id}
          fields={{ message: { label: "Why", isRequired: true } }}
          order={({ message }) =>
            live.call("dispatch/finish", { ...ofDispatch, status: "failed", message, allow_missing_session: true })
          }
        />
      )}
      {dispatch.attempts.at(-1)?.session_id && (
        <OrderButton
          label="Finish as succeeded"
          kind={badExit ? "plain" : "primary"}
          warning={`${badExit ? `The agent ${badExit}. ` : ""}That is final. Nothing is merged yet.`}
          order={() => live.call("dispatch/finish", { ...ofDispatch, status: "succeeded" })}
        />
      )}
    </>
  );
}

function MergeButton({ dispatch: { id: run } }: { dispatch: Dispatch }): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Merge"
      kind="primary"
      preview={{
        ask: () => live.call("dispatch/merge", { run, dry_run: true }),
        show: ({ merge }) =>
          merge.outcome === "nothing"
            ? "The agent left no commit, so there is nothing to merge."
            : describeDispatchMerge(merge),
      }}
      order={async (_typed, _edits, shown) => {
        const { merge } = await live.call("dispatch/merge", { run, into: shown.merge.control_branch ?? undefined });
        if (merge.outcome === "nothing") throw new Error(describeDispatchMerge(merge));
      }}
    />
  );
}

function CleanUp({ dispatch, workspace }: OfDispatch): ReactNode {
  const live = useLive();
  const isSettled = hasEvent(dispatch, "merged") && workspace?.loose_files.length === 0;
  return (
    <OrderButton
      label="Clean up"
      kind={isSettled ? "primary" : "danger"}
      preview={{
        ask: () => live.call("dispatch/cleanup", { run: dispatch.id, dry_run: true }),
        show: ({ cleanup }) => foretellCleanup(cleanup),
      }}
      fields={isSettled ? undefined : { force: { label: "Even with uncommitted or unmerged work", type: "box" } }}
      order={({ force }) => live.call("dispatch/cleanup", { run: dispatch.id, force: Boolean(force) })}
    />
  );
}
