// Planning for requirements that a person has added or reworded.

import picomatch from "picomatch";
import type { CardSpec } from "../../../shared/protocol/plan.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { isOutdated } from "../../../shared/view/run-view.ts";
import { inPackage } from "../../ecosystems/common/folders.ts";
import type { Repo } from "../../git/repo.ts";
import type { Standing } from "../../ledger/grade.ts";
import { type CardRecord, NO_COMMIT, type RequirementRecord, type RunRecord } from "../../ledger/records.ts";
import { cardFor } from "../../planning/make.ts";
import { pathsOf, sidesOf } from "../../proof/sides.ts";
import { testNamed } from "../../proof/successors.ts";
import { cardIdAfter } from "../../roles/planner.ts";
import { projectOf } from "../../workspaces/project.ts";
import { heldCards } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";
import { commitsOfCards } from "../landing/trailers.ts";
import type { FollowUp } from "../plan-edits.ts";
import { isLiveCard } from "../state/card.ts";
import { rulesOfPurpose } from "../state/purpose.ts";

/** The cards that were planned for a requirement, and no longer stand for it. */
function formerCards(cards: readonly CardRecord[], id: string): CardRecord[] {
  const wasFor = (card: CardRecord): boolean =>
    Boolean(card.spec.covered_before?.includes(id)) || (isOutdated(card) && card.spec.covers.includes(id));
  return cards.filter((card) => wasFor(card) && rulesOfPurpose(card).isInPlan);
}

export async function followUpsFor(
  repo: Repo,
  facts: RunFacts,
  due: readonly RequirementRecord[],
): Promise<FollowUp[]> {
  const followUps: FollowUp[] = [];
  for (const requirement of due) {
    const followUp = await followUpFor(repo, facts, requirement);
    if (followUp) followUps.push(followUp);
  }
  return followUps;
}

async function followUpFor(repo: Repo, facts: RunFacts, requirement: RequirementRecord): Promise<FollowUp | null> {
  const { run, cards, evidence } = facts;
  const { id, respelt_from = Number.POSITIVE_INFINITY } = requirement;
  const edit = run.orders.findLast(({ kind, about }) => kind === "edit" && about === id);
  const landed = formerCards(cards, id).flatMap((card) => {
    const standing = evidence.cards.get(card.id);
    return standing ? { ...standing, card } : [];
  });
  if (!edit || landed.length === 0) return null;

  const others = heldCards(facts).filter(({ card }) => !landed.some((one) => one.card === card));
  const guarded = new Set(others.flatMap(({ witnesses }) => witnesses));
  const amendable = [...new Set(landed.flatMap(testsOf))].filter((label) => !guarded.has(label));
  const unnamed = landed.flatMap((one) => (testsOf(one).length === 0 ? one.card : []));
  const files = await testFilesOf(repo, run, unnamed);
  const guardedFiles = [...guarded].map((label) => inPackage(run.settings.package, testNamed(label).file ?? ""));

  const revisionOf = ({ landing }: Standing): number => landing.revisions[id] ?? 0;
  const revision = Math.max(...landed.map(revisionOf));
  const latest = landed.filter((one) => revisionOf(one) === revision);
  const names = some(landed.map(({ card }) => `${card.id} ("${oneLine(card.spec.title, 80)}")`));
  const note = [
    `${id} has been reworded since ${names} landed for it. Before, it said: ${edit.before}`,
    'Change that work to fit the new words. If it fits already, change nothing, and hand over with "already_satisfied".',
    amendable.length + files.length > 0 &&
      `These tests, and no others, may be brought in line with the new words: ${some([...amendable, ...files], 30)}.`,
  ];
  return {
    requirement: id,
    note: note.filter(Boolean).join("\n"),
    cards: landed.map(({ card }) => card),
    follows: latest.some(({ landing }) => landing.shows === "accepted") ? [] : latest.map(({ card }) => card.id),
    isRespelling: revision >= respelt_from,
    amendable,
    files,
    guards: (glob) => guardedFiles.some((file) => picomatch.isMatch(file, [glob, `${glob}/**`], { dot: true })),
  };
}

/** Those that assert what a card was for. */
function testsOf({ landing, witnesses }: Standing): string[] {
  const { added = [], changed = [] } = landing.evidence.tests ?? {};
  return [...witnesses, ...added, ...changed];
}

/** Where a card's tests have no names, their files stand for them. */
async function testFilesOf(repo: Repo, run: RunRecord, cards: readonly CardRecord[]): Promise<string[]> {
  if (run.head_commit === NO_COMMIT || cards.length === 0) return [];
  const project = { ...projectOf(run, {}), repo };
  const files = new Set<string>();
  for (const { commit, claim } of await commitsOfCards(repo, run, cards)) {
    const change = { ...claim, base: `${commit}^`, commit, earlierGates: [], waivers: [] };
    const { tests, inline } = await sidesOf({ repo, project }, change);
    for (const file of pathsOf([...tests, ...inline].filter(({ after }) => after))) files.add(file);
  }
  return [...files].map((file) => inPackage(project.package, file));
}

/**
 * The cards for `due` that take no planner: none for manual items and, with `--gates-only`, one for each item that has a
 * gate, its own or that of the card it had. Null if the planner is needed.
 */
export function cardsWithoutPlanner(
  { settings }: RunRecord,
  cards: readonly CardRecord[],
  due: readonly RequirementRecord[],
): CardSpec[] | null {
  const specs: CardSpec[] = [];
  for (const requirement of due.filter(({ manual }) => !manual)) {
    const former = formerCards(cards, requirement.id).findLast(
      (card) => card.spec.test_strategy && !rulesOfPurpose(card).isDroppable,
    );
    if (!settings.gates_only || !(requirement.verify || former)) return null;
    const last = specs.at(-1) ?? lastThatCanLand(cards);
    const spec = cardFor(cardIdAfter(cards, specs.length), requirement);
    spec.depends_on = last ? [last.id] : [];
    if (former) {
      spec.may_amend = former.spec.may_amend;
      spec.files = former.spec.files;
      if (isOutdated(former)) spec.depends_on = former.spec.depends_on;
    }
    if (former && !requirement.verify) {
      spec.test_strategy = former.spec.test_strategy;
      spec.kind = former.spec.kind;
    }
    specs.push(spec);
  }
  return specs;
}

/** Such cards go one after another, but new work should not wait behind a card that is blocked. */
function lastThatCanLand(cards: readonly CardRecord[]): CardRecord | undefined {
  const stuck = new Set(cards.flatMap(({ id, status }) => (status === "blocked" ? id : [])));
  // A set's iterator also visits what is added meanwhile.
  for (const id of stuck) for (const card of cards) if (card.spec.depends_on.includes(id)) stuck.add(card.id);
  return cards.findLast((card) => isLiveCard(card) && !stuck.has(card.id) && rulesOfPurpose(card).isInPlan);
}
