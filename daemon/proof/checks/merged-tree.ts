// Two branches that each pass can fail together.

import type { Reason } from "../../../shared/protocol/run.ts";
import type { Job } from "../../host/work-log.ts";
import { checksOf } from "../../workspaces/project/project.ts";
import { hasFailed } from "../command-result.ts";
import { isWorse } from "../comparison.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { brokenStep, failedSteps } from "../steps.ts";
import { failingGates } from "./gate.ts";
import { checkCommands, runSteadily, sweepFailure } from "./sweep.ts";

/** `commit` is a run, merged into `base`. The run's gates must pass, and nothing else may fail that passes at `base`. */
export async function checkMergedTree(
  runner: ProofRunner,
  order: { base: string; commit: string; gates: readonly string[] },
  job: Job,
): Promise<Reason[]> {
  const { base, commit, gates } = order;
  const failing = await failingGates(gates, (gate) => runner.runSteadyGate(commit, gate, job, "gate on the merge"));
  if (failing.length > 0) return failing.map(({ reason }) => reason);
  const failedCheck = await checkCommands(runner, checksOf(runner.project), order, job);
  if (failedCheck) return [failedCheck];
  const { sweep } = runner.project;
  const first = sweep && (await runner.run({ commit }, sweep, job, { purpose: "sweep" }));
  if (!first || (!hasFailed(first) && failedSteps(first).length === 0)) return [];
  const baseline = await runner.baseline(base, first.command, job);
  const result = isWorse(baseline, first) ? (await runSteadily(runner, commit, baseline, [], job)).result : first;
  const broken = isWorse(baseline, result) ? sweepFailure(baseline, result) : brokenStep(baseline, result);
  return broken ? [broken] : [];
}
