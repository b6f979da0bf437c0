import type { ReactNode } from "react";
import type { Chunk, Clearance, Stage } from "../../../shared/protocol/backlog.ts";
import type { Tool } from "../../../shared/protocol/sessions.ts";
import { plain, some } from "../../../shared/util/text.ts";
import { describeSessionCost, describeSpend, describeTime } from "../../../shared/view/describe.ts";
import { hasEvent, hasWorktree, stageOf } from "../../../shared/view/dispatch-view.ts";
import { readinessOf } from "../../../shared/view/readiness.ts";
import { useAnswer, useLive, useLiveState, useReviewVersion } from "../../rpc/live-hooks.ts";
import { Chip, Code, Columns, Empty, Facts, Failure, Heading, Link, Notice, Panel, Prose } from "../parts/basics.tsx";
import { Select } from "../parts/controls.tsx";
import { useKept } from "../parts/kept.ts";
import { Markdown } from "../parts/markdown.tsx";
import { useOrdering } from "../parts/ordering.ts";
import { OrderButton, TextOrder } from "../parts/orders.tsx";
import { go, href } from "../route.ts";
import { STATUSES, WithTask } from "./backlog.tsx";
import { useIsHere } from "./chunk-link.tsx";
import { ChunkForms } from "./forms.tsx";

const STAGES: Stage[] = ["discovery", "plan", "implement", "review"];

interface OfChunk {
  /** TASK/CHUNK */
  name: string;
  chunk: Chunk;
}

export function ChunkPage({ taskId, id }: { taskId: string; id: string }): ReactNode {
  return (
    <WithTask id={taskId}>
      {({ chunks }) => {
        const chunk = chunks.find((known) => known.id === id);
        if (!chunk) return <Empty title="The task has no such chunk." />;
        const props = { name: `${taskId}/${id}`, chunk };
        return (
          <>
            <Heading
              title={chunk.title}
              above={[
                ["Backlog", href("backlog")],
                [taskId, href("task", taskId)],
              ]}
              here={id}
            >
              <ChunkForms taskId={taskId} chunk={chunk} />
            </Heading>
            <Columns
              main={<Discussion {...props} />}
              side={
                <>
                  <Progress {...props} />
                  <Gate {...props} />
                  <Work {...props} />
                </>
              }
            />
          </>
        );
      }}
    </WithTask>
  );
}

function Entry({ time, text }: { time: string; text: string }): ReactNode {
  return (
    <div>
      <time className="text-quiet text-xs">{describeTime(time)}</time>
      <Prose text={text} />
    </div>
  );
}

function Discussion({ name: ref, chunk }: OfChunk): ReactNode {
  const live = useLive();
  return (
    <>
      <Panel title="Spec">
        <Markdown text={chunk.spec} empty="It has none." />
        <Facts values={{ Gate: chunk.verify && <Code>{chunk.verify}</Code> }} />
      </Panel>
      <Panel title="Questions">
        {chunk.questions.map(({ id, status, body, answer, asked_at }) =>
          status === "open" ? (
            <Notice key={id} tone="notable" title={body}>
              <Prose text={answer && `Earlier answer: ${answer}`} />
              <TextOrder
                label="Your answer"
                about={`${ref} ${id}`}
                verb="Answer"
                order={(answer) => live.call("question/answer", { ref, question: id, answer })}
              />
            </Notice>
          ) : (
            <Entry key={id} time={asked_at} text={`${body.trim()}\n→ ${answer}`} />
          ),
        )}
        <TextOrder
          label="A new question"
          about={ref}
          verb="Ask"
          order={(body) => live.call("question/add", { ref, body })}
        />
      </Panel>
      <Panel title="Decisions">
        {chunk.decisions.map(({ id, body, decided_at }) => (
          <Entry key={id} time={decided_at} text={body} />
        ))}
        <TextOrder
          label="A new decision"
          about={ref}
          verb="Record"
          order={(body) => live.call("decision/add", { ref, body })}
        />
      </Panel>
      <Panel title="Notes">
        {chunk.notes.map(({ ts, body }) => (
          <Entry key={ts + body} time={ts} text={body} />
        ))}
        <TextOrder label="A new note" about={ref} verb="Add" order={(body) => live.call("chunk/note", { ref, body })} />
      </Panel>
    </>
  );
}

function Progress({ name: ref, chunk }: OfChunk): ReactNode {
  const live = useLive();
  const { isOff, error, give } = useOrdering();
  return (
    <Panel title="Progress">
      <div className="grid grid-cols-2 gap-3">
        <Select
          label="Status"
          value={chunk.status}
          options={STATUSES}
          disabled={isOff}
          onChange={(status) => give(() => live.call("chunk/edit", { ref, status }))}
        />
        <Select
          label="Stage"
          value={chunk.stage}
          options={STAGES}
          disabled={isOff}
          onChange={(stage) => give(() => live.call("chunk/edit", { ref, stage }))}
        />
      </div>
      <Failure error={error} />
    </Panel>
  );
}

