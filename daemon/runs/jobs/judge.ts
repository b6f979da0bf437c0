import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { Reason } from "../../../shared/protocol/run.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Proof } from "../../ledger/records.ts";
import { objectionsIn, verdictOf, verifierQuestion } from "../../roles/verifier.ts";
import { isRepair } from "../landing/queue.ts";
import { fenced } from "../scheduler/leases.ts";
import { hasLanded, isLiveCard } from "../state/card.ts";
import { isOverturned } from "./appeal.ts";
import type { Ask, Case } from "./ask.ts";
import { withWork } from "./exhibits.ts";

/** The verifier's objections that an arbiter has not overturned. */
export async function judge(ledger: Ledger, ask: Ask, work: Case, proof: Proof, handoff: Handoff): Promise<Reason[]> {
  const { lease, attempt, subject, exhibits } = work;
  // A verdict belongs to the diff, and is given once: neither a restart nor a merge gets a second opinion.
  if (attempt.verdict) return objectionsIn(attempt.verdict).filter((objection) => !isOverturned(attempt, objection));

  const { card } = subject;
  const cards = await ledger.transact((tx) => tx.cards.list(lease.card.run_id));
  const siblings = cards
    .filter(
      (other) => isLiveCard(other) && other.id !== card.id && other.spec.covers.some((id) => card.covers.includes(id)),
    )
    .map((other) => ({ card: other.spec, landed: hasLanded(other) }));
  const own = cards.find(({ id }) => id === card.id);
  // A repair has no witnesses of its own.
  const { witnesses, depth } = (own && isRepair(own) && own.evidence) || proof;
  const verdict = await withWork(exhibits, async (shown) => {
    const input = { ...subject, handoff, passed: proof.passed, witnesses, depth, siblings, work: shown };
    return verdictOf(input, await ask("verifier", verifierQuestion(input), exhibits.commit));
  });
  await fenced(ledger, lease, (tx) => tx.attempts.judge(lease.attempt, verdict));
  return objectionsIn(verdict);
}
