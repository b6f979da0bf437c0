// The one order of the checks, for runs, `verify`, `audit` and the guard: `prove` a change on its own base, then `sweep` it.

import type { Evidence, Reason, ReasonCode, Verification } from "../../shared/protocol/run.ts";
import { some } from "../../shared/util/text.ts";
import { WALKTHROUGH_GATE } from "../app/find.ts";
import type { TestResult } from "../ecosystems/common/report.ts";
import { Halt } from "../host/interruption.ts";
import type { Job } from "../host/work-log.ts";
import type { Finding, Proof } from "../ledger/records.ts";
import { batchOfOne, sweep } from "./batch.ts";
import { beforeWalkthrough, checkApp, withGivenWalkthrough } from "./checks/app.ts";
import { checkImports, checkSyntax } from "./checks/broken-source.ts";
import { checkCanary } from "./checks/canary.ts";
import { type GateRun, runGate } from "./checks/gate.ts";
import { checkLockFiles } from "./checks/lock-files.ts";
import { checkOldTests } from "./checks/old-tests.ts";
import { checkSilencing } from "./checks/silencing.ts";
import type { Batch, Sweep } from "./checks/sweep.ts";
import { checkTricks } from "./checks/tricks.ts";
import { checkUnfit } from "./checks/unfit.ts";
import { findWitnesses } from "./checks/witnesses.ts";
import { type ChangedFile, changedFiles } from "./code/changed-code.ts";
import { labelOf, passedTests, testsOf } from "./command-result.ts";
import { checkDepth } from "./depth.ts";
import { findingAbout, isAppealable, reasonOf, standing } from "./findings.ts";
import { gateForTests } from "./gate-from-tests.ts";
import type { ProofRunner } from "./proof-runner.ts";
import type { CheckInput, Claim, Sides } from "./sides.ts";
import { amendedTests, pathsOf, sidesOf } from "./sides.ts";
import { failedSteps } from "./steps.ts";
import type { TestSummary } from "./test-changes.ts";

export interface ProveOrder extends Claim {
  /** Whether a finding may go to an arbiter, who must then be shown every other finding too. */
  mayAppeal: boolean;
  fromNothing?: boolean;
  /** The examiner may bring a walkthrough afterwards. */
  willBeWalked?: boolean;
  /** A person is to accept the work as it is, so the checks go on after a failure, and the caller sweeps. */
  isForAcceptance?: boolean;
}

/** The same work on the same terms is proven once in a run, so the executor's last check may stand for its proof. */
export async function proveOnce(runner: ProofRunner, order: ProveOrder, job: Job): Promise<Proof> {
  const { base, gate, kind, may_amend, amendable = [], waivers, earlierGates, walkthrough } = order;
  const terms = [gate, kind, may_amend, amendable, waivers, earlierGates, walkthrough];
  const key = JSON.stringify([base, await runner.repo.treeOf(order.commit), ...terms]);
  const known = runner.passes.proofs.get(key);
  if (known) {
    job.log.heading("the proof has passed on these very files, and is not repeated");
    return known;
  }
  const proof = await prove(runner, order, job);
  if (proof.findings.length === 0) runner.passes.proofs.set(key, proof);
  return proof;
}

