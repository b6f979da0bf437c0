// What a run's evidence holds every later tree to. Pure.

import { hasLanded } from "../../../shared/view/run-view.ts";
import { WALKTHROUGH_GATE } from "../../app/find.ts";
import type { FailedExamination, FailedWalkthrough, Revisions } from "../../ledger/evidence-records.ts";
import { type EvidenceAtTip, revisionOf, type Standing } from "../../ledger/grade.ts";
import type { CardRecord, Finding } from "../../ledger/records.ts";
import { type KeptExamination, waiverOf } from "../../proof/checks/examination.ts";
import type { HeldGate } from "../../proof/checks/held-gates.ts";
import { failingIn, waiversOf } from "../../proof/findings.ts";
import type { TreeOrder } from "../../proof/tree-check.ts";
import type { RunFacts } from "../facts.ts";
import { hasExaminer } from "../state/attempt.ts";
import { isLiveCard, requirementsToPlan } from "../state/card.ts";
import { isRepair, rulesOfPurpose } from "../state/purpose.ts";

export function revisionsOf({ run }: Pick<RunFacts, "run">, { spec }: CardRecord): Revisions {
  const covered = run.checklist.requirements.filter(({ id }) => spec.covers.includes(id));
  return Object.fromEntries(covered.map((requirement) => [requirement.id, revisionOf(requirement)]));
}

export interface HeldCard extends Standing {
  card: CardRecord;
}

/** The cards whose work must go on holding. Accepted work claims nothing, and dropped or reworded work no longer does. */
export function heldCards({ cards, evidence }: RunFacts): HeldCard[] {
  return cards.flatMap((card) => {
    const standing = evidence.cards.get(card.id);
    const counts = isLiveCard(card) && (hasLanded(card) || isRepair(card)) && rulesOfPurpose(card).isInPlan;
    return standing && counts && standing.landing.gate && standing.landing.shows !== "accepted"
      ? { ...standing, card }
      : [];
  });
}

/** Those of them that are not known to be broken. */
export function holdingCards(facts: RunFacts): HeldCard[] {
  return heldCards(facts).filter(({ failures }) => failures.length === 0);
}

export function gateOf({ landing, witnesses }: Standing, isInBase: boolean): HeldGate {
  const { card, gate, commit, namesakes } = landing;
  return { card, gate, since: commit, witnesses, namesakes, isInBase };
}

export function acceptedFindings({ entries }: EvidenceAtTip): Finding[] {
  return entries.flatMap((entry) => (entry.kind === "acceptance" ? entry.findings : []));
}

/** The names of the failures that a person has accepted. */
export function acceptedIn(evidence: EvidenceAtTip): string[] {
  return failingIn(acceptedFindings(evidence));
}

/** What the card, or the one whose last part it is, has failed for these words. */
function failuresOf(facts: RunFacts, card: CardRecord): (FailedExamination | FailedWalkthrough)[] {
  const whole = facts.cards.find(({ replaced_by }) => replaced_by.at(-1) === card.id);
  const now = revisionsOf(facts, card);
  const own = facts.evidence.entries.flatMap((entry) => {
    if ((entry.kind !== "examination" && entry.kind !== "walkthrough") || entry.card !== card.id) return [];
    return Object.entries(entry.revisions).every(([id, revision]) => now[id] === revision) ? entry : [];
  });
  return [...(whole ? failuresOf(facts, whole) : []), ...own];
}

/** Without those that were overruled. */
export function failedExaminations(facts: RunFacts, card: CardRecord): KeptExamination[] {
  return stillCounting(
    facts,
    failuresOf(facts, card).flatMap((entry) => (entry.kind === "examination" ? entry.examination : [])),
  );
}

export function failedWalkthroughs(facts: RunFacts, card: CardRecord): string[] {
  const failed = failuresOf(facts, card).filter((entry) => entry.kind === "walkthrough");
  return stillCounting(facts, failed).map(({ content }) => content);
}

/** The walkthrough that stands for a landed commit's gate, if one does. */
export function gateWalkthrough({ entries }: EvidenceAtTip, card: string, commit: string): string | undefined {
  const landings = entries.filter((entry) => entry.kind === "landing").filter((landing) => landing.card === card);
  const landing = landings.findLast((one) => one.commit === commit) ?? landings.at(-1);
  const { outcome, content } = landing?.evidence.walkthrough ?? {};
  return landing?.gate === WALKTHROUGH_GATE && outcome === "passed" ? content : undefined;
}

function stillCounting<File extends { content: string }>(
  { run, cards, evidence }: RunFacts,
  examinations: File[],
): File[] {
  if (examinations.length === 0 || !hasExaminer(run.settings)) return [];
  const overruled = [...cards.flatMap(({ waivers }) => waivers), ...waiversOf(acceptedFindings(evidence))];
  const distinct = new Map(examinations.map((examination) => [waiverOf(examination), examination]));
  return [...distinct].flatMap(([waiver, examination]) => (overruled.includes(waiver) ? [] : examination));
}

/** One that was committed is the sweep's to run. */
function examinationsOf(facts: RunFacts, { card, landing }: HeldCard): KeptExamination[] {
  const { outcome, path = "", content = "", command, tests = [], kept } = landing.evidence.examination ?? {};
  const passed = outcome === "passed" && command && !kept ? [{ path, content, command, tests }] : [];
  return stillCounting(facts, [...failedExaminations(facts, card), ...passed]);
}

/** Where it is the gate, the grade rests on it, so no ruling takes it away. */
function walkthroughsOf(facts: RunFacts, { card, landing }: HeldCard): { card: string; content: string }[] {
  const { outcome, content = "" } = landing.evidence.walkthrough ?? {};
  const passed = outcome === "passed" ? [{ card: card.id, content }] : [];
  return landing.gate === WALKTHROUGH_GATE ? passed : stillCounting(facts, passed);
}

/** The requirements that have work ahead of them. */
export function openRequirements({ run, cards }: Pick<RunFacts, "run" | "cards">): Set<string> {
  return new Set([
    ...cards.filter((card) => !hasLanded(card)).flatMap((card) => card.spec.covers),
    ...requirementsToPlan(run, cards).map(({ id }) => id),
  ]);
}

export interface TreeToCheck {
  base: string;
  commit: string;
  /** By default, all that are held. */
  held?: readonly HeldCard[];
  /** Whether `base` holds a card's work. By default, only that of the cards that a rebase found merged. */
  isInBase?(card: HeldCard): boolean;
  traces?: boolean;
}

export function treeOrder(facts: RunFacts, tree: TreeToCheck): TreeOrder {
  const { run, evidence } = facts;
  const { held = heldCards(facts), isInBase = ({ landing }) => landing.is_merged ?? false } = tree;
  const { requirements } = run.checklist;
  const open = openRequirements(facts);
  const settled = requirements.flatMap(({ id, dropped }) => (dropped || open.has(id) ? [] : id));
  return {
    base: tree.base,
    commit: tree.commit,
    namedAt: run.head_commit,
    gates: held.map((one) => gateOf(one, isInBase(one))),
    accepted: acceptedIn(evidence),
    examinations: held.flatMap((one) =>
      examinationsOf(facts, one).map((examination) => ({ card: one.card.id, examination })),
    ),
    walkthroughs: held.flatMap((one) => walkthroughsOf(facts, one)),
    holdout: {
      requirements: open.size === 0 ? null : settled,
      dropped: requirements.flatMap(({ id, dropped }) => (dropped ? id : [])),
    },
    traces: tree.traces ?? false,
  };
}
