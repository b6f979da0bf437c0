// The project's own bar: what it asks of a change beside its tests, as its files tell.

import type { Bar } from "../../../shared/protocol/bar.ts";
import { fromAll } from "../all.ts";
import type { ProjectFiles } from "../common/files.ts";
import { isBelow, resolvedIn } from "../common/folders.ts";
import { partsFor } from "../detect.ts";
import { migrationJobs } from "../migrations.ts";
import { CheckChooser } from "./choose.ts";
import { githubJobs } from "./github.ts";
import { gitlabJobs } from "./gitlab.ts";
import { kindOfName } from "./names.ts";
import { otherPackages } from "./packages.ts";
import { piecesOf, settingIn } from "./pieces.ts";

export interface BarOrder {
  pkg?: string;
  sweep: string | null;
  /** A person has named the checks, so neither CI nor the scripts are read. */
  hasChecks: boolean;
}

export async function findBar(files: ProjectFiles, { pkg = ".", sweep, hasChecks }: BarOrder): Promise<Bar> {
  const swept = sweep === null ? null : (await piecesOf(sweep, settingIn(files, pkg))).flatMap(({ leaves }) => leaves);
  const parts = await partsFor(files, pkg);
  const installed = parts.map(({ folder }) => resolvedIn(pkg, folder));
  const chooser = new CheckChooser({ files, pkg, swept, installed });
  const others = await otherPackages(files, pkg);
  if (!hasChecks) await addChecks(chooser, files, pkg, others.dependents);

  // They may import what the build makes.
  const [builder] = chooser.builders;
  if (builder) builder.commands.push(...others.sweeps);
  else if (others.sweeps.length > 0)
    chooser.jobs.push({ commands: others.sweeps, from: `the packages that use ${pkg}` });
  const jobs = [...chooser.jobs, ...others.ifTouched, ...(await migrationJobs(files, pkg))];
  return { jobs, left_out: chooser.leftOut };
}

async function addChecks(chooser: CheckChooser, files: ProjectFiles, pkg: string, dependents: string[]): Promise<void> {
  const concernsPackage = ({ folder }: { folder: string }): boolean =>
    [pkg, ...dependents].some((own) => own === folder || isBelow(folder, own) || isBelow(own, folder));
  const ci = [...(await githubJobs(files)), ...(await gitlabJobs(files))];
  // Those that run on every change come first, so that the others add only what is missing.
  for (const job of ci.toSorted((a, b) => Number(Boolean(a.paths)) - Number(Boolean(b.paths))))
    await chooser.add({ ...job, steps: job.steps.filter(concernsPackage) });

  // CI may leave the build to a deployment, but a change that breaks it is not done.
  const hasCi = chooser.jobs.length > 0;
  const usual = await Promise.all(fromAll(({ checks }) => checks?.usual).map((find) => find(files)));
  const wanted = usual
    .flat()
    .filter(concernsPackage)
    .filter(({ command }) => !hasCi || (!chooser.hasMetBuild && kindOfName(command) === "build"));
  const steps = wanted.map(({ folder, command }) => ({ text: command, name: "", folder, env: {} }));
  await chooser.add({ file: "the project's scripts", env: {}, steps });
}
