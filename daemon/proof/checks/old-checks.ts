// Old checks on the new source: a card is held to the build and lint commands as they were defined at its base.

import { some } from "../../../shared/util/text.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { checksOf } from "../../workspaces/project.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { reachesLinter, reachOf, redefinitionOf } from "../check-definitions.ts";
import { describeResult, hasFailed } from "../command-result.ts";
import { findingAbout } from "../findings.ts";
import type { MixedTree, ProofRunner } from "../proof-runner.ts";
import { type Claim, mayAmend, pathsOf } from "../sides.ts";
import { describeStep, failedSteps, newlyFailingSteps } from "../steps.ts";

/**
 * For a change that passes the checks as `merged` defines them. It is tried on its own commit, so that no other card of
 * its batch can excuse it or get it blamed.
 */
export async function checkOldChecks(runner: ProofRunner, claim: Claim, merged: string, job: Job): Promise<Finding[]> {
  const { repo, project } = runner;
  const checks = checksOf(project);
  const all = await repo.changes(claim.base, claim.commit);
  const own = all.filter((change) => !mayAmend(claim, change.path));
  const findings: Finding[] = [];
  for (const command of new Set([...checks, ...(project.sweep ? [project.sweep] : [])])) {
    const isCheck = checks.includes(command);
    // A sweep that lints is held to the linter's old settings here, and to its old scripts with the old tests.
    const reach = isCheck
      ? await reachOf(repo, claim.base, command, project.package)
      : { words: new Set<string>(), files: new Set<string>() };
    const { changes, undo, disabled } = await redefinitionOf(repo, reach, own, all);
    const byOthers =
      merged === claim.commit
        ? []
        : (await redefinitionOf(repo, reach, await repo.changes(claim.commit, merged))).changes;
    if (changes.length + byOthers.length === 0) continue;
    if (!isCheck && !reachesLinter(await reachOf(repo, claim.base, command, project.package))) continue;
    const failureOn = (mix: MixedTree): Promise<string | null> => newFailure(runner, claim.base, mix, command, job);

    if (changes.length > 0) {
      const failure = await failureOn({ commit: claim.commit, overlay: undo });
      // Nothing may fail yet, but the cards after this one would be held to nothing.
      const finding = failure
        ? `With ${some(pathsOf(changes))} put back as it was, the check ${failure}`
        : disabled.length > 0 && `The check \`${command}\` is switched off: ${some(disabled)} can no longer fail.`;
      const message = `${finding}\nKeep the check as strict as it was, and make the source pass it.`;
      if (finding) findings.push(await findingAbout(repo, { code: "tests_amended", message }, [command], changes));
    } else {
      const failure = await failureOn({ commit: claim.commit });
      if (failure)
        findings.push({
          code: "regression",
          message: `The check ${failure}\nIt passed before this change.`,
          failing: [command],
        });
    }
  }
  return findings;
}

/** A failure that the base does not have. It counts only if a second run has it too. */
async function newFailure(
  runner: ProofRunner,
  base: string,
  mix: MixedTree,
  command: string,
  job: Job,
): Promise<string | null> {
  const failure = async (): Promise<string | null> => {
    try {
      const result = await runner.run(mix, command, job, { purpose: "check, as it was defined" });
      if (hasFailed(result) || failedSteps(result).length === 0)
        return hasFailed(result) ? describeResult(result) : null;
      return (
        newlyFailingSteps(await runner.baseline(base, command, job), result)
          .map(describeStep)
          .join("\n") || null
      );
    } catch (error) {
      // The commit itself was set up, so this is a build that the old settings refuse.
      if (!(error instanceof SetupFailed && error.isBuild)) throw error;
      return `\`${command}\` cannot be set up.\n${error.output}`;
    }
  };
  return (await failure()) && !hasFailed(await runner.baseline(base, command, job)) ? failure() : null;
}
