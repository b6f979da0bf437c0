// What is tried before any executor is paid for. It costs no attempt.

import { count, some } from "../../../shared/util/text.ts";
import type { Clock } from "../../host/clock.ts";
import { Halt } from "../../host/interruption.ts";
import type { Job } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardKey, RunRecord } from "../../ledger/records.ts";
import type { Worker } from "../../workers/worker.ts";
import { sweepOf } from "../../workspaces/project.ts";
import { moveCard } from "../moves.ts";
import { isRepair } from "../state/purpose.ts";

/** A sweep that cannot run at all mostly says so within this time. A longer one goes on beside the first cards. */
const HEAD_START_MS = 3000;

/** Can the sweep see a regression, and what fails already? */
export async function takeBaseline(
  { ledger, clock, worker, job }: { ledger: Ledger; clock: Clock; worker: Worker; job: Job },
  run: RunRecord,
  letCardsStart: () => void,
): Promise<void> {
  if (!sweepOf(run)) {
    if (!run.settings.holdout) return letCardsStart();
    throw new Halt("sweep_failing", "Held-out tests are run by the sweep, and none is known. Name one with --sweep.");
  }
  // The tip is known to be broken.
  const cards = await ledger.transact((tx) => tx.cards.list(run.id));
  if (cards.some((card) => isRepair(card) && card.status !== "archived")) return letCardsStart();
  const tip = { commit: run.head_commit };
  await worker.setUp(tip, job);
  const cancel = clock.after(HEAD_START_MS, letCardsStart);
  const failing = await worker.baseline(tip, job).finally(cancel);
  if (failing.length > 0 && run.head_commit === run.base_commit) {
    const message = `The sweep has ${count(failing.length, "failure")} already, which no card is blamed for: ${some(failing)}.`;
    await ledger.notice(run.id, message);
  }
  letCardsStart();
}

/** Before a card's first attempt: is its gate a real one? */
export async function vet(ledger: Ledger, worker: Worker, run: RunRecord, card: CardKey, job: Job): Promise<void> {
  const { spec } = await ledger.transact((tx) => tx.cards.get(card));
  const blocked_reason = await worker.vet({ base: run.head_commit, gate: spec.test_strategy }, job);
  await ledger.transact(async (tx) => {
    const now = await tx.cards.get(card);
    // A person has changed it meanwhile.
    if (now.status !== "ready" || now.spec.test_strategy !== spec.test_strategy) return;
    if (blocked_reason) await moveCard(tx, card, "block", { blocked_reason, vetted: true });
    else await tx.cards.update(card, { vetted: true });
  });
}
