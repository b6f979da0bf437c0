// The proof outside a run: for a working tree, and for a finished run's commits.
import path from "node:path";
import { ForemanError } from "../../shared/errors.ts";
import type { Caller, Params } from "../../shared/methods.ts";
import type { RunSettings } from "../../shared/options.ts";
import { tipRef } from "../../shared/paths.ts";
import type { Audit, Grade, Reason, ReasonCode, Verification } from "../../shared/run.ts";
import { isActive } from "../../shared/run-view.ts";
import { discardsDone, inTempFolder } from "../host/files.ts";
import { openCheckout, workingTree } from "../host/git/checkout.ts";
import { Repo } from "../host/git/repo.ts";
import { exactPattern } from "../host/git/snapshot.ts";
import type { Host } from "../host/host.ts";
import { Halt } from "../host/interruption.ts";
import { redactor } from "../host/secrets.ts";
import { type Job, WorkLog } from "../host/work-log.ts";
import type { CardRecord, RunRecord } from "../ledger/records.ts";
import { branchOf } from "../ledger/views.ts";
import { Bench } from "../proof/bench.ts";
import { detectSweep } from "../proof/project/detect.ts";
import { filesAt } from "../proof/project/files.ts";
import type { Claim } from "../proof/sides.ts";
import { gateFailure, prove } from "../proof/square.ts";
import { sweep } from "../proof/sweep.ts";
import { vetGate, vetSweep } from "../proof/vet.ts";
import type { Project } from "../proof/workspaces.ts";
import { type CommitClaim, claimIn } from "./commit-message.ts";
import { refuseWithoutGit } from "./landing.ts";
import { projectOf, settingsFrom, sweepOf } from "./settings.ts";

function failed(...reasons: Reason[]): Verification {
  return { passed: false, proof: null, reasons, evidence: null };
}

function onBench<T>(
  host: Host,
  project: Project,
  signal: AbortSignal,
  work: (bench: Bench, job: Job) => Promise<T>,
): Promise<T> {
  return inTempFolder(host.home.scratch, async (folder) => {
    const bench = new Bench(host, project, folder);
    try {
      return await work(bench, { signal, log: new WorkLog(path.join(folder, "log"), redactor(project.env)) });
    } finally {
      await bench.close();
      await discardsDone();
    }
  });
}

/** Both rows of the square. What would halt a run is a reason here. */
async function verifyClaim(
  bench: Bench,
  claim: Claim,
  settings: RunSettings,
  overturned: ReasonCode[],
  job: Job,
): Promise<Verification> {
  const standing = (reasons: Reason[]): Reason[] => reasons.filter(({ code }) => !overturned.includes(code));
  try {
    const proof = await prove(bench, claim, job);
    if (standing(proof.reasons).length > 0) return failed(...standing(proof.reasons));
    const swept = await bench.alone(job, () =>
      sweep(bench, { ...claim, checks: settings.checks, gateRan: proof }, job),
    );
    if (standing(swept.reasons).length > 0) return failed(...standing(swept.reasons));
    const evidence = {
      witnesses: proof.witnesses,
      amended_tests: swept.amended_tests,
      flaky_tests: swept.flaky_tests,
      note: proof.note,
    };
    return { passed: true, proof: swept.reasons.length > 0 ? "checked" : proof.grade, reasons: [], evidence };
  } catch (error) {
    return failedBy(error);
  }
}

function failedBy(error: unknown): Verification {
  if (error instanceof Halt) return failed(error.reason);
  throw error;
}

export async function verifyTree(
  host: Host,
  request: Params<"tree/verify">,
  signal: AbortSignal,
): Promise<Verification> {
  const { caller, gate, kind, may_amend } = request;
  const repo = await openCheckout(caller.cwd, caller.env);
  const base = await repo.resolve(request.base);
  if (!base)
    throw new ForemanError("invalid_input", `"${request.base}" names no commit in ${repo.root}. Give one with --base.`);
  const settings = await settingsFrom(request.options, {}, repo.root);
  const commit = await repo.commit(
    await workingTree(repo, settings.copy.map(exactPattern)),
    base,
    "The working tree, for verification",
  );
  const command = settings.sweep ?? (await detectSweep(await filesAt(repo, base)));

  return onBench(host, projectOf(repo, caller.env, settings, null), signal, async (bench, job) => {
    if (command) await vetSweep(bench, base, command, job);
    // The change may install the very program that the gate names.
    const fault = await vetGate(bench, { base, toolsAt: commit, gate }, job);
    return fault
      ? failed(fault)
      : verifyClaim(
          bench,
          { base, commit, gate, kind, may_amend, sweeps: command ? [command] : [] },
          settings,
          [],
          job,
        );
  }).catch(failedBy);
}

/** Proves each commit of the branch again, by the claim in its message, and then runs every gate at the head. */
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
    (await repo.resolve(tipRef(run.id)));
  if (!head) throw new ForemanError("invalid_state", `${run.repo_path} no longer has ${branchOf(run.id)}.`);
  const log = await repo.git.fields([
    "log",
    "-z",
    "--reverse",
    "--first-parent",
    "--no-show-signature",
    "--format=%H %P%n%B",
    `${run.base_commit}..${head}`,
  ]);
  const command = sweepOf(run);

  return onBench(host, projectOf(repo, caller.env, run.settings, run.commands), signal, async (bench, job) => {
    const results = new Map<string, { claim: CommitClaim; result: Verification }>();
    const reasons: Reason[] = [];
    for (const entry of log) {
      const [commit = "", base = ""] = entry.split(/\s/, 2);
      const claim = claimIn(entry);
      if (!claim) {
        reasons.push({
          code: "fault",
          message: `${commit.slice(0, 7)} is on the branch, but is no card's commit and has no proof.`,
        });
        continue;
      }
      const gates = [...results.values()]
        .filter((earlier) => earlier.claim.proof !== "accepted")
        .map((earlier) => earlier.claim.gate);
      const sweeps = command ? [command] : [...new Set(gates)];
      const result =
        claim.proof === "accepted"
          ? ACCEPTED
          : await verifyClaim(bench, { ...claim, base, commit, sweeps }, run.settings, claim.overturned, job);
      results.set(claim.card, { claim, result: atLeast(claim.proof, result) });
    }
    for (const entry of results.values()) {
      if (!entry.result.passed || entry.claim.proof === "accepted") continue;
      const failure = gateFailure(
        await bench.run({ commit: head }, entry.claim.gate, job, { purpose: "closing check" }),
      );
      if (failure) entry.result = failed(failure);
    }
    const missing = failed({ code: "no_change", message: "The branch has no commit for this card." });
    const audited = cards
      .filter((card) => card.replaced_by.length === 0)
      .map(({ id }) => ({ id, ...(results.get(id)?.result ?? missing) }));
    return {
      passed: audited.length > 0 && audited.every((card) => card.passed) && reasons.length === 0,
      commit: head,
      cards: audited,
      reasons,
    };
  });
}

/** An accepted card claims nothing, so there is nothing to fail. */
const ACCEPTED: Verification = { passed: true, proof: "accepted", reasons: [], evidence: null };

function atLeast(claimed: Grade, result: Verification): Verification {
  if (!result.passed || claimed !== "proven" || result.proof === "proven") return result;
  return failed({
    code: "passes_without_change",
    message: "The commit says that it is proven, but no failure can be shown without it.",
  });
}
