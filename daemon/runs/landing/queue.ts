// The landing queue: the open attempts that are `queued` or `sweeping`. It is in the ledger, so a restart keeps it.

import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CardRecord, CommitMessage, Proof, Submission, Support } from "../../ledger/records.ts";
import type { Claim } from "../../proof/sides.ts";
import { moveAttempt } from "../moves.ts";
import { attemptsOfWork, wholeHandoff } from "../state/handoff.ts";
import { rulesOfPurpose } from "../state/purpose.ts";

/** A card's work, proven and judged on its own base. */
export interface Queued {
  card: CardRecord;
  number: number;
  submission: Submission;
  proof: Proof;
  handoff: Handoff;
  message?: CommitMessage;
  built_on: Support[];
}

/** A card that has conflicted or appealed has waited already, and goes to the front, unless it is built on others. */
export async function enqueue(tx: Tx, card: CardRecord, proof: Proof, message?: CommitMessage): Promise<void> {
  const queue = await tx.openAttempts.queue(card.run_id);
  const taken = queue.flatMap(({ progress }) => ("position" in progress ? progress.position : []));
  const hasWaited = card.conflicts > 0 || (await tx.attempts.latest(card))?.dispute;
  const { built_on = [] } = (await tx.openAttempts.of(card)) ?? {};
  const isBehindOthers = queue.some(({ card_id }) => built_on.some(({ id }) => id === card_id));
  const position = hasWaited && !isBehindOthers ? Math.min(1, ...taken) - 1 : Math.max(0, ...taken) + 1;
  await moveAttempt(tx, card, { phase: "queued", proof, position, message });
}

/** Front first. */
export async function queueOf(tx: Tx, runId: string): Promise<Queued[]> {
  const queue: Queued[] = [];
  for (const { card_id: id, number, progress, built_on } of await tx.openAttempts.queue(runId)) {
    const card = await tx.cards.get({ run_id: runId, id });
    const attempts = await tx.attempts.list(runId, id);
    const submission = attempts.at(-1)?.submission;
    if (!submission || !("position" in progress)) continue;
    const { proof, message } = progress;
    const handoff = wholeHandoff(attemptsOfWork(card, attempts));
    queue.push({ card, number, submission, proof, message, handoff, built_on });
  }
  return queue;
}

/** Those that no person's order has withdrawn since the queue was read. */
export async function stillQueued(tx: Tx, queue: readonly Queued[]): Promise<Queued[]> {
  const found: Queued[] = [];
  for (const one of queue) if ((await tx.openAttempts.of(one.card))?.number === one.number) found.push(one);
  return found;
}

/** The queue's counterpart of a lease: what a sweep has shown is recorded only if all of its cards are still there. */
export function whileQueued(ledger: Ledger, batch: readonly Queued[], work: (tx: Tx) => Promise<void>): Promise<void> {
  return ledger.transact(async (tx) => {
    if ((await stillQueued(tx, batch)).length === batch.length) await work(tx);
  });
}

/** These cards are being swept, and the rest of the queue waits. */
export async function markBatch(tx: Tx, runId: string, cardIds: readonly string[]): Promise<void> {
  for (const { card_id: id, progress } of await tx.openAttempts.queue(runId)) {
    const phase = cardIds.includes(id) ? "sweeping" : "queued";
    if ("position" in progress && progress.phase !== phase)
      await moveAttempt(tx, { run_id: runId, id }, { ...progress, phase });
  }
}

/** What the card's work is held to. Before there is any, it is expected to change the source. */
export function termsOfProof(
  card: CardRecord,
  proof?: Proof,
): Pick<Claim, "gate" | "kind" | "may_amend" | "amendable" | "waivers"> {
  const { claimKind, amendable } = rulesOfPurpose(card);
  return {
    gate: card.spec.test_strategy,
    kind: claimKind({ changesSource: true, isJudged: true }),
    may_amend: card.spec.may_amend,
    amendable,
    waivers: card.waivers,
    ...proof?.claim,
  };
}

export function claimOf(card: CardRecord, work: Submission, earlierGates: readonly string[], proof?: Proof): Claim {
  return { base: work.base_commit, commit: work.commit, earlierGates, ...termsOfProof(card, proof) };
}
