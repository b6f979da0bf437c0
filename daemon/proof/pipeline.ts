// The one order of the checks, for runs, `verify`, `audit` and the guard: `prove` a change on its own base, then `sweep` it.

import type { Evidence, Reason, Verification } from "../../shared/protocol/run.ts";
import { some } from "../../shared/util/text.ts";
import { Halt } from "../host/interruption.ts";
import type { Job } from "../host/work-log.ts";
import type { Finding, Proof } from "../ledger/records.ts";
import { checkCanary } from "./checks/canary.ts";
import { failingGates, runGate } from "./checks/gate.ts";
import { checkLockFiles } from "./checks/lock-files.ts";
import { checkOldChecks } from "./checks/old-checks.ts";
import { checkOldTests } from "./checks/old-tests.ts";
import type { Batch, Sweep } from "./checks/sweep.ts";
import { checkCommands, checkSweep } from "./checks/sweep.ts";
import { checkTricks } from "./checks/tricks.ts";
import { checkUnfit } from "./checks/unfit.ts";
import { findWitnesses } from "./checks/witnesses.ts";
import { type ChangedFile, changedFiles } from "./code/changed-code.ts";
import { labelOf, passedTests } from "./command-result.ts";
import { checkDepth } from "./depth.ts";
import { findingAbout, isAppealable, reasonOf, standing } from "./findings.ts";
import { runsTests } from "./gate.ts";
import type { ProofRunner } from "./proof-runner.ts";
import type { TestResult } from "./runners/report.ts";
import type { CheckInput, Claim, Sides } from "./sides.ts";
import { amendedTests, pathsOf, sidesOf } from "./sides.ts";
import { failedSteps } from "./steps.ts";
import type { TestSummary } from "./test-changes.ts";

export interface ProveOrder extends Claim {
  /** Whether a finding may go to an arbiter, who must then be shown every other finding too. */
  mayAppeal: boolean;
  isRepair?: boolean;
}

/** Every check that belongs to the change alone. It sweeps only to put a finding beyond doubt. */
export async function prove(runner: ProofRunner, order: ProveOrder, job: Job): Promise<Proof> {
  const claim = { ...order, package: runner.project.package };
  const sides = await sidesOf(runner, claim);
  const amended_tests = pathsOf(amendedTests(sides));
  const blank: Proof = { findings: [], grade: "checked", witnesses: [], passed: [], amended_tests, note: "" };
  const code = await changedFiles(runner.repo, sides.source);
  const unfit = [...(await checkUnfit(runner, claim, sides.all, job)), ...(await tricksIn(runner, sides, code))];
  if (!claim.mayAppeal) {
    // These need no command. An arbiter hears of a lock file later, with the sweep's findings.
    const plain = [...unfit, ...(await checkLockFiles(runner.repo, claim, claim.commit))];
    if (standing(plain, claim.waivers).length > 0) return { ...blank, findings: plain };
  }
  const gate = await runGate(runner, claim, sides, job);
  if ("message" in gate) return { ...blank, findings: [...unfit, gate] };
  const input = { runner, claim, sides, gate, job };
  const rigged = await checkCanary(input);
  if (rigged) return { ...blank, findings: [rigged] };

  const passed = passedTests(gate).map(labelOf);
  const caveats = { by_exit_code: gate.report === null, excused_steps: failedSteps(gate).map(({ name }) => name) };
  const proof = { ...blank, passed, ...caveats, ...(await checkNewTests(input, code)) };
  proof.findings = [...unfit, ...proof.findings];
  const stands = (findings: Finding[]): boolean => standing(findings, claim.waivers).length > 0;
  // A function may be untested because its test was removed or switched off, and that is then the thing to say.
  if (stands(proof.findings.filter(({ code }) => code !== "untested_change")) && !claim.mayAppeal) return proof;
  const findings = [...(await checkOldTests(input)), ...proof.findings];
  if (!stands(findings)) return { ...proof, findings };

  // A finding can be appealed only if the sweep passes, and an old test that fails as it is now was not amended.
  const swept = (await sweep(runner, batchOfOne(claim, proof), job)).findings;
  return { ...proof, findings: [...swept, ...(swept.every(isAppealable) ? findings : proof.findings)] };
}

async function tricksIn({ repo }: ProofRunner, sides: Sides, code: readonly ChangedFile[]): Promise<Finding[]> {
  const trick = code.length > 0 && checkTricks(code, await changedFiles(repo, sides.tests));
  return trick ? [await findingAbout(repo, trick, [], [...sides.source, ...sides.tests])] : [];
}

/** The new tests must fail without the change, and when it is wrong. */
async function checkNewTests(input: CheckInput, code: readonly ChangedFile[]): Promise<Partial<Proof>> {
  const { runner, claim, sides, gate } = input;
  if (claim.kind === "keep")
    return {
      note: `A keep card${sides.all.length > 0 ? ", whose gate need not fail first" : " that changed no file"}.`,
    };
  const findingFor = (reason: Reason, tests: TestResult[]): Promise<Finding> => {
    const about = gate.report ? tests.map(labelOf) : [claim.gate];
    // What is said of the source is excused only for that source.
    const source = reason.code === "weak_tests" || reason.code === "untested_change" ? sides.source : sides.inline;
    return findingAbout(runner.repo, reason, about, [...sides.tests, ...source]);
  };
  const showing = await findWitnesses(input);
  if (showing.kind === "inline")
    return { note: `Its tests live inside ${some(pathsOf(sides.inline))}, and cannot be run without the change.` };
  if (showing.kind === "none") return { findings: [await findingFor(showing.reason, passedTests(gate))] };
  const { witnesses } = showing;
  // A wrong function keeps its type, so a test of types would notice no mutant.
  if (showing.isOfTypes) return { grade: "proven", witnesses: witnesses.map(labelOf) };
  const { reasons, doubt = "", depth } = await checkDepth(input, code, showing);
  const findings = await Promise.all(reasons.map((reason) => findingFor(reason, witnesses)));
  const grade = findings.length === 0 && !doubt ? "proven" : "checked";
  return { findings, grade, note: doubt, witnesses: witnesses.map(labelOf), depth };
}

