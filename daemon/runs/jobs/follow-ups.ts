// Planning for requirements that a person has added or reworded.

import type { CardSpec } from "../../../shared/protocol/plan.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { isOutdated } from "../../../shared/view/run-view.ts";
import type { Repo } from "../../git/repo.ts";
import { type CardRecord, NO_COMMIT, type RequirementRecord, type RunRecord } from "../../ledger/records.ts";
import { cardFor } from "../../planning/make.ts";
import { pathsOf, sidesOf } from "../../proof/sides.ts";
import { cardIdAfter } from "../../roles/planner.ts";
import { inPackage } from "../../workspaces/project/monorepo.ts";
import { projectOf } from "../../workspaces/project/project.ts";
import { commitsBetween } from "../landing/trailers.ts";
import type { FollowUp } from "../plan-edits.ts";
import { isLiveCard } from "../state/card.ts";

/** The cards that were planned for a requirement, and no longer stand for it. */
function formerCards(cards: readonly CardRecord[], id: string): CardRecord[] {
  const wasFor = (card: CardRecord): boolean =>
    Boolean(card.spec.covered_before?.includes(id)) || (isOutdated(card) && card.spec.covers.includes(id));
  return cards.filter((card) => wasFor(card) && !card.spec.replays);
}

export async function followUpsFor(
  repo: Repo,
  run: RunRecord,
  cards: readonly CardRecord[],
  due: readonly RequirementRecord[],
): Promise<FollowUp[]> {
  const followUps: FollowUp[] = [];
  for (const { id } of due) {
    const edit = run.orders.findLast(({ kind, about }) => kind === "edit" && about === id);
    const landed = formerCards(cards, id).filter(({ earned, commit }) => earned || commit);
    if (!edit || landed.length === 0) continue;
    const tests = await testsOf(repo, run, landed);
    const names = some(landed.map((card) => `${card.id} ("${oneLine(card.spec.title, 80)}")`));
    const note = [
      `${id} has been reworded since ${names} landed for it. Before, it said: ${edit.before}`,
      "Change that work to fit the new words, and do not do again what fits already.",
      tests.length > 0 && `Where its tests assert the old words, bring them in line: ${tests.join(", ")}.`,
    ];
    followUps.push({ requirement: id, note: note.filter(Boolean).join("\n"), tests });
  }
  return followUps;
}

async function testsOf(repo: Repo, run: RunRecord, cards: readonly CardRecord[]): Promise<string[]> {
  if (run.head_commit === NO_COMMIT) return [];
  const project = { ...projectOf(run, {}), repo };
  const files = new Set<string>();
  for (const { commit, claim } of await commitsBetween(repo, run.base_commit, run.head_commit)) {
    if (!claim || !cards.some(({ id }) => id === claim.card)) continue;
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
    const former = formerCards(cards, requirement.id).findLast(({ spec }) => spec.test_strategy && !spec.redoes);
    if (!settings.gates_only || !(requirement.verify || former)) return null;
    const last = specs.at(-1) ?? lastThatCanLand(cards);
    specs.push({
      ...cardFor(cardIdAfter(cards, specs.length), requirement),
      ...(former && !requirement.verify && { test_strategy: former.spec.test_strategy, kind: former.spec.kind }),
      ...(former && { may_amend: former.spec.may_amend, files: former.spec.files }),
      depends_on: former && isOutdated(former) ? former.spec.depends_on : last ? [last.id] : [],
    });
  }
  return specs;
}

/** Such cards go one after another, but new work should not wait behind a card that is blocked. */
function lastThatCanLand(cards: readonly CardRecord[]): CardRecord | undefined {
  const stuck = new Set(cards.flatMap(({ id, status }) => (status === "blocked" ? id : [])));
  // A set's iterator also visits what is added meanwhile.
  for (const id of stuck) for (const card of cards) if (card.spec.depends_on.includes(id)) stuck.add(card.id);
  return cards.findLast((card) => isLiveCard(card) && !stuck.has(card.id) && !card.spec.replays);
}
