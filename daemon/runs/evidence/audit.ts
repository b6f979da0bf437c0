import { isDeepStrictEqual } from "node:util";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import type { Audit, Grade, Reason, Verification } from "../../../shared/protocol/run.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { Repo } from "../../git/repo.ts";
import type { Host } from "../../host/host.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { checkFreshClone } from "../../proof/checks/fresh-clone.ts";
import { failed, failedBy, verifyClaim } from "../../proof/pipeline.ts";
import { withProofRunner } from "../../proof/verify.ts";
import { projectOf } from "../../workspaces/project/project.ts";
import { type LandedGate, nearestGates } from "../landing/nearest-gates.ts";
import { refuseWithoutGit } from "../landing/tip.ts";
import { type BranchCommit, type CommitClaim, commitsBetween } from "../landing/trailers.ts";
import { isLiveCard, requirementsToPlan } from "../state/card.ts";

/** Proves each commit of the branch again, by the claim in its message, and then checks the head from nothing. */
export async function auditRun(
  host: Host,
  run: RunRecord,
  cards: CardRecord[],
  caller: Caller,
  signal: AbortSignal,
): Promise<Audit> {
  refuseWithoutGit(run);
  if (isActive(run)) throw new ForemanError("invalid_state", `${run.id} is ${run.status}. Audit it when it has ended.`);
  const repo = new Repo(run.repo_path, caller.env);
  // The branch is what gets merged, so it is audited as it is now, unless Foreman had to leave it behind.
  const head =
    (!run.branch_note && (await repo.resolve(`refs/heads/${branchOf(run.id)}`))) ||
    (await repo.resolve(run.head_commit));
  if (!head) throw new ForemanError("invalid_state", `${run.repo_path} no longer has ${branchOf(run.id)}.`);
  const { entries, reasons } = await accountFor(repo, run, head);
  reasons.push(
    ...requirementsToPlan(run, cards).map(
      ({ id }): Reason => ({ code: "no_change", message: `${id} has no card yet.` }),
    ),
  );

  return withProofRunner(host, projectOf(run, caller.env), { signal, purpose: "audit" }, async (runner, job) => {
    const results = new Map<string, { claim: CommitClaim; result: Verification }>();
    const since = new Map<string, string>();
    // Their commits must hold where they stand, but their gates were for words that have changed since.
    const isRetired = (id: string): boolean => cards.some((card) => card.id === id && card.spec.covers.length === 0);
    const held = (): LandedGate[] =>
      [...results.values()].flatMap(({ claim: { card, gate, proof } }) =>
        proof === "accepted" || isRetired(card) ? [] : { card, gate, commit: since.get(gate) ?? head },
      );
    for (const { commit, parents, claim } of entries) {
      const { gate, kind, may_amend, overturned, waivers = overturned } = claim;
      const [base = ""] = parents;
      const dependsOn = cards.find(({ id }) => id === claim.card)?.spec.depends_on ?? [];
      const earlierGates = runner.project.sweep
        ? []
        : await nearestGates(repo, run.base_commit, held(), { base, commit, dependsOn });
      const order = { base, commit, gate, kind, may_amend, waivers, earlierGates };
      const result =
        claim.proof === "accepted" ? ACCEPTED : atLeast(claim.proof, await verifyClaim(runner, order, job));
      since.set(gate, commit);
      // A card that was tried again has several commits, and each must hold. A repair keeps its grade.
      const earlier = results.get(claim.card)?.result;
      results.set(claim.card, {
        claim,
        result:
          earlier && (!earlier.passed || (result.passed && kind === "keep" && claim.proof !== "accepted"))
            ? earlier
            : result,
      });
    }
    const gates = held().map(({ gate, commit }) => ({ gate, since: commit }));
    const fresh = await checkFreshClone(runner, { base: run.base_commit, commit: head, gates }, job).catch(
      (error: unknown) => ({
        gates: [],
        sweep: failedBy(error).reasons[0],
      }),
    );
    if (fresh.sweep) reasons.push(fresh.sweep);
    const resultOf = (id: string): Verification => {
      const { claim, result = MISSING } = results.get(id) ?? {};
      const failure =
        result.passed &&
        claim?.proof !== "accepted" &&
        !isRetired(id) &&
        fresh.gates.find(({ gate }) => gate === claim?.gate);
      return failure ? failed(failure.reason) : result;
    };
    const audited = cards
      .filter((card) => isLiveCard(card) || (isRetired(card.id) && card.commit))
      .map(({ id }) => ({ id, ...resultOf(id) }));
    const passed = audited.length > 0 && audited.every((card) => card.passed) && reasons.length === 0;
    return { passed, commit: head, cards: audited, reasons };
  });
}

/**
 * Anyone can copy or edit a message, so each commit must stand for a different one that this run landed, with the same
 * claim. An accepted one is not proven again, so it must be the very same. Any other commit is a reason to fail.
 */
async function accountFor(
  repo: Repo,
  run: RunRecord,
  head: string,
): Promise<{ entries: (BranchCommit & { claim: CommitClaim })[]; reasons: Reason[] }> {
  const landed = await commitsBetween(repo, run.base_commit, run.head_commit);
  const entries = [];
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
      entries.push({ ...entry, claim });
    } else faults.push(`${commit.slice(0, 7)} is on the branch, but is no card's commit and has no proof.`);
  }
  return { entries, reasons: faults.map((message) => ({ code: "fault", message })) };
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