/** Every check that belongs to the change alone. It sweeps only to put a finding beyond doubt. */
export async function prove(runner: ProofRunner, order: ProveOrder, job: Job): Promise<Proof> {
  const given = { ...order, package: runner.project.package };
  const sides = await sidesOf(runner, given);
  const amended_tests = pathsOf(amendedTests(sides));
  const blank: Proof = { findings: [], grade: "checked", witnesses: [], passed: [], amended_tests, note: "" };
  const code = await changedFiles(runner.repo, sides.source);
  const silencing = await checkSilencing(runner.repo, given, sides);
  const unfit = [
    ...(await checkUnfit(runner, given, sides.all, job)),
    ...(await tricksIn(runner, sides, code)),
    ...silencing.findings,
  ];
  if (!given.mayAppeal) {
    // These need no command. An arbiter hears of a lock file later, with the sweep's findings.
    const plain = [...unfit, ...(await checkLockFiles(runner.repo, given, given.commit))];
    if (standing(plain, given.waivers).length > 0) return { ...blank, findings: plain };
  }
  const { claim, result: gate, failure } = await runWholeGate(runner, given, sides, job);
  if (!gate) return { ...blank, findings: [...unfit, failure] };
  const input = { runner, claim, sides, gate, job };
  const fatal = failure ?? (await checkCanary(input));
  if (fatal) {
    const amended = claim.isForAcceptance ? await checkOldTests(input) : [];
    return { ...blank, findings: [...unfit, fatal, ...amended] };
  }

  const passed = passedTests(gate).map(labelOf);
  let proof: Proof = {
    ...blank,
    claim: { kind: claim.kind, gate: claim.gate },
    passed,
    by_exit_code: gate.report === null,
    excused_steps: failedSteps(gate).map(({ name }) => name),
    silenced: silencing.lines,
    ...(await (claim.gate === WALKTHROUGH_GATE ? beforeWalkthrough(runner, claim, sides) : checkNewTests(input, code))),
  };
  const broken = [...(await checkSyntax(runner, claim, sides, job)), ...(await checkImports(runner, claim))];
  proof.findings = [...unfit, ...broken, ...proof.findings];
  const stands = (findings: Finding[]): boolean => standing(findings, claim.waivers).length > 0;
  // A function may be untested because its test was removed or switched off, and that is then the thing to say.
  // The app, in turn, shows what broken source does to it.
  const isSettled = ({ code }: Finding): boolean => code !== "untested_change" && code !== "source_broken";
  if (stands(proof.findings.filter(isSettled)) && !claim.mayAppeal) return proof;
  const { findings: ofApp, first_page } = await checkApp(runner, claim, sides, job);
  proof = { ...proof, first_page, findings: [...ofApp, ...proof.findings] };
  if (!ofApp.every(isAppealable) && !claim.isForAcceptance) return proof;
  proof = await withGivenWalkthrough(runner, claim, proof, job);
  const findings = [...(await checkOldTests(input)), ...proof.findings];
  if (!stands(findings) || claim.isForAcceptance) return { ...proof, findings };

  // A finding can be appealed only if the sweep passes, and an old test that fails as it is now was not amended.
  const swept = (await sweep(runner, batchOfOne(claim, proof), job)).findings;
  return { ...proof, findings: [...swept, ...(swept.every(isAppealable) ? findings : proof.findings)] };
}

/** A rework has the gate of the work that it changes. The test files that it writes beside those join that gate. */
async function runWholeGate(
  runner: ProofRunner,
  claim: ProveOrder,
  sides: Sides,
  job: Job,
): Promise<GateRun & { claim: ProveOrder }> {
  const run = await runGate(runner, claim, sides, job);
  if (claim.kind !== "rework" || claim.gate === WALKTHROUGH_GATE || run.failure || !run.result)
    return { ...run, claim };
  const ran = new Set(testsOf(run.result).map(({ file }) => file));
  const others = pathsOf(sides.tests).filter((file) => !ran.has(file) && !claim.gate.includes(file));
  const { gate: added } = await gateForTests(runner.project, claim.commit, others);
  if (!added || added === claim.gate) return { ...run, claim };
  const whole = { ...claim, gate: `(${claim.gate}) && ${added}` };
  return { ...(await runGate(runner, whole, sides, job)), claim: whole };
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
  const found = await findWitnesses(input, code);
  if (found.kind === "inline")
    return { note: `Its tests live inside ${some(pathsOf(sides.inline))}, and cannot be run without the change.` };
  if (found.kind === "none" && claim.kind === "change")
    return { findings: [await findingFor(found.reason, passedTests(gate))] };
  // A wrong function keeps its type, so a test of types would notice no mutant.
  if (found.kind === "shown" && found.isOfTypes) return { grade: "proven", witnesses: found.witnesses.map(labelOf) };

  // In a rework with no new behaviour, the tests that were there must notice the new code being wrong.
  const showing = found.kind === "shown" ? found : { witnesses: passedTests(gate), without: gate };
  const { reasons, doubt = "", depth } = await checkDepth(input, code, showing);
  const findings = await Promise.all(reasons.map((reason) => findingFor(reason, showing.witnesses)));
  if (found.kind === "none")
    return { findings, depth, note: doubt || "No test fails without it.", is_doubted: !!doubt };
  const grade = findings.length === 0 && !doubt ? "proven" : "checked";
  return { findings, grade, note: doubt, witnesses: found.witnesses.map(labelOf), depth, is_doubted: !!doubt };
}

