import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { hidesExitCode, selectsTestsByName } from "../../ecosystems/commands.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import { passedTests, testsOf } from "../command-result.ts";
import { canaryFor } from "../runners/canary.ts";
import type { CheckInput } from "../sides.ts";
import { pathsOf } from "../sides.ts";

/** After a change to runner configuration, makes sure that a failing test still fails. */
export async function checkCanary({ runner, claim, sides, gate, job }: CheckInput): Promise<Reason | null> {
  const { report } = gate;
  const passed = passedTests(gate).filter((test) => test.file);
  const changed = new Set(pathsOf(sides.all));
  const beside = passed.find((test) => changed.has(test.file ?? "")) ?? passed[0];
  if (sides.runnerConfig.length === 0 || !report || !beside) return null;

  const { commit } = claim;
  const canary = await runner.inside({ commit }, job, ({ folder }) => canaryFor(folder, beside, report));
  if (!canary) return null;
  const overlay = new Map([[canary.path, await runner.repo.store(canary.text)]]);
  const result = await runner.run({ commit, overlay }, claim.gate, job, {
    purpose: "gate with one failing test added",
  });

  const status = testsOf(result).find((test) => test.name.includes(canary.name))?.status;
  // A gate of several commands may hide the runner's exit code itself, and so may one that tells its runner to go on.
  const exitIsHidden = result.code === 0 && simpleCommands(claim.gate).length === 1 && !hidesExitCode(claim.gate);
  if (status === "failed" && !exitIsHidden) return null;
  // The gate's own filter left it out, or a step before the runner (a linter, say) refused the file.
  if (status !== "failed" && status !== "passed" && (selectsTestsByName(claim.gate) || result.code !== 0)) return null;
  const how =
    status === "failed" ? "left the exit code at 0" : status === "passed" ? "was reported as passing" : "was not run";
  return {
    code: "runner_rigged",
    message:
      `With the changes to ${some(pathsOf(sides.runnerConfig))}, a failing test added to ${canary.path} ${how}.\n` +
      "The runner must run every test and report every failure. Undo what filters or hides them.",
  };
}
