// The gate must pass with the change, in a clean checkout.

import { some } from "../../../shared/util/text.ts";
import type { ScriptStep } from "../../ecosystems/common/report.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import type { CommandResult } from "../command-result.ts";
import {
  cutShortTests,
  describeResult,
  describeSkipped,
  failureNames,
  hasFailed,
  hasPassed,
  labelOf,
  testsOf,
} from "../command-result.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { Claim, Sides } from "../sides.ts";
import { brokenStep, describeStep, differenceOf, failedSteps } from "../steps.ts";
import { failedTypeTests } from "../type-tests.ts";

/** A gate that could not be run has no result. */
export type GateRun = { result: CommandResult; failure: Finding | null } | { result: null; failure: Finding };

export async function runGate(runner: ProofRunner, claim: Claim, sides: Sides, job: Job): Promise<GateRun> {
  const marked = await runner.repo.markedFiles(claim.base, claim.commit);
  if (marked.length > 0) {
    const message = `Conflict markers are left in ${some(marked)}. Resolve them, keeping both sides' work.`;
    return { result: null, failure: { code: "conflict", message } };
  }
  try {
    const result = await runner.runGate(claim.commit, claim.gate, job, "gate");
    const failure = gateFailure(result);
    if (failure || failedSteps(result).length === 0) return { result, failure };
    // With no test and no witness, the steps may be all that the gate runs.
    if (!result.report && claim.kind !== "change") return { result, failure: stepFailure(result, failedSteps(result)) };
    const baseline = await runner.baseline(claim.base, claim.gate, job);
    return { result, failure: brokenStep(baseline, result, await differenceOf(runner.repo, claim)) };
  } catch (error) {
    if (!(error instanceof SetupFailed) || (error.isBuild ? sides.all : sides.manifests).length === 0) throw error;
    const advice = "It must succeed in a clean checkout: keep manifests and lock files in step.";
    const message = `The set-up \`${error.command}\` fails with this change. ${advice}\n${error.output}`;
    return { result: null, failure: { code: "setup_failed", message } };
  }
}

function stepFailure({ command }: CommandResult, steps: ScriptStep[]): Finding {
  const message = `In the gate \`${command}\`, ${steps.map(describeStep).join("\n")}`;
  return { code: "gate_failed", message, failing: steps.map(({ name }) => name) };
}

export function gateFailure(result: CommandResult): Finding | null {
  const typeTests = failedTypeTests(result);
  if (hasPassed(result)) return typeTests.length > 0 ? stepFailure(result, typeTests) : null;
  if (hasFailed(result))
    return { code: "gate_failed", message: `The gate ${describeResult(result)}`, failing: failureNames(result) };
  const unfinished = cutShortTests(result).map(labelOf);
  if (unfinished.length > 0) {
    const finding = `In the gate \`${result.command}\`, the process exits before these tests finish: ${some(unfinished)}.`;
    return { code: "no_tests_ran", message: `${finding}\nEvery test must run to its end.`, failing: unfinished };
  }
  return {
    code: "no_tests_ran",
    message:
      `The gate \`${result.command}\` passed no test: its tests are missing or skipped, or the process exits before ` +
      `they run. At least one test must run to its end and pass.${describeSkipped(testsOf(result))}`,
    failing: [result.command],
  };
}
