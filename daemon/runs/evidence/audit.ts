import { isDeepStrictEqual } from "node:util";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Audit, Grade, Reason, Verification } from "../../../shared/protocol/run.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import type { Repo } from "../../git/repo.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { reasonOf, standing } from "../../proof/findings.ts";
import type { PipelineSteps } from "../../proof/pipeline.ts";
import { failed, failedBy, verifyWith } from "../../proof/pipeline.ts";
import type { Claim } from "../../proof/sides.ts";
import { sweepOf } from "../../workspaces/project.ts";
import type { Checker, CheckerFor } from "../commands/checker.ts";
import type { RunFacts } from "../facts.ts";
import { type LandedGate, nearestGates } from "../landing/nearest-gates.ts";
import { type BranchCommit, type CommitClaim, commitsBetween, unrecordedRulings } from "../landing/trailers.ts";
import { isLiveCard, requirementsToPlan } from "../state/card.ts";
import { failuresByCard } from "./entries.ts";
import { gateWalkthrough, heldCards, treeOrder } from "./held.ts";

type CardCommit = BranchCommit & { claim: CommitClaim };

/** Proves each commit of the branch again, by the claim in its message, and then gives the head the tree check. */
export async function auditRun(repo: Repo, facts: RunFacts, withChecker: CheckerFor): Promise<Audit> {
  const { run, cards, evidence } = facts;
  if (isActive(run)) throw new ForemanError("invalid_state", `${run.id} is ${run.status}. Audit it when it has ended.`);
  // The branch is what gets merged, so it is audited as it is now, unless Foreman had to leave it behind.
  const head = (!run.branch_note && (await repo.resolve(`refs/heads/${branchOf(run.id)}`))) || run.head_commit;
  const { commits, reasons } = await accountFor(repo, run, head);
  for (const { id } of requirementsToPlan(run, cards))
    reasons.push({ code: "no_change", message: `${id} has no card yet.` });

  return withChecker(run, async (checker) => {
    const results = await proveEach(repo, checker, facts, commits);
    const tree = await checker.checkTree(treeOrder(facts, { base: run.base_commit, commit: head }));
    const failures = failuresByCard(facts, tree).filter(({ excuse }) => excuse !== "accepted");
    reasons.push(...failures.flatMap(({ card, finding }) => (card === null ? reasonOf(finding) : [])));

    const resultOf = (id: string): Verification => {
      const landing = evidence.cards.get(id)?.landing;
      // Work that was merged before a rebase lies below the base, and only the tree check speaks of it.
      const merged = landing?.is_merged && { passed: true, proof: landing.shows, reasons: [], evidence: null };
      const result = results.get(id) ?? (merged || MISSING);
      const own = failures.flatMap(({ card, finding }) => (card === id ? finding : []));
      if (result.passed && own.length > 0) return failed(...own);
      return landing?.is_placeholder ? { ...result, proof: null } : result;
    };
    const audited = cards
      .filter((card) => isLiveCard(card) || (card.spec.covers.length === 0 && card.commit))
      .map(({ id }) => ({ id, ...resultOf(id) }));
    const passed = audited.length > 0 && audited.every((card) => card.passed) && reasons.length === 0;
    return { passed, commit: head, cards: audited, reasons };
  });
}

/** By card. One that was repaired has several commits: each must hold, and the repair keeps the first one's grade. */
async function proveEach(
  repo: Repo,
  checker: Checker,
  facts: RunFacts,
  commits: readonly CardCommit[],
): Promise<Map<string, Verification>> {
  const { run, cards } = facts;
  const results = new Map<string, Verification>();
  const held = new Set(heldCards(facts).map(({ card }) => card.id));
  const landed = new Map<string, LandedGate>();
  for (const { commit, parents, claim } of commits) {
    const { card, gate, kind, may_amend, waivers = [] } = claim;
    const [base = ""] = parents;
    const dependsOn = cards.find(({ id }) => id === card)?.spec.depends_on ?? [];
    const earlierGates = sweepOf(run)
      ? []
      : await nearestGates(repo, run.base_commit, [...landed.values()], { base, commit, dependsOn });
    const walkthrough = gateWalkthrough(facts.evidence, card, commit);
    const order = { base, commit, gate, kind, may_amend, waivers, earlierGates, walkthrough };
    const result =
      claim.proof === "accepted"
        ? ACCEPTED
        : atLeast(claim.proof, await verifyCommit(checker, order, claim, batchOf(commit, commits, facts)));
    if (held.has(card)) landed.set(card, { card, gate, commit });
    const earlier = results.get(card);
    const isRepair = result.passed && kind === "keep" && claim.proof !== "accepted";
    if (!earlier || (earlier.passed && !isRepair)) results.set(card, result);
  }
  return results;
}

