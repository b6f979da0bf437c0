// The gate must pass with the change, in a clean checkout.

import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import type { Job } from "../../host/work-log.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import type { CommandResult } from "../command-result.ts";
import { cutShortTests, describeResult, hasFailed, hasPassed, labelOf } from "../command-result.ts";
import { failedTypeTests } from "../languages/types.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { ScriptStep } from "../runners/report.ts";
import type { Claim, Sides } from "../sides.ts";
import { brokenStep, describeStep, failedSteps } from "../steps.ts";

/** The gate's passing run on the commit, or why there is none. */
export async function runGate(
  runner: ProofRunner,
  claim: Claim,
  sides: Sides,
  job: Job,
): Promise<CommandResult | Reason> {
  const marked = await runner.repo.markedFiles(claim.base, claim.commit);
  if (marked.length > 0) {
    return {
      code: "conflict",
      message: `Conflict markers are left in ${some(marked)}. Resolve them, keeping both sides' work.`,
    };
  }
  try {
    const result = await runner.runGate(claim.commit, claim.gate, job, "gate");
    const failure = gateFailure(result);
    if (failure || failedSteps(result).length === 0) return failure ?? result;
    // With no test and no witness, the steps may be all that the gate runs.
    if (!result.report && claim.kind === "keep") return stepFailure(result, failedSteps(result));
    return brokenStep(await runner.baseline(claim.base, claim.gate, job), result) ?? result;
  } catch (error) {
    if (!(error instanceof SetupFailed) || (error.isBuild ? sides.all : sides.manifests).length === 0) throw error;
    const advice = "It must succeed in a clean checkout: keep manifests and lock files in step.";
    return {
      code: "setup_failed",
      message: `The set-up \`${error.command}\` fails with this change. ${advice}\n${error.output}`,
    };
  }
}

function stepFailure({ command }: CommandResult, steps: ScriptStep[]): Reason {
  return { code: "gate_failed", message: `In the gate \`${command}\`, ${steps.map(describeStep).join("\n")}` };
}

export function gateFailure(result: CommandResult): Reason | null {
  const typeTests = failedTypeTests(result);
  if (hasPassed(result)) return typeTests.length > 0 ? stepFailure(result, typeTests) : null;
  if (hasFailed(result)) return { code: "gate_failed", message: `The gate ${describeResult(result)}` };
  const unfinished = cutShortTests(result).map(labelOf);
  if (unfinished.length > 0) {
    const finding = `In the gate \`${result.command}\`, the process exits before these tests finish: ${some(unfinished)}.`;
    return { code: "no_tests_ran", message: `${finding}\nEvery test must run to its end.` };
  }
  return {
    code: "no_tests_ran",
    message:
      `The gate \`${result.command}\` passed no test: its tests are missing or skipped, or the process exits before ` +
      "they run. At least one test must run to its end and pass.",
  };
}

/** Runs gates on a commit that they have not seen, and gives those that fail. */
export async function failingGates(
  gates: readonly string[],
  run: (gate: string) => Promise<CommandResult>,
): Promise<{ gate: string; reason: Reason }[]> {
  const failing = [];
  for (const gate of new Set(gates)) {
    const reason = gateFailure(await run(gate));
    if (reason) failing.push({ gate, reason });
  }
  return failing;
}
