import { type ReactNode, useState } from "react";
import type { Dispatch, Workspace } from "../../../shared/protocol/dispatch.ts";
import { plain } from "../../../shared/util/text.ts";
import { describeSessionCost, describeTime } from "../../../shared/view/describe.ts";
import { awaitsReview, badExitOf, hasEvent, hasWorktree, stageOf } from "../../../shared/view/dispatch-view.ts";
import { useAnswer, useLive, useLiveState, useLog } from "../../rpc/live-hooks.ts";
import { Button, Code, Columns, Empty, Facts, Failure, Heading, Link, Notice, Panel } from "../parts/basics.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { Diff, Log } from "../parts/output.tsx";
import { href } from "../route.ts";
import { ChunkLink, useIsHere } from "./chunk-link.tsx";
import { DispatchOrders } from "./dispatch-orders.tsx";
import { StageChip } from "./dispatches.tsx";

export function DispatchPage({ id }: { id: string }): ReactNode {
  const dispatch = useLiveState().board.dispatches.find((known) => known.id.startsWith(id));
  return dispatch ? <DispatchView dispatch={dispatch} /> : <Empty title="There is no such dispatch." />;
}

function DispatchView({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const [looks, look] = useState(0);
  const attempt = dispatch.attempts.at(-1);
  const { value, error } = useAnswer(
    "dispatch/diff",
    hasWorktree(dispatch) ? { run: dispatch.id, all: true } : null,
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
        <DispatchOrders dispatch={dispatch} workspace={value?.workspace} />
      </Heading>
      <Outlook dispatch={dispatch} />
      {dispatch.warnings && <Notice tone="notable" title={dispatch.warnings.join("\n\n")} />}
      {attempt?.error_message && <Notice tone="bad" title={attempt.error_message} />}
      <Failure error={stageOf(dispatch)[1] === "did not start" ? dispatch.events.at(-1)?.message : null} />
      {dispatch.taken_over_by && !hasEvent(dispatch, "cleaned_up") && (
        <Notice tone="quiet" title="A later dispatch has taken the worktree over, with any work that was not merged.">
          <Link href={href("dispatch", dispatch.taken_over_by)}>Open that one</Link>
        </Notice>
      )}
      <Columns
        main={
          <>
            {hasWorktree(dispatch) && (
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
                  Chunk: <ChunkLink {...dispatch} repo_root={dispatch.control_repo_root} />,
                  Stage: dispatch.requested_stage,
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

/** What the reader should do next. */
function Outlook({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const badExit = badExitOf(dispatch);
  if (hasEvent(dispatch, "merged")) return <AfterMerge dispatch={dispatch} />;
  if (!awaitsReview(dispatch)) return null;
  return badExit ? (
    <Notice tone="bad" title={`The agent ${badExit}, so its work may be unfinished. Its output says why.`} />
  ) : (
    <Notice tone="notable" title="The agent has exited. Read its changes, verify them, and give your verdict." />
  );
}

function AfterMerge({ dispatch }: { dispatch: Dispatch }): ReactNode {
  const live = useLive();
  const { task_id, chunk_id, control_repo_root } = dispatch;
  const tasks = useLiveState().board.backlog?.tasks ?? [];
  const task = useIsHere()(control_repo_root) ? tasks.find(({ id }) => id === task_id) : undefined;
  const isOpen = task?.chunks.some(({ id, status }) => id === chunk_id && status !== "done");
  const next = task?.chunks.find((chunk) => chunk.id !== chunk_id && chunk.status !== "done");
  const markDone = (): Promise<unknown> => live.call("chunk/edit", { ref: `${task_id}/${chunk_id}`, status: "done" });
  return (
    <Notice tone="good" title="It is merged, and nothing was pushed.">
      {hasWorktree(dispatch) && <p>“Clean up” removes its worktree.</p>}
      <div className="flex flex-wrap items-center gap-3 empty:hidden">
        {isOpen && <OrderButton label="Mark the chunk as done" kind="primary" order={markDone} />}
        {next && <Link href={href("chunk", task_id, next.id)}>Next chunk: {plain(next.title)}</Link>}
        {task && <Link href={href("task", task_id)}>Back to {task_id}</Link>}
      </div>
    </Notice>
  );
}

function factsOf({
  workspace_path,
  expected_branch,
  loose_files,
  recent_commits: [last],
}: Workspace): Record<string, ReactNode> {
  return {
    Folder: <Code>{workspace_path}</Code>,
    Branch: <Code>{expected_branch}</Code>,
    "Last commit": last && plain(`${last.short_hash} ${last.subject}`),
    Uncommitted:
      loose_files.length > 0 ? loose_files.slice(0, 50).map((path) => <p key={path}>{plain(path)}</p>) : "nothing",
  };
}
