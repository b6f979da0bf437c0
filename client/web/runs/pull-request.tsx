import type { ReactNode } from "react";
import type { Run } from "../../../shared/protocol/run.ts";
import { describePull, OUTCOME_TONES, resultOfPullEvent, titleOfPullEvent } from "../../../shared/view/pull-request.ts";
import { Chip, Inline, Link, Panel } from "../parts/basics.tsx";
import { href } from "../route.ts";

export function PullRequestPanel({ run }: { run: Run }): ReactNode {
  const pull = run.pull_request;
  if (!pull) return null;
  return (
    <Panel title="Pull request" aside={<OutsideLink url={pull.url}>Open it on GitHub</OutsideLink>}>
      <p className="font-medium">{describePull(pull)}</p>
      <ol className="flex max-h-96 flex-col gap-2 overflow-auto empty:hidden">
        {pull.events.map((event) => (
          <li key={event.id} className="flex flex-wrap items-start gap-x-3">
            <span className="min-w-20">
              <Chip tone={OUTCOME_TONES[event.outcome]}>{event.outcome}</Chip>
            </span>
            <span className="min-w-48 flex-1">
              {titleOfPullEvent(event)} <OutsideLink url={event.url}>See it</OutsideLink>
              <span className="block text-quiet">
                <Inline text={resultOfPullEvent(event)} />{" "}
                {event.card && <Link href={href("run", run.id, event.card)}>Open {event.card}</Link>}
              </span>
            </span>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

/** A check's address is whatever its service gave. */
function OutsideLink({ url = "", children }: { url?: string; children: string }): ReactNode {
  if (!/^https?:\/\//.test(url)) return null;
  return (
    <Link href={url} target="_blank" rel="noreferrer">
      {children}
    </Link>
  );
}
