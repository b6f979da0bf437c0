// The executor's check: as much of the proof as needs no sweep, no model and no hidden test.

import type { Reason } from "../../../shared/protocol/run.ts";
import { bullets } from "../../../shared/util/faults.ts";
import type { CheckResult } from "../../agents/backend.ts";
import { compose } from "../../agents/prompt-text.ts";
import type { Snapshot } from "../../git/work-tree.ts";
import type { Job } from "../../host/work-log.ts";
import { checkMigrations } from "../../proof/checks/migrations.ts";
import { checkJobs, jobsFor } from "../../proof/checks/project-checks.ts";
import { standing } from "../../proof/findings.ts";
import { formatted } from "../../proof/format.ts";
import { failedBy, proveOnce } from "../../proof/pipeline.ts";
import type { ProofRunner } from "../../proof/proof-runner.ts";
import type { Claim } from "../../proof/sides.ts";
import { describeReasons } from "../../roles/prompt.ts";

const PASSED = "The check passes. After you hand over, Foreman reviews the work, and runs all of the project's tests.";

export async function quickProof(
  runner: ProofRunner,
  claim: Omit<Claim, "commit" | "earlierGates">,
  { tree, leftOut }: Snapshot,
  job: Job,
): Promise<CheckResult> {
  const findings = async (): Promise<Reason[]> => {
    const commit = await formatted(runner, claim.base, await runner.repo.commit(tree, claim.base, "For a check"), job);
    const proof = await proveOnce(runner, { ...claim, commit, earlierGates: [], mayAppeal: false }, job);
    const found = standing(proof.findings, claim.waivers);
    if (found.length > 0) return found;
    const order = { base: claim.base, commit };
    const failed =
      (await checkMigrations(runner.repo, order)) ??
      (await checkJobs(runner, await jobsFor(runner, order), order, job)).finding;
    return failed ? [failed] : [];
  };
  const reasons = await findings().catch((error: unknown) => failedBy(error).reasons);
  const verdict = reasons.length > 0 ? `This work would be refused:\n${describeReasons(reasons)}` : PASSED;
  const omitted = leftOut.length > 0 && `These would be left out of the commit:\n${bullets(leftOut)}`;
  return { passed: reasons.length === 0, text: job.log.redact(compose(verdict, omitted)) };
}
