import type { Clock } from "../../host/clock.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { AttemptKey, CardKey, OpenAttempt, Support } from "../../ledger/records.ts";
import { moveCard, withdrawAttempt } from "../moves.ts";
import { needsWorker } from "../state/attempt.ts";

export const LEASE_TTL_MS = 30_000;

/** The right to work on one attempt. Its token fences off whoever held the card before. */
export interface Lease {
  card: CardKey;
  attempt: AttemptKey;
  token: string;
  /** It holds a second worker, so that two executors can try the card at once. */
  mayRace?: boolean;
  /** Says that the attempt now mostly waits for models, so that the next card may have its worker. */
  freeWorker?(): void;
}

export class LeaseLost extends Error {
  constructor(card: CardKey) {
    super(`The lease on ${card.id} has passed to another worker.`);
  }
}

/**
 * Takes a ready card for a new attempt, or an unheld one to go on with its attempt. Gives null if someone
 * else was first.
 */
export async function claim(
  tx: Tx,
  key: CardKey,
  worker: string,
  nowMs: number,
  built_on: Support[] = [],
): Promise<Lease | null> {
  const card = { run_id: key.run_id, id: key.id };
  let open = await tx.openAttempts.of(card);
  const isFree = open
    ? open.lease_token === null && needsWorker(open.progress.phase)
    : (await tx.cards.get(card)).status === "ready";
  if (!isFree) return null;
  const held = { lease_token: crypto.randomUUID(), lease_expires_ms: nowMs + LEASE_TTL_MS };
  if (!open) {
    await moveCard(tx, card, "claim");
    open = { ...(await tx.attempts.start(card, worker)), ...held, built_on, progress: { phase: "executing" } };
  }
  await tx.openAttempts.put({ ...open, ...held });
  return { card, attempt: { run_id: card.run_id, card_id: card.id, number: open.number }, token: held.lease_token };
}

/** Every write of an attempt's worker goes through here, so that a late one changes nothing. */
export function fenced<T>(ledger: Ledger, lease: Lease, work: (tx: Tx, open: OpenAttempt) => Promise<T>): Promise<T> {
  return ledger.transact(async (tx) => {
    const open = await tx.openAttempts.of(lease.card);
    if (open?.lease_token !== lease.token) throw new LeaseLost(lease.card);
    return work(tx, open);
  });
}

/**
 * Takes an attempt from its worker, at no cost to its card. Submitted work stays in its phase, and is not done again.
 * With `goesOn`, the executor is on another machine and has not stopped, so its attempt stays open too.
 */
export async function release(tx: Tx, card: CardKey, goesOn = false): Promise<void> {
  const open = await tx.openAttempts.of(card);
  if (!open) return;
  if (open.progress.phase !== "executing" || goesOn)
    return tx.openAttempts.put({ ...open, lease_token: null, lease_expires_ms: null });
  await withdrawAttempt(tx, card);
}

/** An attempt's job holds this key of the mutex, so whoever has withdrawn the attempt can wait for its work. */
export function attemptLock({ run_id, id }: CardKey): string {
  return `attempt ${run_id} ${id}`;
}

/** Renews a lease for as long as `work` runs. A renewal that fails leaves it to expire. */
export async function renewing<T>(ledger: Ledger, clock: Clock, lease: Lease, work: () => Promise<T>): Promise<T> {
  const schedule = (): (() => void) =>
    clock.after(LEASE_TTL_MS / 3, () => {
      cancel = schedule();
      fenced(ledger, lease, (tx, open) =>
        tx.openAttempts.put({ ...open, lease_expires_ms: clock.awakeMs() + LEASE_TTL_MS }),
      ).catch(() => {});
    });
  let cancel = schedule();
  try {
    return await work();
  } finally {
    cancel();
  }
}