/** The commits that landed together with this one, after one sweep. */
function batchOf(commit: string, commits: readonly CardCommit[], { evidence }: RunFacts): CardCommit[] {
  const tips = new Set(evidence.entries.flatMap((entry) => (entry.kind === "check" ? entry.commit : [])));
  const index = commits.findIndex((one) => one.commit === commit);
  const start = commits.findLastIndex((one, at) => at < index && tips.has(one.commit)) + 1;
  const end = commits.findIndex((one, at) => at >= index && tips.has(one.commit));
  return commits.slice(start, end + 1);
}

/** A card may have mended what an earlier one of its batch broke. The branch never stood between them. */
async function verifyCommit(
  checker: Checker,
  order: Claim,
  claim: CommitClaim,
  batch: readonly CardCommit[],
): Promise<Verification> {
  const verify = (steps: PipelineSteps): Promise<Verification> =>
    verifyWith(steps, order, unrecordedRulings(claim)).catch(failedBy);
  const alone = await verify(checker);
  const [first, last] = [batch[0], batch.at(-1)];
  const isOfSweep = alone.reasons.some(({ code }) => code === "regression" || code === "sweep_failing");
  if (!isOfSweep || !first || !last || first === last) return alone;

  const others = batch
    .filter(({ commit }) => commit !== order.commit)
    .map(({ commit, parents: [base = ""], claim: { gate, kind, may_amend, waivers = [] } }) => ({
      claim: { base, commit, gate, kind, may_amend, waivers, earlierGates: order.earlierGates },
      passed: [],
    }));
  const whole = { base: first.parents[0] ?? "", commit: last.commit };
  const sweep: PipelineSteps["sweep"] = async (own) => {
    const swept = await checker.sweep({ ...own, ...whole, members: [...own.members, ...others] });
    const waivers = others.flatMap((other) => other.claim.waivers);
    return { ...swept, findings: standing(swept.findings, waivers) };
  };
  return verify({ prove: checker.prove, sweep });
}

/**
 * Anyone can copy or edit a message, so each commit must stand for a different one that this run landed, with the same
 * claim. An accepted one is not proven again, so it must be the very same. Any other commit is a reason to fail.
 */
async function accountFor(
  repo: Repo,
  run: RunRecord,
  head: string,
): Promise<{ commits: CardCommit[]; reasons: Reason[] }> {
  const landed = await commitsBetween(repo, run.base_commit, run.head_commit);
  const commits: CardCommit[] = [];
  const faults = (await repo.isAncestor(run.base_commit, head))
    ? []
    : ["The branch no longer starts from the run's base."];
  for (const entry of await commitsBetween(repo, run.base_commit, head)) {
    const { commit, parents, claim } = entry;
    const original = landed.find(
      (own) => isDeepStrictEqual(own.claim, claim) && (claim?.proof !== "accepted" || own.commit === commit),
    );
    if (claim && original && parents.length === 1) {
      landed.splice(landed.indexOf(original), 1);
      commits.push({ ...entry, claim });
    } else faults.push(`${commit.slice(0, 7)} is on the branch, but is no card's commit and has no proof.`);
  }
  return { commits, reasons: faults.map((message) => ({ code: "fault", message })) };
}

const MISSING = failed({ code: "no_change", message: "The branch has no commit for this card." });

/** An accepted card claims nothing, so there is nothing to fail. */
const ACCEPTED: Verification = { passed: true, proof: "accepted", reasons: [], evidence: null };

function atLeast(claimed: Grade, result: Verification): Verification {
  // A commit does not say who wrote its gate, so an audit never raises a grade.
  if (result.proof === "proven") return { ...result, proof: claimed };
  if (!result.passed || claimed !== "proven") return result;
  return failed({
    code: "passes_without_change",
    message: "The commit says that it is proven, but no failure can be shown without it.",
  });
}
