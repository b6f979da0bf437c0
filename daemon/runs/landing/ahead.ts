// The last sweep of a run, begun while its last card is still being proven and judged.

import { Halt } from "../../host/interruption.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardKey } from "../../ledger/records.ts";
import { type PlacingParts, placeWork } from "./place.ts";
import { projectedTip } from "./projection.ts";
import { queueOf } from "./queue.ts";

/** It records nothing and blames nobody. The landing judges its result, if it comes to the same tree. */
export async function sweepAheadOf(parts: PlacingParts & { ledger: Ledger }, card: CardKey): Promise<void> {
  const { ledger, worker, job } = parts;
  if (!worker.sweepAhead) return;
  const { run, queue, attempt } = await ledger.transact(async (tx) => ({
    run: await tx.runs.get(card.run_id),
    queue: await queueOf(tx, card.run_id),
    attempt: await tx.attempts.latest(card),
  }));
  const others = queue.filter((one) => one.card.id !== card.id).map(({ card: { id }, number }) => ({ id, number }));
  try {
    const tip = await projectedTip(parts, run.id, others);
    if (!tip || !attempt?.submission) return;
    const { commit, conflicts } = await placeWork(parts, tip, attempt.submission.commit);
    if (conflicts.length > 0) return;
    job.log.heading(`ahead of the last landing, beside the proof of ${card.id}`);
    await worker.sweepAhead({ base: run.head_commit, commit }, job);
  } catch (error) {
    // The card's work may be the cause, which its proof or its landing will say.
    if (!(error instanceof Halt)) throw error;
  }
}
