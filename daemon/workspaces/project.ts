import type { Bar } from "../../shared/protocol/bar.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import type { Env } from "../../shared/util/env.ts";
import { findBar } from "../ecosystems/bar/find.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { detectSweep } from "../ecosystems/detect.ts";
import { Repo } from "../git/repo.ts";
import type { ProjectCommands } from "../ledger/records.ts";
import type { Grants, SandboxMode } from "../sandbox/site.ts";

/** What it takes to run commands in a project. Plain data, so that it can go to another machine. */
export interface ProjectSettings {
  /** The folder in which commands run, relative to the repository. Absent for its root. */
  package?: string;
  /** Null: find it from each tree's files. Empty: there is none. */
  setup: string | null;
  /** Undoes what set-up made outside the workspace. */
  teardown?: string;
  /** Tidies a card's files before its proof. */
  format?: string;
  /** Commands that run tests take turns. */
  exclusiveTests?: boolean;
  /** Null where none is known. */
  sweep: string | null;
  /** What a plan adds. Each is run on its own, after the command that it adds to. */
  extraSetup?: string | null;
  extraSweep?: string | null;
  /** The build and lint commands that a person has named. */
  checks: readonly string[];
  /** Those that were found. Null for a new project, in which they are found on each base. */
  bar?: Bar | null;
  /** As a person has set it. Otherwise it is found in each tree. */
  app?: RunSettings["app"];
  copy: readonly string[];
  sandbox: SandboxMode;
  grants: Grants;
  testPaths: readonly string[];
  /** For one gate, sweep or set-up command. */
  limitMs: number;
  /** What the checks of depth may spend on one change: runs of its gate, and time. */
  depthRuns?: number;
  depthLimitMs?: number;
}

export interface Project extends ProjectSettings {
  repo: Repo;
  /** The caller's environment. */
  env: Env;
  /** What the sandbox hides beside the home and the checkout. */
  hidden?: readonly string[];
}

interface ProjectSource {
  repo_path: string;
  settings: RunSettings;
  commands: Partial<ProjectCommands> | null;
}

/** The user's settings beat a person's plan, which beats what the project's files suggest. */
export function sweepOf({ settings, commands }: Omit<ProjectSource, "repo_path">): string | null {
  return (settings.sweep ?? commands?.sweep) || null;
}

/** An extra sweep runs with the checks, where it can neither hide the sweep's results nor halt a run by being broken. */
export function givenChecksOf({
  checks,
  extraSweep,
}: Pick<ProjectSettings, "checks" | "extraSweep">): readonly string[] {
  return extraSweep ? [...checks, extraSweep] : checks;
}

/** What a project's files ask of a change. A person's own `checks` stand for those of CI, and an empty list for all. */
export async function barOf(files: ProjectFiles, settings: RunSettings, sweep: string | null): Promise<Bar> {
  const hasChecks = settings.checks.length > 0;
  if (!hasChecks && settings.sources?.checks) return { jobs: [], left_out: [] };
  return findBar(files, { pkg: settings.package, sweep: sweep || null, hasChecks });
}

/** The sweep and the bar of a tree that no plan speaks for. */
export async function foundCommands(
  files: ProjectFiles,
  settings: RunSettings,
): Promise<{ sweep: string | null; bar: Bar }> {
  const sweep = settings.sweep ?? (await detectSweep(files, settings.package));
  return { sweep, bar: await barOf(files, settings, sweep) };
}

/** Computer mode is there to work on the user's own machine. */
export function sandboxModeOf({ sandbox, computer_mode }: RunSettings): SandboxMode {
  if (sandbox === false || computer_mode) return "off";
  return sandbox ? "required" : "auto";
}

export function grantsOf({ env = [], writable = [], network = [] }: RunSettings): Grants {
  return { env, writable, network };
}

export function projectOf({ repo_path, settings, commands }: ProjectSource, env: Env): Project {
  return {
    repo: new Repo(repo_path, env),
    env,
    setup: settings.setup ?? commands?.setup ?? null,
    sweep: sweepOf({ settings, commands }),
    extraSetup: commands?.extra_setup,
    extraSweep: commands?.extra_sweep,
    package: settings.package,
    teardown: settings.teardown,
    format: settings.format,
    exclusiveTests: settings.exclusive_tests,
    checks: settings.checks,
    bar: commands?.bar,
    app: settings.app,
    copy: settings.copy,
    sandbox: sandboxModeOf(settings),
    grants: grantsOf(settings),
    testPaths: settings.test_paths,
    limitMs: durationMs(settings.gate_timeout),
    depthRuns: settings.depth_runs,
    depthLimitMs: settings.depth_timeout ? durationMs(settings.depth_timeout) : undefined,
  };
}
