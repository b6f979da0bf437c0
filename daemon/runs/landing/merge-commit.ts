// The commit that brings a run's work, all of it and nothing else, into another branch, and what holds there.

import type { Reason } from "../../../shared/protocol/run.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import type { Repo } from "../../git/repo.ts";
import type { MergeCheck } from "../../ledger/evidence-records.ts";
import { evidenceAt, grade } from "../../ledger/grade.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import type { Checker } from "../commands/checker.ts";
import { checkAfterLanding, failuresByCard } from "../evidence/entries.ts";
import { type HeldCard, treeOrder } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";
import { isLiveCard } from "../state/card.ts";
import { unmergedWork, workOfRun } from "./run-work.ts";
import { type BranchCommit, commitsBetween } from "./trailers.ts";

export interface MergeTarget {
  into: string;
  head: string;
}

export interface MergeCommit {
  /** The target's own head, if there is nothing to merge. */
  commit: string;
  /** The cards whose work the target had already. */
  mergedBefore: ReadonlySet<string>;
}

/** Where Git's own merge would bring in more, such as a base that the user has taken back, each commit is carried over. */
export async function mergeCommit(repo: Repo, run: RunRecord, target: MergeTarget): Promise<MergeCommit | Reason> {
  const work = await workOfRun(repo, run);
  const { commits, wouldBringMore } = await unmergedWork(repo, run, work, target.head);
  const start = wouldBringMore ? target.head : await joined(repo, run, target, work.tip);
  if (typeof start !== "string") return start;
  let commit = start;
  for (const one of wouldBringMore ? commits : commits.filter((unmerged) => work.beside.includes(unmerged))) {
    const { tree, conflicts } = await repo.pick(commit, one.commit);
    if (conflicts.length > 0) return conflictIn(target, conflicts);
    commit = await repo.recommit(tree, commit, one.commit, { sign: run.settings.sign });
  }
  const cardsOf = (some: readonly BranchCommit[]): string[] => some.flatMap(({ claim }) => claim?.card ?? []);
  const arriving = new Set(cardsOf(commits));
  const onBranch = cardsOf(await commitsBetween(repo, run.base_commit, work.tip));
  return { commit, mergedBefore: new Set(onBranch.filter((id) => !arriving.has(id))) };
}

async function joined(repo: Repo, run: RunRecord, target: MergeTarget, tip: string): Promise<string | Reason> {
  const { head } = target;
  if (await repo.isAncestor(tip, head)) return head;
  if (await repo.isAncestor(head, tip)) return tip;
  const { tree, conflicts } = await repo.merge(head, tip);
  if (conflicts.length > 0) return conflictIn(target, conflicts);
  const message = `Merge branch '${branchOf(run.id)}'\n\n${oneLine(run.title)}`;
  const signoff = run.settings.signoff ? `\n\nSigned-off-by: ${await repo.committer()}` : "";
  return repo.commit(tree, [head, tip], message + signoff, { sign: run.settings.sign });
}

function conflictIn({ into }: MergeTarget, files: readonly string[]): Reason {
  return { code: "conflict", message: `It conflicts with ${into} in ${some(files)}.` };
}

/** Two branches that each pass can fail together. `base` is the target's head. */
export async function checkMerge(
  checker: Pick<Checker, "checkTree">,
  facts: RunFacts,
  base: string,
  { commit, mergedBefore }: MergeCommit,
): Promise<MergeCheck> {
  const isInBase = ({ landing }: HeldCard): boolean => landing.is_merged || mergedBefore.has(landing.card);
  const result = await checker.checkTree(treeOrder(facts, { base, commit, isInBase }));
  return { kind: "merge", commit, tip: facts.run.head_commit, failures: failuresByCard(facts, result) };
}

/** Of the requirements that have a grade at the run's tip: those that have it on the merged tree too, and the others. */
export async function doneAfterMerge(
  repo: Repo,
  { run, cards, evidence }: RunFacts,
  { commit, failures }: MergeCheck,
): Promise<{ done: string[]; undone: string[] }> {
  const check = checkAfterLanding(evidence, commit, [], { failures, witnesses: {} });
  const there = evidenceAt([...evidence.entries, check], commit);
  const outcome = { done: [] as string[], undone: [] as string[] };
  for (const requirement of run.checklist.requirements) {
    const own = cards.filter((card) => isLiveCard(card) && card.spec.covers.includes(requirement.id));
    const before = grade(requirement, own, evidence);
    if (!before) continue;
    let holds = grade(requirement, own, there) !== null;
    // No test would fail without work that has a weaker grade, so Git must say whether it is still there.
    for (const { commit: landed } of before === "proven" ? [] : own)
      if (landed && (await repo.lacksChange(commit, landed)) && !(await repo.lacksChange(run.head_commit, landed)))
        holds = false;
    outcome[holds ? "done" : "undone"].push(requirement.id);
  }
  return outcome;
}