export function batchOfOne(claim: Claim, { passed = [], witnesses }: Partial<Proof> = {}): Batch {
  const { base, commit, earlierGates } = claim;
  return { base, commit, earlierGates, members: [{ claim, passed, witnesses }] };
}

/** Cheapest first: the gates that have not seen the merged tree, the project's checks, one sweep, and the checks as they were. */
export async function sweep(runner: ProofRunner, order: Batch, job: Job): Promise<Sweep> {
  const members = order.members.map((one) => ({ ...one, claim: { ...one.claim, package: runner.project.package } }));
  const [batch, { commit }] = [{ ...order, members }, order];
  const gates = members.filter(({ claim }) => claim.commit !== commit).map(({ claim }) => claim.gate);
  const failing = await failingGates(gates, (gate) => runner.runGate(commit, gate, job, "gate on the merge"));
  if (failing.length > 0) return { findings: failing.map(({ reason }) => reason), flaky_tests: [] };
  const { checks, extraSweep } = runner.project;
  const failedCheck =
    (await checkCommands(runner, batch.unsweptGates ?? [], batch, job, "An earlier card's gate")) ??
    (await checkCommands(runner, checks, batch, job));
  if (failedCheck) return { findings: [failedCheck], flaky_tests: [] };
  const swept = await checkSweep(runner, batch, job);
  if (!swept.findings.every(isAppealable)) return swept;
  const broken = await checkCommands(runner, extraSweep ? [extraSweep] : [], batch, job);
  if (broken) return { ...swept, findings: [broken, ...swept.findings] };
  for (const { claim } of members) {
    swept.findings.push(...(await checkLockFiles(runner.repo, claim, commit)));
    swept.findings.push(...(await checkOldChecks(runner, claim, commit, job)));
  }
  return swept;
}

/** A model may choose any gate, so one of its choosing proves something only where a test is what fails. */
export function ofModelGate(proof: Proof, gate: string): Proof {
  const isTested = proof.witnesses.length > 0 || (proof.passed.length === 0 && runsTests(gate));
  if (proof.grade !== "proven" || isTested) return proof;
  return { ...proof, grade: "checked", note: "A model wrote the gate, and no test in it fails without the change." };
}

/** The grade and the evidence of a change that has no finding but `waived` ones. */
export function conclusionOf(
  { grade, witnesses, amended_tests, note, by_exit_code, excused_steps = [], depth, examination }: Proof,
  waived: readonly Finding[],
  { flaky_tests, tests: summary }: { flaky_tests: string[]; tests?: TestSummary },
): { proof: Proof["grade"]; evidence: Evidence } {
  const { amended = amended_tests, ...tests } = summary ?? { added: [], changed: [], removed: [] };
  const overturned =
    waived.length > 0 && `The arbiter overturned ${some([...new Set(waived.map(({ code }) => code))])}.`;
  const notes = [
    overturned || note,
    by_exit_code && "Only the gate's exit code counted: it gives no results per test.",
    excused_steps.length > 0 && `Not counted, as it failed before too: ${some(excused_steps)}.`,
  ];
  return {
    proof: overturned ? "checked" : grade,
    evidence: {
      witnesses,
      amended_tests: amended,
      ...(summary && { tests }),
      flaky_tests,
      note: notes.filter(Boolean).join(" "),
      ...(by_exit_code && { by_exit_code }),
      ...(depth && { depth }),
      ...(examination && { examination }),
    },
  };
}

/** The whole pipeline on one change, with nobody to appeal to. What would halt a run is a reason here. */
export function verifyClaim(runner: ProofRunner, claim: Claim, job: Job): Promise<Verification> {
  return verifyWith(
    { prove: (order) => prove(runner, order, job), sweep: (batch) => sweep(runner, batch, job) },
    claim,
  ).catch(failedBy);
}

/** The same, wherever the two steps are run. */
export async function verifyWith(
  steps: { prove(order: ProveOrder): Promise<Proof>; sweep(batch: Batch): Promise<Sweep> },
  claim: Claim,
): Promise<Verification> {
  const proof = await steps.prove({ ...claim, mayAppeal: false });
  const early = standing(proof.findings, claim.waivers);
  if (early.length > 0) return failed(...early);
  const { findings, flaky_tests, tests } = await steps.sweep(batchOfOne(claim, proof));
  const late = standing(findings, claim.waivers);
  if (late.length > 0) return failed(...late);
  return {
    passed: true,
    reasons: [],
    ...conclusionOf(proof, [...findings, ...proof.findings], { flaky_tests, tests: tests?.[0] }),
  };
}

export function failed(...findings: Finding[]): Verification {
  return { passed: false, proof: null, reasons: findings.map(reasonOf), evidence: null };
}

export function failedBy(error: unknown): Verification {
  if (error instanceof Halt) return failed(error.reason);
  throw error;
}
