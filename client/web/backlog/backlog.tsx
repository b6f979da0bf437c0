import type { ReactNode } from "react";
import type { Status, Task } from "../../../shared/protocol/backlog.ts";
import type { ChunkProof } from "../../../shared/protocol/review.ts";
import { count } from "../../../shared/util/text.ts";
import { describeSpend, describeTime } from "../../../shared/view/describe.ts";
import { standingForAgents, toneOfStatus } from "../../../shared/view/readiness.ts";
import type { Tone } from "../../../shared/view/tone.ts";
import { useAnswer, useLive, useLiveState, useReviewVersion } from "../../rpc/live-hooks.ts";
import {
  Chip,
  Code,
  Columns,
  Empty,
  Facts,
  Failure,
  Heading,
  Link,
  Notice,
  Panel,
  Row,
  Rows,
} from "../parts/basics.tsx";
import { Select } from "../parts/controls.tsx";
import { useKept, useLast } from "../parts/kept.ts";
import { Markdown } from "../parts/markdown.tsx";
import { useOrdering } from "../parts/ordering.ts";
import { OrderButton } from "../parts/orders.tsx";
import { go, href } from "../route.ts";
import { AddTask, TaskForms } from "./forms.tsx";

export const STATUSES: Status[] = ["todo", "doing", "review", "done", "blocked"];

export function BacklogPage(): ReactNode {
  const live = useLive();
  const { backlog, work } = useLiveState().board;
  const [search, setSearch] = useKept("task search", "");
  if (!backlog) return null;
  if (!backlog.repo_root)
    return (
      <Empty title="There is no repository here">
        <p>
          Run <Code>foreman ui</Code> in a Git repository to see its backlog.
        </p>
      </Empty>
    );
  const tasks = backlog.tasks.filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(search.toLowerCase()));
  const active = work?.active?.control_repo_root === backlog.repo_root && !work.stale ? work.active : null;
  return (
    <>
      <Heading title="Backlog" here={backlog.repo_root}>
        {backlog.tasks.length > 0 && (
          <div>
            <input
              type="search"
              aria-label="Search tasks"
              placeholder="Search tasks"
              value={search}
              onChange={(event) => setSearch(event.target.value)}
            />
          </div>
        )}
        {backlog.initialized && <AddTask />}
      </Heading>
      {backlog.warnings.map(({ path, message }) => (
        <Notice key={path} tone="bad" title={message} />
      ))}
      {active && (
        <p className="text-quiet">
          You are working on{" "}
          <Link href={href("chunk", active.task_id, active.chunk_id)}>
            {active.task_id}/{active.chunk_id}
          </Link>
          .
        </p>
      )}
      {tasks.length === 0 && (
        <Empty title={search ? "No task matches" : "No tasks yet"}>
          {!backlog.initialized && (
            <OrderButton label="Start a backlog" kind="primary" order={() => live.call("backlog/init", {})} />
          )}
        </Empty>
      )}
      <Rows>
        {tasks.map(({ id, title, status, chunks }) => {
          const questions = chunks
            .flatMap((chunk) => chunk.questions)
            .filter((question) => question.status === "open").length;
          return (
            <Row
              key={id}
              to={href("task", id)}
              title={title}
              detail={`${id} · ${chunks.filter((chunk) => chunk.status === "done").length} of ${count(chunks.length, "chunk")} done`}
            >
              <Chip tone="notable">{questions > 0 ? count(questions, "question") : ""}</Chip>
              <Chip tone={toneOfStatus(status)}>{status}</Chip>
            </Row>
          );
        })}
      </Rows>
    </>
  );
}

/** Draws a task once the backlog is there, or says why it cannot. */
export function WithTask({ id, children }: { id: string; children(task: Task): ReactNode }): ReactNode {
  const { backlog } = useLiveState().board;
  const task = backlog?.tasks.find((known) => known.id === id);
  const warning = backlog?.warnings.find(({ path }) => path.endsWith(`/${id}.yaml`));
  // An editor may be halfway through a save, which must not close a dialog that is open.
  const shown = useLast(`task ${id}`, task);
  if (!task && !warning) return backlog && <Empty title="There is no such task in this repository." />;
  return (
    <>
      <Failure error={warning?.message} />
      {shown && children(shown)}
    </>
  );
}

export function TaskPage({ id }: { id: string }): ReactNode {
  return <WithTask id={id}>{(task) => <TaskView task={task} />}</WithTask>;
}

function toneOfProof({ grade, stale }: ChunkProof): Tone {
  return grade === "proven" && !stale ? "good" : grade || stale ? "notable" : "bad";
}

function TaskView({ task }: { task: Task }): ReactNode {
  const live = useLive();
  const { isOff, error, give } = useOrdering();
  const review = useAnswer("review/task", { task: task.id }, useReviewVersion()).value?.review;
  const ready = task.chunks.filter((chunk) => standingForAgents(chunk)[0] === "good").length;
  const rows = task.chunks.map((chunk) => {
    const rollup = review?.chunk_rollups.find((known) => known.chunk.id === chunk.id);
    const [tone, standing] = standingForAgents(chunk);
    return (
      <Row
        key={chunk.id}
        to={href("chunk", task.id, chunk.id)}
        title={chunk.title}
        detail={`${chunk.id} · ${chunk.status} · ${chunk.stage}`}
      >
        {rollup?.proof && (
          <Chip tone={toneOfProof(rollup.proof)}>
            {rollup.proof.stale ? "stale proof" : (rollup.proof.grade ?? "proof failed")}
          </Chip>
        )}
        <Chip tone={tone}>{standing}</Chip>
        <span className="tabular-nums">{rollup && describeSpend(rollup.total_cost_usd, rollup.priced)}</span>
      </Row>
    );
  });
  return (
    <>
      <Heading title={task.title} above={[["Backlog", href("backlog")]]} here={task.id}>
        <TaskForms task={task} />
        <OrderButton
          label="Run the ready chunks"
          kind="primary"
          disabled={ready === 0}
          warning={`Agents will work on ${count(ready, "chunk")}, on a new branch, and run this project's commands as you.`}
          order={async () => go("run", (await live.call("run/start", { task: task.id })).run.id)}
        />
      </Heading>
      <Columns
        main={rows.length > 0 ? <Rows>{rows}</Rows> : <Empty title="No chunks yet" />}
        side={
          <Panel title="About">
            <Markdown text={task.description} />
            <Select
              label="Status"
              value={task.status}
              options={STATUSES}
              disabled={isOff}
              onChange={(status) => give(() => live.call("task/edit", { task: task.id, status }))}
            />
            <Failure error={error} />
            <Facts
              values={{
                Source: task.source_ref,
                Cost: review && describeSpend(review.total_cost_usd, review.priced),
                Updated: describeTime(task.updated_at),
              }}
            />
          </Panel>
        }
      />
    </>
  );
}
