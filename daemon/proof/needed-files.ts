// A suite that fails for want of an ignored file, such as `.env`, would burn attempts or excuse every regression.

import { cp, stat } from "node:fs/promises";
import path from "node:path";
import { shellWord, some } from "../../shared/util/text.ts";
import { nullIfMissing, remove, staysInside } from "../host/files.ts";
import { Halt } from "../host/interruption.ts";
import type { Job } from "../host/work-log.ts";
import { mechanismFor } from "../sandbox/support.ts";
import { isNamedIn, neededAmong, patternFor, suspectFiles } from "../workspaces/ignored-files.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import { vetSweep } from "./checks/vet.ts";
import type { CommandResult } from "./command-result.ts";
import { describeFailures, failedTests, failureNames, hasFailed, passedTests } from "./command-result.ts";
import type { ProofRunner } from "./proof-runner.ts";

/** As `vetSweep`, but first halts if ignored files of the user's checkout are what the project lacks. */
export async function vetSweepAndFiles(runner: ProofRunner, commit: string, job: Job): Promise<string[]> {
  const { project } = runner;
  const haltFor = (files: readonly string[], what: string): void => {
    if (files.length === 0) return;
    const flags = files.map((file) => `--copy ${shellWord(patternFor(file))}`).join(" ");
    const problem = `${what} without ${some(files)}, which Git ignores and a workspace therefore lacks.`;
    const advice = `Resume with \`${flags}\`, and list it under \`copy\` in .foreman/config.yaml for later runs. A plain resume goes on without it.`;
    throw new Halt("needs_files", `${problem} ${advice}`);
  };
  const askForFiles = async (): Promise<void> => {
    const baseline = project.sweep ? await runner.baselines.known(commit, project.sweep) : null;
    if (baseline && hasFailed(baseline) && !baseline.timedOut)
      haltFor(await filesMending(runner, commit, baseline, job), `\`${baseline.command}\` fails`);
  };
  try {
    const failing = await vetSweep(runner, commit, job);
    if (failing.length > 0) await askForFiles();
    return failing;
  } catch (error) {
    if (error instanceof SetupFailed) {
      const suspects = await suspectFiles(project, commit, error.output);
      haltFor(
        suspects.filter((file) => isNamedIn(error.output, file)),
        `The set-up \`${error.command}\` fails`,
      );
    } else if (error instanceof Halt && error.reason.code === "sweep_failing") await askForFiles();
    throw error;
  }
}

async function filesMending(
  runner: ProofRunner,
  commit: string,
  baseline: CommandResult,
  job: Job,
): Promise<readonly string[]> {
  const { project } = runner;
  const said = [describeFailures(failedTests(baseline), baseline.report?.unloadable), baseline.output].join("\n");
  const suspects = await suspectFiles(project, commit, said);
  if (suspects.length === 0) return [];
  // Nobody has agreed yet that tests get these files, so they are tried only where what is in them can reach nothing.
  const { network, writable } = project.grants;
  const isSafe = (await mechanismFor(project.sandbox, project.env)) !== null && network.length + writable.length === 0;
  if (!isSafe) return suspects.filter((file) => isNamedIn(said, file));

  const faultsIn = (result: CommandResult): number =>
    hasFailed(result) && !result.report
      ? Number.POSITIVE_INFINITY
      : failureNames(result).length - passedTests(result).length;
  return neededAmong(suspects, faultsIn(baseline), async (files) =>
    faultsIn(await sweepWith(runner, commit, files, baseline.command, job)),
  );
}

/** They come in after set-up, which has the machine's network. */
function sweepWith(
  runner: ProofRunner,
  commit: string,
  files: readonly string[],
  sweep: string,
  job: Job,
): Promise<CommandResult> {
  return runner.inside({ commit }, job, async (workspace) => {
    const copied: string[] = [];
    try {
      for (const file of files) {
        const target = path.join(workspace.folder, file);
        if (!(await staysInside(workspace.folder, target))) continue;
        copied.push(target);
        await cp(path.join(runner.repo.root, file), target, {
          recursive: true,
          dereference: true,
          filter: isFileOrFolder,
        });
      }
      return await runner.runInside(workspace, sweep, job, { purpose: `sweep with ${some(files)}`, secret: true });
    } finally {
      for (const target of copied) await remove(target);
    }
  });
}

/** Some tools make `.env` a pipe. */
async function isFileOrFolder(source: string): Promise<boolean> {
  const info = await stat(source).catch(nullIfMissing);
  return Boolean(info?.isFile() || info?.isDirectory());
}
