import { type ReactNode, useState } from "react";
import type { Dispatch, Workspace } from "../../../shared/protocol/dispatch.ts";
import { plain } from "../../../shared/util/text.ts";
import { describeSessionCost, describeTime } from "../../../shared/view/describe.ts";
import { awaitsReview, hasEvent, isTerminal } from "../../../shared/view/dispatch-view.ts";
import { useAnswer, useLive, useLiveState, useLog } from "../../rpc/live-hooks.ts";
import { Button, Code, Columns, Empty, Facts, Failure, Heading, Link, Notice, Panel } from "../parts/basics.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { Diff, Log } from "../parts/output.tsx";
import { href } from "../route.ts";
import { StageChip } from "./dispatches.tsx";

export function DispatchPage({ id }: { id: string }): ReactNode {
  const dispatch = useLiveState().board.dispatches.find((known) => known.id.startsWith(id));
  return dispatch ? <DispatchView dispatch={dispatch} /> : <Empty title="There is no such dispatch." />;
}

function DispatchView({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const [looks, look] = useState(0);
  const attempt = dispatch.attempts.at(-1);
  const hasWorktree = attempt && !hasEvent(dispatch, "cleaned_up");
  const { value, error } = useAnswer(
    "dispatch/diff",
    hasWorktree ? { run: dispatch.id, all: true } : null,
    `${dispatch.updated_at} ${looks}`,
  );
  const log = useLog(dispatch.id);
  const session = attempt?.session;
  return (
    <>
      <Heading
        title={`${dispatch.task_id}/${dispatch.chunk_id}`}
        above={[["Dispatches", href("dispatches")]]}
        here={dispatch.short_id}
        chips={<StageChip dispatch={dispatch} />}
      >
        <Orders dispatch={dispatch} workspace={value?.workspace} />
      </Heading>
      {awaitsReview(dispatch) && (
        <Notice tone="notable" title="The agent has exited. Read its changes, verify them, and give your verdict." />
      )}
      {dispatch.warnings && <Notice tone="notable" title={dispatch.warnings.join("\n\n")} />}
      <Failure error={attempt?.error_message} />
      <Columns
        main={
          <>
            {hasWorktree && (
              <Panel
                title="Changes since the branch point"
                aside={<Button onClick={() => look(looks + 1)}>Look again</Button>}
              >
                {value ? <Diff text={value.diff.text} /> : <Failure error={error} />}
              </Panel>
            )}
            <Panel title="The agent's output">
              <Log text={log} />
            </Panel>
          </>
        }
        side={
          <>
            <Panel title="Workspace">
              <Facts
                values={{
                  Chunk: (
                    <Link href={href("chunk", dispatch.task_id, dispatch.chunk_id)}>
                      {dispatch.chunk_id} ({dispatch.requested_stage})
                    </Link>
                  ),
                  Agent: attempt?.tool,
                  Session: session && (
                    <Link href={href("session", session.id)}>
                      {session.short_id}, {describeSessionCost(session.usage)}
                    </Link>
                  ),
                  ...(value && factsOf(value.workspace)),
                }}
              />
            </Panel>
            <Panel title="Events">
              {dispatch.events.toReversed().map(({ id, ts, message }) => (
                <p key={id} className="flex gap-3">
                  <time className="whitespace-nowrap text-quiet text-xs tabular-nums leading-5">
                    {describeTime(ts).slice(5)}
                  </time>
                  {plain(message)}
                </p>
              ))}
            </Panel>
          </>
        }
      />
    </>
  );
}

function factsOf({
  workspace_path,
  expected_branch,
  changed_files,
  recent_commits: [last],
}: Workspace): Record<string, ReactNode> {
  return {
    Folder: <Code>{workspace_path}</Code>,
    Branch: <Code>{expected_branch}</Code>,
    "Last commit": last && plain(`${last.short_hash} ${last.subject}`),
    Uncommitted:
      changed_files.length > 0
        ? changed_files.slice(0, 50).map(({ path }) => <p key={path}>{plain(path)}</p>)
        : "nothing",
  };
}

function Orders({ dispatch, workspace }: { dispatch: Dispatch; workspace: Workspace | undefined }): ReactNode {
  const live = useLive();
  const ofDispatch = { run: dispatch.id };
  const isLaunched = hasEvent(dispatch, "agent_launched");
  const isMerged = hasEvent(dispatch, "merged");
  const isThere = dispatch.attempts.length > 0 && !hasEvent(dispatch, "cleaned_up");
  const isRunning = dispatch.status === "running";
  const awaitsMerge = dispatch.status === "succeeded" && !isMerged && isThere;
  const verify = async (): Promise<void> => {
    const { passed, reasons } = (await live.call("dispatch/verify", ofDispatch)).verification;
    if (!passed) throw new Error(reasons.map(({ code, message }) => `${code}: ${message}`).join("\n"));
  };
  const reconcile = async (): Promise<void> => {
    const { changed, reconciliation } = await live.call("dispatch/reconcile", ofDispatch);
    if (!changed) throw new Error(`It was left alone: ${reconciliation.reason.replaceAll("_", " ")}.`);
  };
  const fail = ({ message }: { message?: string }): Promise<unknown> =>
    live.call("dispatch/finish", { ...ofDispatch, status: "failed", message, allow_missing_session: true });
  const drops = workspace?.dirty ? " Its uncommitted files are lost." : "";
  return (
    <>
      {dispatch.status === "queued" && (
        <OrderButton
          label="Cancel"
          warning="The dispatch is dropped."
          order={() => live.call("dispatch/cancel", ofDispatch)}
        />
      )}
      {isRunning && !isLaunched && (
        <OrderButton label="Launch" kind="primary" order={() => live.call("dispatch/launch", ofDispatch)} />
      )}
      {isThere && isLaunched && !isMerged && <OrderButton label="Verify" order={verify} />}
      {workspace?.dirty && (
        <OrderButton label="Commit loose work" order={() => live.call("dispatch/commit", ofDispatch)} />
      )}
      {(isRunning || dispatch.status === "claimed") && <OrderButton label="Reconcile" order={reconcile} />}
      {(isRunning || dispatch.status === "claimed") && !awaitsReview(dispatch) && (
        <OrderButton
          label="Stop"
          kind="danger"
          warning="The agent is ended, and the dispatch fails. Its worktree stays."
          order={() => live.call("dispatch/stop", ofDispatch)}
        />
      )}
      {isRunning && isLaunched && (
        <>
          <OrderButton
            label="Finish as failed"
            kind="danger"
            warning="That is final. Its worktree stays."
            about={dispatch.short_id}
            fields={{ message: { label: "Why", isRequired: true } }}
            order={fail}
          />
          <OrderButton
            label="Finish as succeeded"
            kind="primary"
            warning="That is final. Nothing is merged yet."
            order={() => live.call("dispatch/finish", { ...ofDispatch, status: "succeeded" })}
          />
        </>
      )}
      {awaitsMerge && (
        <OrderButton
          label="Merge"
          kind="primary"
          warning={`Your checkout is fast-forwarded to ${dispatch.attempts.at(-1)?.worktree_branch}. Nothing is pushed.`}
          order={() => live.call("dispatch/merge", ofDispatch)}
        />
      )}
      {isTerminal(dispatch) && isThere && (
        <OrderButton
          label="Clean up"
          kind={isMerged && !drops ? "primary" : "danger"}
          warning={`The worktree is removed.${drops} Its branch is deleted only if it is merged.`}
          order={() => live.call("dispatch/cleanup", { ...ofDispatch, force: Boolean(drops) })}
        />
      )}
    </>
  );
}
