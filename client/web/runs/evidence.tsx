// What stands behind a card's grade, for its drawer and for the report.

import type { ReactNode } from "react";
import type { Evidence, Verdict } from "../../../shared/protocol/run.ts";
import { oneLine, plain } from "../../../shared/util/text.ts";
import { describeApp } from "../../../shared/view/app.ts";
import { describeDepth, describeSurvivors } from "../../../shared/view/depth.ts";
import { Bullets, Inline } from "../parts/basics.tsx";
import { Listing } from "../parts/output.tsx";

const SHOWN_ITEMS = 12;

/** Nothing for an empty list, so that `Facts` leaves its row out. */
export function listOf(items: readonly string[] = []): ReactNode {
  if (items.length === 0) return null;
  const more = items.slice(SHOWN_ITEMS);
  return (
    <>
      <Bullets items={items.slice(0, SHOWN_ITEMS)} />
      {more.length > 0 && folded(`${more.length} more`, <Bullets items={more} />)}
    </>
  );
}

export function folded(summary: string, content: ReactNode): ReactNode {
  return (
    <details>
      <summary className="w-fit cursor-pointer text-quiet">{summary}</summary>
      {content}
    </details>
  );
}

/** Rows for `Facts`. */
export function evidenceFacts(evidence: Evidence): Record<string, ReactNode> {
  const { witnesses, tests, examination, walkthrough, accepted = [] } = evidence;
  const survivors = describeSurvivors(evidence).join("\n");
  const source = (text?: string): ReactNode => text && folded("Show the file", <Listing text={text} />);
  return {
    Note: plain(evidence.note),
    "Fail without it": listOf(witnesses),
    Depth: listOf(describeDepth(evidence)),
    "In the app": listOf(describeApp(evidence)),
    "Not noticed": survivors && <Listing text={survivors} />,
    "Examiner's tests": examination?.content && (
      <>
        {listOf(examination.tests)}
        {source(examination.content)}
      </>
    ),
    Walkthrough: source(walkthrough?.content),
    "Other new tests": listOf(tests?.added.filter((test) => !witnesses.includes(test))),
    "Tests changed": listOf(tests?.changed.length ? tests.changed : evidence.amended_tests),
    "Tests removed": listOf(tests?.removed),
    Flaky: listOf(evidence.flaky_tests),
    "Checks switched off": listOf(evidence.silenced),
    "Left out": listOf(evidence.left_out),
    Overruled: listOf(accepted.map(({ code, message }) => `${code}: ${oneLine(message, 300)}`)),
  };
}

export function VerdictList({ verdict }: { verdict: Verdict }): ReactNode {
  return (
    <ul aria-label="The verifier's verdict" className="flex flex-col gap-1">
      {verdict.map(({ id, text, score, note, test }) => (
        <li key={id} className="flex gap-2">
          <span className={score === "satisfied" ? "text-good" : "text-bad"}>{score === "satisfied" ? "✓" : "✗"}</span>
          <span>
            <Inline text={text} />{" "}
            <span className="text-quiet">
              {plain([score === "satisfied" ? test : score.replace("_", " "), note].filter(Boolean).join(": "))}
            </span>
          </span>
        </li>
      ))}
    </ul>
  );
}
