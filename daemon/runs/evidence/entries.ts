// Turns what a proof or a tree check has shown into entries of evidence. Pure.

import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { Evidence, Grade, TestChanges } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { hasLanded, PLACEHOLDER_SUMMARY, weakest } from "../../../shared/view/run-view.ts";
import type { Landing, TreeCheck, TreeFailure } from "../../ledger/evidence-records.ts";
import type { EvidenceAtTip } from "../../ledger/grade.ts";
import type { CardRecord, Proof } from "../../ledger/records.ts";
import type { HeldResult } from "../../proof/checks/held-gates.ts";
import { namesakesOf } from "../../proof/successors.ts";
import type { TreeResult } from "../../proof/tree-check.ts";
import type { RunFacts } from "../facts.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { revisionsOf } from "./held.ts";

/** A card's commit, and what its own proof has shown. */
export interface LandedWork {
  card: CardRecord;
  commit: string;
  handoff: Handoff | null;
  conclusion: { proof: Grade; evidence: Evidence };
  /** Absent for work that was accepted. */
  proof?: Proof;
  /** An arbiter has overturned a finding of the proof. */
  isWaived?: boolean;
}

export function landingOf(facts: RunFacts, work: LandedWork): Landing {
  const { card, commit, handoff, proof } = work;
  const { proof: shows, evidence } = inherited(facts.evidence, work) ?? work.conclusion;
  const isPlaceholder = facts.run.settings.mock && handoff?.summary.includes(PLACEHOLDER_SUMMARY);
  return {
    kind: "landing",
    card: card.id,
    commit,
    revisions: revisionsOf(facts, card),
    shows,
    gate: proof?.claim?.gate ?? card.spec.test_strategy,
    evidence: withEarlierTests(evidence, facts.evidence.cards.get(card.id)?.landing.evidence),
    namesakes: namesakesOf(evidence.witnesses, proof?.passed ?? []),
    is_placeholder: isPlaceholder || undefined,
  };
}

/** Work that shows no new behaviour rests on the cards that it follows, for as long as their witnesses pass in its gate. */
function inherited(
  { cards }: EvidenceAtTip,
  { card, proof, conclusion, isWaived }: LandedWork,
): LandedWork["conclusion"] | null {
  if (proof?.grade !== "checked" || proof.is_doubted || isWaived) return null;
  const { follows } = rulesOfPurpose(card);
  const earlier = follows.flatMap((id) => cards.get(id) ?? []);
  const grade = weakest(earlier.map(({ landing }) => landing.shows));
  const hasSameGate = earlier.every(({ landing }) =>
    (proof.claim?.gate ?? card.spec.test_strategy).includes(landing.gate),
  );
  const witnesses = [...new Set(earlier.flatMap((one) => one.witnesses))].filter(
    (label) => follows.includes(card.id) || proof.passed.includes(label),
  );
  const hadWitnesses = earlier.some((one) => one.witnesses.length > 0);
  if (!grade || (hadWitnesses ? witnesses.length === 0 : !hasSameGate)) return null;

  const own = cards.get(card.id)?.landing.evidence;
  if (own) {
    const { note, depth, examination, walkthrough } = own;
    return { proof: grade, evidence: { ...conclusion.evidence, witnesses, note, depth, examination, walkthrough } };
  }
  const note = `It has the grade of ${some(follows)}, whose tests still pass.`;
  return { proof: grade, evidence: { ...conclusion.evidence, witnesses, note } };
}

/** What a card's earlier commit did to tests is still on the branch. */
function withEarlierTests(evidence: Evidence, earlier: Evidence | undefined): Evidence {
  if (!earlier) return evidence;
  const both = (pick: (one: Evidence) => string[] | undefined): string[] => [
    ...new Set([earlier, evidence].flatMap((one) => pick(one) ?? [])),
  ];
  const named = (key: keyof TestChanges): string[] => both(({ tests }) => tests?.[key]);
  return {
    ...evidence,
    amended_tests: both(({ amended_tests }) => amended_tests),
    tests: { added: named("added"), changed: named("changed"), removed: named("removed") },
    silenced: earlier.silenced ? both(({ silenced }) => silenced) : evidence.silenced,
    message_refusal: evidence.message_refusal ?? earlier.message_refusal,
  };
}

/** After these cards have landed: what was known of the others still stands, with what was seen of them since. */
export function checkAfterLanding(
  { check }: EvidenceAtTip,
  commit: string,
  landed: readonly string[],
  seen: HeldResult | undefined,
): TreeCheck {
  const failures = check?.failures.filter(({ card }) => !landed.includes(card ?? "")) ?? [];
  const renamed = Object.entries(check?.witnesses ?? {}).filter(([card]) => !landed.includes(card));
  return {
    kind: "check",
    commit,
    failures: [...failures, ...(seen?.failures ?? [])],
    witnesses: { ...Object.fromEntries(renamed), ...seen?.witnesses },
    failing_before: check?.failing_before ?? [],
    unheld: check?.unheld,
  };
}

/** After a check of the whole tree, which says all that there is to say about it. */
export function checkOfTree(facts: RunFacts, commit: string, result: TreeResult): TreeCheck {
  return {
    kind: "check",
    commit,
    failures: failuresByCard(facts, result),
    witnesses: { ...facts.evidence.check?.witnesses, ...result.witnesses },
    failing_before: result.failingBefore,
    unheld: result.unheld,
  };
}

/** A held-out test counts against each landed card of the requirement that it is named after. */
export function failuresByCard({ cards }: RunFacts, { failures }: TreeResult): TreeFailure[] {
  return failures.flatMap(({ card, requirement, finding, excuse }) => {
    const owners = cards.filter((one) => hasLanded(one) && one.spec.covers.includes(requirement ?? ""));
    return owners.length > 0 ? owners.map(({ id }) => ({ card: id, finding, excuse })) : { card, finding, excuse };
  });
}
