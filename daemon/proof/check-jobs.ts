// Runs a project's checks. Those of one CI job run in order in one workspace, as a later one may need an earlier one's output.

import picomatch from "picomatch";
import type { CheckJob } from "../../shared/protocol/bar.ts";
import type { Env } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import { findBar } from "../ecosystems/bar/find.ts";
import { POSTGRES } from "../ecosystems/migrations.ts";
import type { Job } from "../host/work-log.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { NO_GRANTS } from "../sandbox/site.ts";
import { withCheckTools } from "../workspaces/check-tools.ts";
import { filesAt } from "../workspaces/tree-files.ts";
import type { Workspace } from "../workspaces/workspaces.ts";
import type { CommandResult } from "./command-result.ts";
import type { MixedTree, ProofRunner } from "./proof-runner.ts";

/** With the checks that a person or a plan has named, each of which is a job of its own. */
export interface ProjectJob extends CheckJob {
  isGiven?: true;
}

const NO_OWN_NETWORK =
  "Migrations are applied only in a sandbox with a network of its own, where they can reach no real database.";

export function givenJobs(commands: readonly string[]): ProjectJob[] {
  return commands.map((command) => ({ commands: [command], from: "settings", isGiven: true }));
}

/** The found ones that a change to these files is held to. */
export async function foundJobs(
  { project, repo }: ProofRunner,
  base: string,
  changed: readonly string[] | null,
): Promise<ProjectJob[]> {
  const { package: pkg, sweep, checks } = project;
  const bar =
    project.bar === null
      ? await findBar(await filesAt(repo, base), { pkg, sweep, hasChecks: checks.length > 0 })
      : project.bar;
  return (bar?.jobs ?? []).filter(({ paths }) => !paths || !changed || changed.some((file) => isAmong(file, paths)));
}

/** As in a workflow, the last glob that matches decides, and one with `!` excludes. */
function isAmong(file: string, globs: readonly string[]): boolean {
  const matches = (glob: string): boolean =>
    picomatch.isMatch(file, glob.replace(/^!/, "").replace(/\*\*(?=[^/])/, "**/*"), { dot: true });
  return globs.findLast(matches)?.startsWith("!") === false;
}

/** One result for each command. One that is among `known` is not run, as it is known to run out of time. */
export async function runJob(
  runner: ProofRunner,
  mix: MixedTree,
  checks: ProjectJob,
  job: Job,
  { purpose, known = [] }: { purpose: string; known?: readonly (CommandResult | null)[] },
): Promise<CommandResult[]> {
  if (checks.isGiven) return [await runner.run(mix, checks.commands[0] ?? "", job, { purpose })];
  return runner.inside(mix, job, async (lent) => {
    const { workspace, around, env } = await prepared(runner, lent, checks, job);
    const results: CommandResult[] = [];
    for (const command of checks.commands) {
      const hung = known.find((result) => result?.command === command && result.timedOut);
      const options = { purpose, shownAs: command, isFound: true, env: () => env };
      results.push(
        hung ?? { ...(await runner.runInside(workspace, around?.(command) ?? command, job, options)), command },
      );
    }
    return results;
  });
}

/** `around` gives what is run for each command. */
async function prepared(
  { host, project }: ProofRunner,
  lent: Workspace,
  { tools = [], env: own, database }: CheckJob,
  job: Job,
): Promise<{ workspace: Workspace; around?(command: string): string; env: Env }> {
  const mechanism = await lent.sandbox.mechanism();
  if (database && mechanism?.name !== "bubblewrap")
    return { workspace: lent, around: () => `echo ${shellWord(NO_OWN_NETWORK)}; exit 126`, env: {} };
  const server = database === "postgres" ? POSTGRES : undefined;
  const env = await withCheckTools(lent, server ? [...tools, server.install] : tools, project.limitMs, job);
  if (!database) return { workspace: lent, env: { ...env, ...own } };

  // With no grant, the user's own database is out of reach, whatever the project's settings say.
  const sandbox = new Sandbox(host, { ...lent.sandbox.site, grants: NO_GRANTS });
  return { workspace: { ...lent, sandbox }, around: server?.around, env };
}

/** A job's results on a commit as it is. They are found once for each tree. */
export function jobBaseline(
  runner: ProofRunner,
  commit: string,
  checks: ProjectJob,
  job: Job,
): Promise<CommandResult[]> {
  const { commands, isGiven } = checks;
  if (isGiven) return Promise.all(commands.map((command) => runner.baseline(commit, command, job)));
  return runner.host.mutex.hold(`checks ${runner.repo.root} ${commit} ${commands.join()}`, job.signal, async () => {
    const known = await knownResults(runner, commit, checks);
    if (known.every((result) => result !== null)) return known;
    const results = await runJob(runner, { commit }, checks, job, { purpose: "check on the base" });
    for (const result of results) await runner.baselines.keep(commit, result);
    return results;
  });
}

export function knownResults(
  runner: ProofRunner,
  commit: string,
  { commands }: CheckJob,
): Promise<(CommandResult | null)[]> {
  return Promise.all(commands.map((command) => runner.baselines.known(commit, command)));
}
