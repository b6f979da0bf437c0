// What a pull request still waits for, and its merge where the user has asked for that.

import { some } from "../../../shared/util/text.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { localChecker } from "../commands/checker.ts";
import { checkMerge } from "../landing/merge-commit.ts";
import { fetchBase } from "./branch.ts";
import { isRed } from "./checks.ts";
import { GitHubError } from "./github.ts";
import { aPerson, type Followed, type Look, THE_CHECKS, type Waiting } from "./look.ts";
import type { Check, Snapshot } from "./snapshot.ts";

/** Null if nothing stands in the way. The pull request's head is the run's tip. */
export async function obstacleToMerge(look: Look, facts: Followed): Promise<Waiting | null> {
  const { snapshot } = look;
  const { checks, reviewDecision, mergeStateStatus } = snapshot;
  const named = (is: (check: Check) => boolean): string =>
    some(
      checks.filter(is).map(({ name }) => name),
      3,
    );
  const objectors = await objectorsOf(look);
  const unmet = unmetRequests(snapshot, facts);
  const isHeld = ({ state }: Check): boolean => state === "held";
  const isAllowed = ["CLEAN", "HAS_HOOKS", "BEHIND"].includes(mergeStateStatus);
  const obstacles = [
    facts.run.status !== "complete" && { what: "you, as the run is not complete" },
    snapshot.mergeable === "CONFLICTING" && aPerson(`to settle the conflict with ${snapshot.base.name}`),
    checks.some((check) => check.state === "pending" || check.hasRunningSiblings) && THE_CHECKS,
    checks.some(isRed) && aPerson(`to look at ${named(isRed)}`),
    checks.some(isHeld) && aPerson(`to allow ${named(isHeld)}`),
    snapshot.isDraft && { what: "someone to mark the draft as ready" },
    objectors.length > 0 && { what: `a new review from ${some(objectors)}` },
    unmet.length > 0 && { what: `${some(unmet)} to approve, or to resolve what was not done` },
    reviewDecision !== null && reviewDecision !== "APPROVED" && { what: "the required reviews" },
    // They may not have started.
    checks.length === 0 && { what: "a check, as none has run" },
    facts.pull.merge && !isAllowed && { what: "GitHub to allow the merge" },
  ];
  return obstacles.find((one) => one !== false) ?? null;
}

/** GitHub gives no decision where it requires no review, and a request for changes counts there too. */
async function objectorsOf({ snapshot, conversation }: Look): Promise<string[]> {
  const opinions = snapshot.comments.filter(({ review }) => review === "APPROVED" || review === "CHANGES_REQUESTED");
  const objectors: string[] = [];
  for (const latest of new Map(opinions.map((one) => [one.author, one])).values())
    if (latest.review === "CHANGES_REQUESTED" && (await conversation.counts(latest))) objectors.push(latest.author);
  return objectors;
}

/** Those who asked for something that was not done, and have not let it go since. */
function unmetRequests({ comments }: Snapshot, { pull }: Followed): string[] {
  const unmet = comments.filter((comment, index) => {
    const { outcome } = pull.events.find(({ id }) => id === comment.id) ?? {};
    const hasApproved = comments
      .slice(index)
      .some(({ author, review }) => author === comment.author && review === "APPROVED");
    return (outcome === "declined" || outcome === "failed") && !comment.isSettled && !hasApproved;
  });
  return [...new Set(unmet.map(({ author }) => author))];
}

/**
 * Whether the tree that the merge would give passes the tree check. CI may have run long before the base last moved.
 * Where it passes, that is recorded, and so not repeated.
 */
export async function holdsOnBase(look: Look, facts: Followed): Promise<boolean> {
  const { host, ledger, repo, env, signal, snapshot } = look;
  const { run, evidence } = facts;
  const head = await fetchBase(look, facts);
  if (await repo.isAncestor(head, run.head_commit)) return true;
  const { tree, conflicts } = await repo.merge(head, run.head_commit);
  if (conflicts.length > 0) return false;
  const last = evidence.entries.findLast((entry) => entry.kind === "merge" && entry.tip === run.head_commit);
  const earlier = last?.kind === "merge" && (await repo.resolve(last.commit));
  const isKnown = earlier && (await repo.treeOf(earlier)) === tree;
  const made = {
    commit: await repo.commit(tree, [head, run.head_commit], `A merge into ${snapshot.base.name}`),
    mergedBefore: new Set<string>(),
  };
  const withChecker = localChecker(host, { cwd: run.repo_path, env }, signal);
  const check = isKnown ? last : await withChecker(run, (checker) => checkMerge(checker, facts, head, made));
  if (!isKnown) await ledger.transact((tx) => tx.evidence.append(run.id, [check]));
  return standingFailures(check).length === 0;
}

/** Gives GitHub's reason if it refuses. It merges only the commit that is named, so a later push cannot slip in. */
export async function mergePullRequest({ github, snapshot }: Look, number: number): Promise<string | null> {
  let refusal = "The repository allows no way to merge.";
  // A branch's rules may forbid a method that the repository allows.
  for (const merge_method of snapshot.mergeMethods) {
    try {
      await github.rest("PUT", `pulls/${number}/merge`, { sha: snapshot.head, merge_method });
      return null;
    } catch (error) {
      if (!(error instanceof GitHubError) || !error.isRefusal) throw error;
      refusal = error.message;
      if (error.status !== 405) break;
    }
  }
  return refusal;
}
