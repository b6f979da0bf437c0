// The projected tip: the run's tip as it will be once some of the queue has landed.

import { Halt } from "../../host/interruption.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Support } from "../../ledger/records.ts";
import { type PlacingParts, placeWork } from "./place.ts";
import { queueOf } from "./queue.ts";

/** Null if those cards clash with the tip or with one another. */
export async function projectedTip(
  parts: PlacingParts & { ledger: Ledger },
  runId: string,
  supports: readonly Support[],
): Promise<string | null> {
  const [run, queue] = await parts.ledger.transact(
    async (tx) => [await tx.runs.get(runId), supports.length > 0 ? await queueOf(tx, runId) : []] as const,
  );
  let tip = run.head_commit;
  for (const { submission } of queue.filter(({ card }) => supports.some(({ id }) => id === card.id))) {
    const { commit, conflicts } = await placeWork(parts, tip, submission.commit);
    if (conflicts.length > 0) return null;
    tip = commit;
  }
  return tip;
}

/** A base that cannot be set up or swept stops a run. A projected one has not been swept, so it may only be unfit to land. */
export function isBrokenBase(error: unknown): boolean {
  return error instanceof Halt && (error.code === "setup_failed" || error.code === "sweep_failing");
}
