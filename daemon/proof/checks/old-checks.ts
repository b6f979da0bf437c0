// Old checks on the new source: a card is held to the build and lint commands as they were defined at its base.

import { some } from "../../../shared/util/text.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { givenChecksOf } from "../../workspaces/project.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { reachesLinter, reachOf, redefinitionOf } from "../check-definitions.ts";
import type { ProjectJob } from "../check-jobs.ts";
import { givenJobs } from "../check-jobs.ts";
import { findingAbout } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { type Claim, mayAmend, pathsOf } from "../sides.ts";
import type { CheckOrder } from "./project-checks.ts";
import { checkJob, jobsFor } from "./project-checks.ts";

/**
 * For a change that passes the checks as `merged` defines them. It is tried on its own commit, so that no other card of
 * its batch can excuse it or get it blamed.
 */
export async function checkOldChecks(runner: ProofRunner, claim: Claim, merged: string, job: Job): Promise<Finding[]> {
  const { repo, project } = runner;
  const all = await repo.changes(claim.base, claim.commit);
  const own = all.filter((change) => !mayAmend(claim, change.path));
  const ofOthers = merged === claim.commit ? [] : await repo.changes(claim.commit, merged);
  const jobs = [
    ...(await jobsFor(runner, claim)),
    ...givenJobs([project.extraSweep, project.sweep].flatMap((one) => one || [])),
  ];
  const findings: Finding[] = [];
  for (const checks of jobs.filter(({ database }) => !database)) {
    const command = checks.commands.join("; ");
    const isSweep = command === project.sweep && !givenChecksOf(project).includes(command);
    // A sweep that lints is held to the linter's old settings here, and to its old scripts with the old tests.
    const reach = isSweep
      ? { words: new Set<string>(), files: new Set<string>() }
      : await reachOf(repo, claim.base, command, project.package);
    const { changes, undo, disabled } = await redefinitionOf(repo, reach, own, all);
    const byOthers = (await redefinitionOf(repo, reach, ofOthers)).changes;
    if (changes.length + byOthers.length === 0) continue;
    if (isSweep && !reachesLinter(await reachOf(repo, claim.base, command, project.package))) continue;

    const failure = await newFailure(runner, checks, { base: claim.base, commit: claim.commit, overlay: undo }, job);
    if (changes.length === 0) {
      if (failure) findings.push(failure);
      continue;
    }
    // Nothing may fail yet, but the cards after this one would be held to nothing.
    const finding = failure
      ? `With ${some(pathsOf(changes))} put back as it was, ${failure.message.replace(/^./, (first) => first.toLowerCase())}`
      : disabled.length > 0 && `The check \`${command}\` is switched off: ${some(disabled)} can no longer fail.`;
    const message = `${finding}\nKeep the check as strict as it was, and make the source pass it.`;
    if (finding) findings.push(await findingAbout(repo, { code: "tests_amended", message }, [command], changes));
  }
  return findings;
}

/** A failure that the base does not have. */
async function newFailure(
  runner: ProofRunner,
  checks: ProjectJob,
  order: CheckOrder,
  job: Job,
): Promise<Finding | null> {
  try {
    const outcomes = await checkJob(runner, checks, order, job, { purpose: "check, as it was defined" });
    return outcomes.find(({ finding }) => finding)?.finding ?? null;
  } catch (error) {
    // The commit itself was set up, so this is a build that the old settings refuse.
    if (!(error instanceof SetupFailed && error.isBuild)) throw error;
    const message = `The check \`${checks.commands[0]}\` cannot be set up.\n${error.output}`;
    return { code: "regression", message, failing: checks.commands };
  }
}
