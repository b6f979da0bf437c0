// What a person can order of a dispatch.
import type { ReactNode } from "react";
import type { Dispatch, Workspace } from "../../../shared/protocol/dispatch.ts";
import { some } from "../../../shared/util/text.ts";
import {
  awaitsReview,
  describeDispatchMerge,
  hasEvent,
  hasWorktree,
  isTerminal,
} from "../../../shared/view/dispatch-view.ts";
import { useAnswer, useLive } from "../../rpc/live-hooks.ts";
import { Failure, Prose } from "../parts/basics.tsx";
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
  const merge = async (): Promise<void> => {
    const { merge } = await live.call("dispatch/merge", ofDispatch);
    if (merge.outcome === "nothing") throw new Error(describeDispatchMerge(merge));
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
      {dispatch.status === "succeeded" && isUnmerged && (
        <OrderButton label="Merge" kind="primary" warning={<MergePreview dispatch={dispatch} />} order={merge} />
      )}
      {isTerminal(dispatch) && hasWorktree(dispatch) && <CleanUp dispatch={dispatch} workspace={workspace} />}
    </>
  );
}

function OpenOrders({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const live = useLive();
  const ofDispatch = { run: dispatch.id };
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
          kind="primary"
          warning="That is final. Nothing is merged yet."
          order={() => live.call("dispatch/finish", { ...ofDispatch, status: "succeeded" })}
        />
      )}
    </>
  );
}

function MergePreview({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const { value, error } = useAnswer("dispatch/merge", { run: dispatch.id, dry_run: true });
  if (value?.merge.outcome === "nothing")
    return <Prose text="The agent left no commit, so there is nothing to merge." />;
  return value ? <Prose text={describeDispatchMerge(value.merge)} /> : <Failure error={error} />;
}

function CleanUp({ dispatch, workspace }: OfDispatch): ReactNode {
  const live = useLive();
  const loose = workspace?.loose_files ?? [];
  const secrets =
    workspace?.untracked_files.filter((file) => /(^|\/)\.env\b/.test(file) && !file.includes("node_modules/")) ?? [];
  const lost = [...new Set([...loose, ...secrets])];
  return (
    <OrderButton
      label="Clean up"
      kind={hasEvent(dispatch, "merged") && loose.length === 0 ? "primary" : "danger"}
      warning={`The worktree is removed.${lost.length > 0 ? ` These uncommitted files are lost: ${some(lost)}.` : ""} Its branch is deleted only if it is merged.`}
      fields={
        loose.length > 0 || !hasEvent(dispatch, "merged") || !workspace
          ? { force: { label: "Even with uncommitted or unmerged work", type: "box" } }
          : undefined
      }
      order={({ force }) => live.call("dispatch/cleanup", { run: dispatch.id, force: Boolean(force) })}
    />
  );
}
