// A step that has failed in CI, as a check that can run here.

import type { CheckJob } from "../../../shared/protocol/bar.ts";
import { shellWord } from "../../../shared/util/text.ts";
import type { ProjectFiles } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import { partsFor } from "../detect.ts";
import { CheckChooser } from "./choose.ts";
import type { CiJob, CiStep } from "./ci-job.ts";
import { githubJobs } from "./github.ts";

/** As GitHub shows them. */
export interface StepName {
  job: string;
  step: string;
}

/** The step, after the builds that its job has before it. Null if it is not found, or may not run here. */
export async function jobUpToStep(files: ProjectFiles, pkg = ".", wanted: StepName): Promise<CheckJob | null> {
  const installed = (await partsFor(files, pkg)).map(({ folder }) => resolvedIn(pkg, folder));
  const choose = async (job: CiJob): Promise<CheckChooser> => {
    const chooser = new CheckChooser({ files, pkg, swept: null, installed, takesUnknown: true });
    await chooser.add(job);
    return chooser;
  };
  for (const job of (await githubJobs(files)).filter(({ name = "" }) => isShownAs(name, wanted.job))) {
    const index = job.steps.findIndex((step) => nameOf(step) === wanted.step);
    const step = job.steps[index];
    if (!step) continue;
    const [own] = (await choose({ ...job, steps: [step] })).jobs;
    if (!own) continue;
    const builds: string[] = [];
    for (const earlier of job.steps.slice(0, index))
      builds.push(...(await choose({ ...job, steps: [earlier] })).builders.flatMap(({ commands }) => commands));
    return { ...own, commands: [...new Set([...builds, ...own.commands])] };
  }
  return null;
}

/** GitHub puts a matrix's values after a job's name, and the calling job before that of a reused workflow. */
function isShownAs(name: string, shown: string): boolean {
  return [shown, shown.replace(/^.* \/ /, "")].some((one) => one === name || one.startsWith(`${name} (`));
}

function nameOf({ name, text }: CiStep): string {
  return name || `Run ${text.trim().split("\n")[0]}`;
}

/** One command that runs all of a job. */
export function commandOfJob({ commands, env = {} }: CheckJob): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return [...exports, ...commands].join(" && ");
}
