// A refusal is shown beside the control that gave the order. These came when that had left the screen.
import type { ReactNode } from "react";
import { Button, Inline, Link, Notice } from "./basics.tsx";
import { readKept, useKept, writeKept } from "./kept.ts";
import { inConsoleWords } from "./wording.ts";

interface LateRefusal {
  error: string;
  /** The address of the page on which the order was given. */
  page: string;
}

const KEY = "late refusals";

export function keepLateRefusal(refusal: LateRefusal): void {
  writeKept(KEY, [...readKept<LateRefusal[]>(KEY, []), refusal]);
}

export function LateRefusals(): ReactNode {
  const [refusals, keep] = useKept<LateRefusal[]>(KEY, []);
  const [first, ...rest] = refusals;
  if (!first) return null;
  return (
    <div className="sticky top-2 z-5 rounded-lg bg-panel shadow-md">
      <Notice tone="bad" title="An action failed after you had moved on.">
        <p className="whitespace-pre-wrap">
          <Inline text={inConsoleWords(first.error)} />
        </p>
        <div className="flex items-center gap-3">
          <Link href={first.page}>Go back to its page</Link>
          <Button onClick={() => keep(rest)}>Dismiss</Button>
        </div>
      </Notice>
    </div>
  );
}
