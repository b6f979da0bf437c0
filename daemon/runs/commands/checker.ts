// The proof for a command that a person waits for. It runs on this machine, from nothing, with the caller's environment.

import { existsSync } from "node:fs";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import { withPicturesSaved } from "../../app/pictures.ts";
import { projectSettingsFrom, withCurrentGrants } from "../../config/settings.ts";
import type { Host } from "../../host/host.ts";
import { Halt } from "../../host/interruption.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { type PipelineSteps, stepsOn } from "../../proof/pipeline.ts";
import { checkTree, type TreeOrder, type TreeResult } from "../../proof/tree-check.ts";
import { withProofRunner } from "../../proof/verify.ts";
import { projectOf } from "../../workspaces/project.ts";

export interface Checker extends PipelineSteps {
  checkTree(order: TreeOrder): Promise<TreeResult>;
}

export type CheckerFor = <T>(run: RunRecord, work: (checker: Checker) => Promise<T>) => Promise<T>;

export function localChecker(host: Host, { env }: Caller, signal: AbortSignal): CheckerFor {
  return async (run, work) => {
    const settings = await withCurrentGrants(run.settings, run.repo_path);
    if (env.FOREMAN_SANDBOX) settings.sandbox = (await projectSettingsFrom({}, env, run.repo_path)).sandbox;
    return withProofRunner(host, projectOf({ ...run, settings }, env), { signal, purpose: "audit" }, (runner, job) => {
      const holdout = holdoutOf(host, run);
      const steps = stepsOn(runner, job);
      return work({
        ...steps,
        prove: async (order) => withPicturesSaved(await steps.prove(order), runFolder(host.home, run.id).pictures),
        checkTree: (order) => checkTree(runner, order, holdout, job).catch(asFailure),
      });
    }).catch((error: unknown) => {
      throw error instanceof Halt ? new ForemanError("invalid_state", error.message) : error;
    });
  };
}

/** The run's own copy or, once that has been collected, the user's folder. */
function holdoutOf({ home }: Host, { id, settings }: RunRecord): string | null {
  if (!settings.holdout) return null;
  const folder = [runFolder(home, id).holdout, settings.holdout].find((one) => existsSync(one));
  if (folder) return folder;
  throw new ForemanError(
    "invalid_state",
    `The held-out tests of ${id} are gone. Put them back in ${settings.holdout}.`,
  );
}

/** What would halt a run, such as a set-up that fails, is a reason to refuse the tree here. */
function asFailure(error: unknown): TreeResult {
  if (!(error instanceof Halt)) throw error;
  return {
    failures: [{ card: null, finding: error.reason }],
    witnesses: {},
    failingBefore: [],
    unheld: [],
    cause: null,
  };
}
