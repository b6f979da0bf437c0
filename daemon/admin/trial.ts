// Tries a project before any money is spent, as a run would meet it.

import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { Trial } from "../../shared/protocol/trial.ts";
import { limitsOf } from "../app/compare.ts";
import { appAt } from "../app/find.ts";
import { withCheckedPackage } from "../config/package.ts";
import { configFileOf, projectSettingsFrom } from "../config/settings.ts";
import { detectFormat, detectSetup } from "../ecosystems/detect.ts";
import { runtimeNotes } from "../ecosystems/runtimes.ts";
import { openCheckout } from "../git/checkout.ts";
import type { Host } from "../host/host.ts";
import { Halt } from "../host/interruption.ts";
import type { Job } from "../host/work-log.ts";
import { foundJobs, givenJobs, runJob } from "../proof/check-jobs.ts";
import { unheldReason } from "../proof/checks/project-checks.ts";
import type { CommandResult } from "../proof/command-result.ts";
import { describeResult, failedTests, hasFailed, labelOf, passedTests } from "../proof/command-result.ts";
import type { ProofRunner } from "../proof/proof-runner.ts";
import { failedSteps } from "../proof/steps.ts";
import { withProofRunner } from "../proof/verify.ts";
import { neededAmong, patternFor, suspectFiles } from "../workspaces/ignored-files.ts";
import { foundCommands, type Project, projectOf } from "../workspaces/project.ts";
import { filesAt } from "../workspaces/tree-files.ts";

/** One set-up from nothing, and the sweeps after it. */
interface Round {
  setupMs: number;
  setupFailure: string | null;
  sweeps: CommandResult[];
  /** Tried only in a round with two sweeps. */
  checks: Trial["checks"];
  app: Trial["app"];
}

/** Plays a round with these files copied too. */
type Play = (files: readonly string[], sweeps: number) => Promise<Round>;

/** The time limit that is offered leaves this much room for a busy machine. */
const HEADROOM = 3;

export async function tryProject(host: Host, request: Params<"project/try">, signal: AbortSignal): Promise<Trial> {
  const { caller, project_dir, options } = request;
  const repo = await openCheckout(project_dir, caller.env);
  const commit = await repo.resolve("HEAD");
  if (!commit) throw new ForemanError("invalid_input", `${repo.root} has no commit to try. Commit the project first.`);
  const given = await projectSettingsFrom(options, caller.env, repo.root);
  const settings = await withCheckedPackage(given, repo, options.package && project_dir);
  const files = await filesAt(repo, commit);
  const commands = await foundCommands(files, settings);
  const project = projectOf({ repo_path: repo.root, settings, commands }, caller.env);
  const setup = project.setup ?? (await detectSetup(files, settings.package));

  const play: Play = (more, sweeps) =>
    playRound(host, { ...project, copy: [...project.copy, ...more] }, { commit, sweeps }, signal);
  const first = await play([], 2);
  const said = first.setupFailure ?? first.sweeps.map((result) => describeResult(result) + result.output).join("\n");
  // A sweep that hangs would hang in every further round.
  const isWorthTrying = faultsIn(first) > 0 && !first.sweeps.some(({ timedOut }) => timedOut);
  const suspects = isWorthTrying ? (await suspectFiles(project, commit, said)).map(patternFor) : [];
  // One sweep cannot tell what is flaky, so only what failed twice counts, where that is known.
  const steady = first.setupFailure || sweepFailureIn(first) ? null : testsIn(first).failing_tests;
  const needed = await neededAmong(suspects, faultsIn(first), async (more) => faultsIn(await play(more, 1), steady));
  const round = needed.length > 0 ? await play(needed, 2) : first;

  const { setupMs, setupFailure, sweeps } = round;
  const durations_ms = sweeps.map(({ durationMs }) => durationMs);
  const neededMinutes = Math.ceil((HEADROOM * Math.max(setupMs, ...durations_ms)) / 60_000);
  const copy = [...new Set([...project.copy, ...needed])];
  const config = {
    ...options,
    package: settings.package,
    setup: setup ?? undefined,
    teardown: project.teardown,
    sweep: commands.sweep ?? undefined,
    format: settings.format ?? (await detectFormat(files, settings.package)) ?? undefined,
  };
  if (copy.length > 0) config.copy = copy;
  if (neededMinutes * 60_000 > project.limitMs) config.gate_timeout = `${neededMinutes}m`;
  const tried = (
    key: "setup" | "sweep",
    command: string | null,
    times: number[],
    failure: string | null,
  ): Trial["setup"] =>
    command ? { command, source: settings[key] === undefined ? "found" : "given", durations_ms: times, failure } : null;
  const file = configFileOf(repo.root);
  const yaml = stringify(config, { lineWidth: 0 });
  return {
    repo_path: repo.root,
    commit,
    // With no command, a workspace can still fail to be made.
    setup: tried("setup", setup || (setupFailure && "git checkout"), [setupMs], setupFailure),
    sweep: tried("sweep", project.sweep, durations_ms, sweepFailureIn(round)),
    passed_tests: sweeps[0]?.report ? passedTests(sweeps[0]).length : null,
    ...testsIn(round),
    checks: round.checks,
    app: round.app,
    left_out_steps: commands.bar.left_out,
    notes: await runtimeNotes(files, settings.package, caller.env),
    needed_files: [...needed],
    config: { path: file, exists: existsSync(file), yaml: yaml === "{}\n" ? "" : yaml },
  };
}

