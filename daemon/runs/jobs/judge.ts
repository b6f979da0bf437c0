import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { Reason } from "../../../shared/protocol/run.ts";
import { picturesIn } from "../../../shared/view/app.ts";
import { hasLanded } from "../../../shared/view/run-view.ts";
import { imagesOf } from "../../app/pictures.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Proof } from "../../ledger/records.ts";
import { objectionsIn, verdictOf, verifierQuestion } from "../../roles/verifier.ts";
import { factsOf } from "../facts.ts";
import { fenced } from "../scheduler/leases.ts";
import { isLiveCard } from "../state/card.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { isOverturned } from "./appeal.ts";
import type { Ask, Case } from "./ask.ts";
import { withWork } from "./exhibits.ts";

interface Judged {
  proof: Proof;
  handoff: Handoff;
  /** Aborts once the verdict no longer matters. */
  unwanted?: AbortSignal;
}

/** The verifier's objections that an arbiter has not overturned. */
export async function judge(
  ledger: Ledger,
  ask: Ask,
  work: Case,
  { proof, handoff, unwanted }: Judged,
): Promise<Reason[]> {
  const { lease, attempt, builtOn, subject, exhibits } = work;
  // A verdict belongs to the diff, and is given once: neither a restart nor a merge gets a second opinion.
  if (attempt.verdict) return objectionsIn(attempt.verdict).filter((objection) => !isOverturned(attempt, objection));

  const { card } = subject;
  const { cards, evidence } = await ledger.transact((tx) => factsOf(tx, lease.card.run_id));
  const siblings = cards
    .filter(
      (other) => isLiveCard(other) && other.id !== card.id && other.spec.covers.some((id) => card.covers.includes(id)),
    )
    .map((other) => ({ card: other.spec, landed: hasLanded(other) || builtOn.some(({ id }) => id === other.id) }));
  const own = cards.find(({ id }) => id === card.id);
  // Work with no witnesses of its own rests on those of the work that it follows.
  const followed = own && proof.witnesses.length === 0 ? rulesOfPurpose(own).follows : [];
  const earlier = followed.flatMap((id) => evidence.cards.get(id) ?? []);
  const witnesses = [...proof.witnesses, ...earlier.flatMap((one) => one.witnesses)];
  const depth = proof.depth ?? earlier.at(-1)?.landing.evidence.depth;
  const { passed, examination, first_page, walkthrough } = proof;
  const images = await imagesOf(picturesIn(proof));
  const verdict = await withWork(exhibits, async (shown) => {
    const input = {
      ...subject,
      handoff,
      passed,
      witnesses,
      depth,
      examination,
      first_page,
      walkthrough,
      siblings,
      work: shown,
    };
    return verdictOf(input, await ask("verifier", { ...verifierQuestion(input), images }, exhibits.commit, unwanted));
  });
  await fenced(ledger, lease, (tx) => tx.attempts.judge(lease.attempt, verdict));
  return objectionsIn(verdict);
}
