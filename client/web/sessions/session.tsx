import { type ReactNode, useState } from "react";
import type { Session, ToolCall } from "../../../shared/protocol/sessions.ts";
import { clip, count, oneLine } from "../../../shared/util/text.ts";
import { conversationOf, type Turn } from "../../../shared/view/conversation.ts";
import { describeTime, sessionFacts } from "../../../shared/view/describe.ts";
import { gistOfCall, readableCall } from "../../../shared/view/tool-call.ts";
import { useAnswer, useLive, useLiveState } from "../../rpc/live-hooks.ts";
import { ChunkLink, useIsHere } from "../backlog/chunk-link.tsx";
import { Code, Columns, Facts, Failure, Heading, Panel, Prose } from "../parts/basics.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { OrderButton, TextOrder } from "../parts/orders.tsx";
import { Listing } from "../parts/output.tsx";
import { href } from "../route.ts";

const SHOWN_CHARACTERS = 4000;

export function SessionPage({ id }: { id: string }): ReactNode {
  const { value, error } = useAnswer("session/read", { session: id, full: true }, useLiveState().board.sessionsVersion);
  if (!value) return <Failure error={error} />;
  const { session } = value;
  return (
    <>
      <Heading
        title={oneLine(session.title, 80) || "A session"}
        above={[["Sessions", href("sessions")]]}
        here={session.short_id}
      />
      <Columns
        main={
          <Panel title="Conversation">
            {conversationOf(session).map((turn) => (
              <TurnView key={turn.id} turn={turn} />
            ))}
            {session.replies?.length === 0 && <p className="text-quiet">No reply of the agent's is on record.</p>}
          </Panel>
        }
        side={
          <>
            <Panel title="Summary">
              <Markdown text={session.summary?.summary_md} empty="It has none." />
            </Panel>
            <Panel title="About">
              <Facts values={{ Agent: session.source, "Last model": session.model, ...sessionFacts(session) }} />
            </Panel>
            <Links session={session} />
          </>
        }
      />
    </>
  );
}

function TurnView({ turn: { who, ts, content, calls } }: { turn: Turn }): ReactNode {
  const failed = calls.filter(({ is_error }) => is_error).length;
  return (
    <article aria-label={who} className={who === "You" ? "rounded-lg bg-active/8 px-3 py-2" : "px-3"}>
      <p className="text-quiet text-xs">
        <span className="font-semibold text-ink">{who}</span> <time>{describeTime(ts)}</time>
      </p>
      {who === "You" ? <Prose text={content} /> : <Markdown text={content} />}
      {calls.length > 0 && (
        <Folded
          summary={
            <span className="text-quiet">
              {count(calls.length, "tool call")}
              {failed > 0 && `, ${failed} failed`}
            </span>
          }
        >
          {() => (
            <div className="pl-4">
              {calls.map((call) => (
                <Call key={call.id} call={call} />
              ))}
            </div>
          )}
        </Folded>
      )}
    </article>
  );
}

function Call({ call }: { call: ToolCall }): ReactNode {
  const summary = (
    <>
      <span className={call.is_error ? "font-medium text-bad" : "font-medium"}>
        {oneLine(call.tool_name)}
        {call.is_error && " (failed)"}
      </span>{" "}
      <span className="font-mono text-quiet text-xs">{gistOfCall(call)}</span>
    </>
  );
  const shown = (text: string): ReactNode =>
    text.includes("\n") ? <Listing text={clip(text, SHOWN_CHARACTERS)} /> : <Code>{clip(text, SHOWN_CHARACTERS)}</Code>;
  const details = (): ReactNode => {
    const { params, result } = readableCall(call);
    return (
      <div className="flex flex-col gap-2 py-2 pl-4">
        <Facts values={Object.fromEntries(params.map(([name, text]) => [oneLine(name, 40), text && shown(text)]))} />
        {result ? <Listing text={clip(result, SHOWN_CHARACTERS)} /> : <p className="text-quiet">No result.</p>}
      </div>
    );
  };
  return <Folded summary={summary}>{details}</Folded>;
}

/** A session may have thousands of calls, so only what is open is drawn. */
function Folded({ summary, children }: { summary: ReactNode; children(): ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="cursor-pointer truncate">{summary}</summary>
      {isOpen && children()}
    </details>
  );
}

function Links({ session: { id: session, linked_chunks } }: { session: Session }): ReactNode {
  const live = useLive();
  const isHere = useIsHere();
  return (
    <Panel title="Chunks">
      {linked_chunks.map((link) => {
        const ref = `${link.task_id}/${link.chunk_id}`;
        return (
          <div key={link.repo_root + ref} className="flex items-center justify-between gap-2">
            <span>
              <ChunkLink {...link} /> ({link.stage})
            </span>
            {isHere(link.repo_root) && (
              <OrderButton label="Unlink" about={ref} order={() => live.call("catalog/unlink", { session, ref })} />
            )}
          </div>
        );
      })}
      <TextOrder
        about={session}
        label="TASK/CHUNK"
        verb="Link"
        order={(ref) => live.call("catalog/link", { session, ref: ref.trim() })}
      />
    </Panel>
  );
}
