// The projected tip: the run's tip as it will be once some of the queue has landed.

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
