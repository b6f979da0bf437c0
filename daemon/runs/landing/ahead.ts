// The last sweep of a run, begun while its last card is still being proven and judged.

import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardKey } from "../../ledger/records.ts";
import { isRepair } from "../state/purpose.ts";
import { type PlacingParts, placeWork } from "./place.ts";
import { projectedTip } from "./projection.ts";
import { queueOf } from "./queue.ts";

/** It only saves time, so it blames nobody and stops no run. The landing judges its result, if it comes to the same tree. */
export async function sweepAheadOf(parts: PlacingParts & { ledger: Ledger }, key: CardKey): Promise<void> {
  const { ledger, worker, job } = parts;
  const { run, card, attempt, queue } = await ledger.transact(async (tx) => ({
    run: await tx.runs.get(key.run_id),
    card: await tx.cards.get(key),
    attempt: await tx.attempts.latest(key),
    queue: await queueOf(tx, key.run_id),
  }));
  // A repair's landing takes no earlier result.
  if (!worker.sweepAhead || !attempt?.submission || isRepair(card)) return;
  const others = queue.filter((one) => one.card.id !== card.id).map((one) => ({ id: one.card.id, number: one.number }));
  try {
    const tip = await projectedTip(parts, run.id, others);
    const placed = tip && (await placeWork(parts, tip, attempt.submission.commit));
    if (!placed || placed.conflicts.length > 0) return;
    job.log.heading(`ahead of the last landing, beside the proof of ${card.id}`);
    await worker.sweepAhead({ base: run.head_commit, commit: placed.commit }, job);
  } catch (error) {
    job.log.write(`The sweep ahead has ended with no result. ${messageOf(error)}`);
  }
}