/** Whether an agent may have the chunk, which is another matter than how far along it is. */
function Gate({ name: ref, chunk }: OfChunk): ReactNode {
  const live = useLive();
  const { isOff, error, give } = useOrdering();
  const { ready, blockers, dispatch } = readinessOf("", chunk);
  const clear = (fields: Partial<Clearance>): Promise<boolean> =>
    give(() => live.call("chunk/clear", { ref, ...fields }));
  return (
    <Panel
      title="Dispatch gate"
      aside={<Chip tone={ready ? "good" : "notable"}>{ready ? "ready for an agent" : "not ready"}</Chip>}
    >
      {blockers.map(({ code, message }) => (
        <p key={code}>
          <span className="text-bad">✗</span> {message}
        </p>
      ))}
      {dispatch && (
        <div className="grid grid-cols-3 gap-3">
          <Select
            label="Clearance"
            value={dispatch.status}
            options={["ready", "needs_context", "blocked"]}
            disabled={isOff}
            onChange={(status) => clear({ status })}
          />
          <Select
            label="Risk"
            value={dispatch.risk_level}
            options={["low", "medium", "high"]}
            disabled={isOff}
            onChange={(risk_level) => clear({ risk_level })}
          />
          <Select
            label="Approval"
            value={dispatch.approval_required}
            options={["none", "plan", "implement", "review"]}
            disabled={isOff}
            onChange={(approval_required) => clear({ approval_required })}
          />
        </div>
      )}
      {dispatch && (
        <Facts
          values={{
            Allowed: plain(dispatch.allowed_actions.join(", ")),
            Blocked: plain(dispatch.blocked_actions.join(", ")),
          }}
        />
      )}
      <Failure error={error} />
      {dispatch ? (
        <StartDispatch name={ref} isReady={ready} />
      ) : (
        <OrderButton label="Clear it for an agent" order={() => live.call("chunk/clear", { ref })} />
      )}
    </Panel>
  );
}

function StartDispatch({ name: ref, isReady }: { name: string; isReady: boolean }): ReactNode {
  const live = useLive();
  const isHere = useIsHere();
  const [tool, setTool] = useKept<Tool>("agent", "claude-code");
  const own = useLiveState().board.dispatches.filter(
    (one) => `${one.task_id}/${one.chunk_id}` === ref && isHere(one.control_repo_root),
  );
  const open = own.find((one) => one.status === "running" && hasEvent(one, "agent_launched"));
  const earlier =
    own[0]?.status === "failed" && hasWorktree(own[0])
      ? " It goes on from any work that the last try left. To start afresh, clean that up first."
      : "";
  return (
    <div className="grid grid-cols-2 items-end gap-3">
      <Select label="Agent" value={tool} options={["claude-code", "codex"]} onChange={setTool} />
      <OrderButton
        label="Start a dispatch"
        kind="primary"
        disabled={!isReady || Boolean(open)}
        warning={`${tool} will work in a worktree of its own, and run commands as you.${earlier}`}
        order={async () =>
          go("dispatch", (await live.call("dispatch/start", { ref, tool, exclusive: true })).dispatch_run.id)
        }
      />
      {open && <Link href={href("dispatch", open.id)}>It has a dispatch: {stageOf(open)[1]}</Link>}
    </div>
  );
}

function Work({ name: ref }: OfChunk): ReactNode {
  const review = useAnswer("review/chunk", { ref }, useReviewVersion()).value?.review;
  if (!review) return null;
  const { proof, runs, dispatch_runs, linked_sessions_by_stage } = review;
  const links = (kind: string, items: [id: string, text: string][]): ReactNode =>
    items.length > 0 &&
    items.map(([id, text]) => (
      <p key={id}>
        <Link href={href(kind, id)}>{text}</Link>
      </p>
    ));
  const sessions = linked_sessions_by_stage.flatMap((group) => group.sessions);
  return (
    <Panel title="Work so far">
      <Facts
        values={{
          Proof: proof
            ? `${proof.grade ?? `failed (${some(proof.reasons.map(({ code }) => code))})`}, ${describeTime(proof.at)}${proof.stale ? "; stale, as the files have changed since" : ""}`
            : "none",
          Cost: describeSpend(review.total_cost_usd, review.priced),
          Runs: links(
            "run",
            runs.map(({ run_id, status }) => [run_id, `${run_id}, ${status}`]),
          ),
          Dispatches: links(
            "dispatch",
            dispatch_runs.map((one) => [one.id, `${describeTime(one.created_at)}, ${stageOf(one)[1]}`]),
          ),
          Sessions: links(
            "session",
            sessions.map(({ link, session }) => [
              session.id,
              `${describeTime(session.started_at)}, ${link.stage}, ${describeSessionCost(session.usage)}`,
            ]),
          ),
        }}
      />
    </Panel>
  );
}