function playRound(
  host: Host,
  project: Project,
  { commit, sweeps }: { commit: string; sweeps: number },
  signal: AbortSignal,
): Promise<Round> {
  return withProofRunner(host, project, { signal, purpose: "audit" }, async (runner, job) => {
    const startedMs = host.clock.awakeMs();
    const round: Round = { setupMs: 0, setupFailure: null, sweeps: [], checks: [], app: null };
    try {
      await runner.inside({ commit }, job, async () => {});
      round.setupMs = host.clock.awakeMs() - startedMs;
      while (project.sweep && round.sweeps.length < sweeps && !round.sweeps[0]?.timedOut)
        round.sweeps.push(await runner.run({ commit }, project.sweep, job, { purpose: "sweep" }));
      if (sweeps === 1) return round;
      round.checks = await tryChecks(runner, commit, job);
      round.app = await tryApp(runner, commit, job);
      return round;
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      return {
        ...round,
        setupMs: round.setupMs || host.clock.awakeMs() - startedMs,
        setupFailure: error.reason.message,
      };
    }
  });
}

async function tryChecks(runner: ProofRunner, commit: string, job: Job): Promise<Trial["checks"]> {
  const tried: Trial["checks"] = [];
  for (const checks of [...givenJobs(runner.project.checks), ...(await foundJobs(runner, commit, null))]) {
    const { commands, from, paths, database } = checks;
    // One that runs only for some changes may be any other package's whole suite.
    const results = paths && !database ? [] : await runJob(runner, { commit }, checks, job, { purpose: "check" });
    for (const [index, command] of commands.entries()) {
      const result = results[index];
      const fails = result !== undefined && (hasFailed(result) || failedSteps(result).length > 0);
      const unheld = fails ? unheldReason(result) : null;
      tried.push({ command, from, paths, duration_ms: result?.durationMs ?? null, fails, unheld });
    }
  }
  return tried;
}

async function tryApp({ host, project, apps }: ProofRunner, commit: string, job: Job): Promise<Trial["app"]> {
  const at = await appAt(project, commit);
  if (!at) return null;
  const startedMs = host.clock.awakeMs();
  const page = await apps.firstPage(at, { job, keeps: false });
  const { start: command, from = ".foreman/config.yaml" } = at.app;
  const tried = { command, from, duration_ms: host.clock.awakeMs() - startedMs };
  if (page.failure) return { ...tried, failure: page.failure.message, faults: [] };
  const { status, errors } = page.view;
  const faults = [status >= 500 ? `Its first page answers with HTTP ${status}.` : "", ...errors, limitsOf(page.view)];
  return { ...tried, failure: null, faults: faults.filter(Boolean) };
}

/** For comparing rounds: a failed set-up is worse than a sweep that shows nothing, and that is worse than failing tests. */
function faultsIn(round: Round, among: string[] | null = null): number {
  if (round.setupFailure) return Number.POSITIVE_INFINITY;
  if (sweepFailureIn(round)) return Number.MAX_SAFE_INTEGER;
  return testsIn(round).failing_tests.filter((name) => among?.includes(name) ?? true).length;
}

/** As a run's baseline does, it takes the better of two results. */
function sweepFailureIn({ sweeps }: Round): string | null {
  const isBlind = (result: CommandResult): boolean =>
    result.timedOut || result.denials !== undefined || (hasFailed(result) && !result.report);
  return sweeps[0] && sweeps.every(isBlind) ? describeResult(sweeps[0]) : null;
}

function testsIn({ sweeps }: Round): Pick<Trial, "failing_tests" | "flaky_tests"> {
  const failures = sweeps.map((result) => {
    const unloadable = result.report?.unloadable.map(({ file }) => file) ?? [];
    const named = [...failedSteps(result).map(({ name }) => name), ...failedTests(result).map(labelOf), ...unloadable];
    return new Set(named.length === 0 && hasFailed(result) ? [result.command] : named);
  });
  const all = [...new Set(failures.flatMap((names) => [...names]))];
  const isSteady = (name: string): boolean => failures.every((names) => names.has(name));
  return { failing_tests: all.filter(isSteady), flaky_tests: all.filter((name) => !isSteady(name)) };
}
