import type { ReactNode } from "react";
import { clip, oneLine } from "../../../shared/util/text.ts";
import { sessionFacts } from "../../../shared/view/describe.ts";
import { useAnswer, useLive, useLiveState } from "../../rpc/live-hooks.ts";
import { Columns, Facts, Failure, Heading, Link, Panel, Prose } from "../parts/basics.tsx";
import { TextOrder } from "../parts/orders.tsx";
import { Log } from "../parts/output.tsx";
import { href } from "../route.ts";

const SHOWN_CALLS = 500;

export function SessionPage({ id }: { id: string }): ReactNode {
  const live = useLive();
  const { value, error } = useAnswer("session/read", { session: id, full: true }, useLiveState().board.sessionsVersion);
  if (!value) return <Failure error={error} />;
  const { session } = value;
  const { prompts = [], tool_calls = [] } = session;
  return (
    <>
      <Heading
        title={oneLine(session.title, 80) || "A session"}
        above={[["Sessions", href("sessions")]]}
        here={session.short_id}
      />
      <Columns
        main={
          <>
            <Panel title="Summary">
              <Prose text={session.summary?.summary_md} empty="It has none." />
            </Panel>
            <Panel title="Prompts">
              {prompts.map(({ id, content }) => (
                <div key={id} className="border-line border-l-2 pl-3">
                  <Prose text={content} />
                </div>
              ))}
            </Panel>
            <Panel
              title="Tool calls"
              aside={
                <span className="text-quiet">
                  {tool_calls.length > SHOWN_CALLS ? `the last ${SHOWN_CALLS} of ` : ""}
                  {tool_calls.length}
                </span>
              }
            >
              {tool_calls.slice(-SHOWN_CALLS).map(({ id, tool_name, params_json, result_json, is_error }) => (
                <details key={id}>
                  <summary className="cursor-pointer truncate">
                    <span className={is_error ? "font-medium text-bad" : "font-medium"}>
                      {oneLine(tool_name)}
                      {is_error && " (failed)"}
                    </span>{" "}
                    <span className="font-mono text-quiet text-xs">{oneLine(params_json, 200)}</span>
                  </summary>
                  <Log text={`${clip(params_json, 4000)}\n\n${clip(result_json ?? "No result.", 4000)}`} />
                </details>
              ))}
            </Panel>
          </>
        }
        side={
          <>
            <Panel title="About">
              <Facts values={{ Agent: session.source, Model: session.model, ...sessionFacts(session) }} />
            </Panel>
            <Panel title="Chunks">
              {session.linked_chunks.map(({ task_id, chunk_id, stage, repo_root }) => (
                <Link
                  key={repo_root + task_id + chunk_id}
                  href={href("chunk", task_id, chunk_id)}
                >{`${task_id}/${chunk_id} (${stage})`}</Link>
              ))}
              <TextOrder
                about={session.id}
                label="TASK/CHUNK"
                verb="Link"
                order={(ref) => live.call("catalog/link", { session: session.id, ref: ref.trim() })}
              />
            </Panel>
          </>
        }
      />
    </>
  );
}