/** A model may choose any gate, so one of its choosing proves something only where a named test is what fails. */
export function ofModelGate(proof: Proof): Proof {
  if (proof.grade !== "proven" || proof.witnesses.length > 0) return proof;
  const note = "A model wrote the gate, and no named test in it fails without the change.";
  return { ...proof, grade: "checked", note, is_doubted: true };
}

/** The grade and the evidence of a change that has no finding but `waived` ones. */
export function conclusionOf(
  proof: Proof,
  waived: readonly Finding[],
  { flaky_tests, tests: summary }: { flaky_tests: string[]; tests?: TestSummary },
): { proof: Proof["grade"]; evidence: Evidence } {
  const { grade, witnesses, amended_tests, note, by_exit_code, excused_steps = [], silenced = [] } = proof;
  const { amended = amended_tests, ...tests } = summary ?? { added: [], changed: [], removed: [] };
  const overturned =
    waived.length > 0 && `The arbiter overturned ${some([...new Set(waived.map(({ code }) => code))])}.`;
  const notes = [
    overturned || note,
    by_exit_code && "Only the gate's exit code counted: it gives no results per test.",
    excused_steps.length > 0 && `Not counted, as it failed before too: ${some(excused_steps)}.`,
  ];
  const evidence: Evidence = {
    witnesses,
    amended_tests: amended,
    tests: summary && tests,
    flaky_tests,
    note: notes.filter(Boolean).join(" "),
    by_exit_code: by_exit_code || undefined,
    silenced: silenced.length > 0 ? silenced : undefined,
    depth: proof.depth,
    examination: proof.examination,
    first_page: proof.first_page,
    walkthrough: proof.walkthrough,
  };
  return { proof: overturned && grade === "proven" ? "checked" : grade, evidence };
}

/** The two steps of the pipeline, wherever they are run. */
export interface PipelineSteps {
  prove(order: ProveOrder): Promise<Proof>;
  sweep(batch: Batch): Promise<Sweep>;
}

export function stepsOn(runner: ProofRunner, job: Job): PipelineSteps {
  return { prove: (order) => prove(runner, order, job), sweep: (batch) => sweep(runner, batch, job) };
}

/** The whole pipeline on one change, with nobody to appeal to. What would halt a run is a reason here. */
export function verifyClaim(runner: ProofRunner, claim: Claim, job: Job): Promise<Verification> {
  return verifyWith(stepsOn(runner, job), claim).catch(failedBy);
}

/** `overturned` are kinds of finding that were ruled on, where the ruling's waivers were not recorded. */
export async function verifyWith(
  steps: PipelineSteps,
  claim: Claim,
  overturned: readonly ReasonCode[] = [],
): Promise<Verification> {
  const against = (findings: Finding[]): Finding[] =>
    standing(findings, claim.waivers).filter(({ code }) => !overturned.includes(code));
  const proof = await steps.prove({ ...claim, mayAppeal: overturned.length > 0 });
  if (against(proof.findings).length > 0) return failed(...against(proof.findings));
  const {
    findings,
    flaky_tests,
    tests,
    unheld = [],
  } = await steps.sweep(batchOfOne({ ...claim, ...proof.claim }, proof));
  if (against(findings).length > 0) return failed(...against(findings));
  const verification: Verification = {
    passed: true,
    reasons: [],
    ...conclusionOf(proof, [...findings, ...proof.findings], { flaky_tests, tests: tests?.[0] }),
  };
  if (unheld.length > 0) verification.warnings = unheld.map((reason) => `A check cannot be held here. ${reason}`);
  return verification;
}

export function failed(...findings: Finding[]): Verification {
  return { passed: false, proof: null, reasons: findings.map(reasonOf), evidence: null };
}

export function failedBy(error: unknown): Verification {
  if (error instanceof Halt) return failed(error.reason);
  throw error;
}
