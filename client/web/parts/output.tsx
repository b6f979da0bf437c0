// What programs wrote.
import type { ReactNode } from "react";
import { plain } from "../../../shared/util/text.ts";
import { toneOfDiffLine } from "../../../shared/view/describe.ts";

const SHOWN_LINES = 5000;
const BOX = "max-h-[70vh] overflow-auto rounded-lg border border-line bg-page font-mono text-xs leading-5";
const DIFF_STYLES = { good: "bg-good/12", bad: "bg-bad/12", strong: "font-semibold", quiet: "text-quiet", notable: "" };

export function Diff({ text }: { text: string }): ReactNode {
  if (!text) return <p className="text-quiet">No change yet.</p>;
  const lines = plain(text).trimEnd().split("\n");
  const draw = (line: string, number: number): ReactNode => (
    <span
      key={number}
      className={`block px-3 ${DIFF_STYLES[toneOfDiffLine(line) ?? "notable"]} ${line.startsWith("diff ") && number > 0 ? "mt-3 border-line border-t pt-2" : ""}`}
    >
      {line || " "}
    </span>
  );
  return (
    <pre className={`${BOX} py-2`}>
      <code className="block w-max min-w-full">{lines.slice(0, SHOWN_LINES).map(draw)}</code>
      {lines.length > SHOWN_LINES && (
        <span className="px-3 text-notable">{lines.length - SHOWN_LINES} more lines are not shown.</span>
      )}
    </pre>
  );
}

/** A text that is read from its start. */
export function Listing({ text }: { text: string }): ReactNode {
  return <pre className={`${BOX} whitespace-pre-wrap p-3`}>{plain(text).trimEnd()}</pre>;
}

/** A reversed column keeps the end in view as it grows, unless the reader has scrolled up. */
export function Log({ text }: { text: string }): ReactNode {
  if (!text) return <p className="text-quiet">Nothing yet.</p>;
  return (
    <div className={`${BOX} flex flex-col-reverse`}>
      <pre className="whitespace-pre-wrap p-3">{plain(text)}</pre>
    </div>
  );
}
