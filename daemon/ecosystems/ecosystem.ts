// All that Foreman knows about one toolchain. Each folder beside this file gives one `Ecosystem`, and `all.ts` lists them.
// A folder may use `common/`, but no other ecosystem, and none of the files here that ask them all.

import type { Env } from "../../shared/util/env.ts";
import type { Commands, Scripts } from "./common/commands.ts";
import type { ProjectFiles } from "./common/files.ts";
import type { HomeFolder } from "./common/home-folder.ts";
import type { Language } from "./common/language.ts";
import type { FindParts, WorkspaceKind } from "./common/monorepo.ts";
import type { Orders } from "./common/probes/orders.ts";
import type { Reader } from "./common/reader.ts";
import type { TestResult, Unloadable } from "./common/report.ts";
import type { Runtime } from "./common/runtime.ts";
import type { Source } from "./common/source.ts";

/** Every part is optional: what an ecosystem does not say, Foreman does without. */
export interface Ecosystem {
  /** How to find its projects, and what sets up and tests each. */
  projects?: Projects;
  /** What its package managers read and write. */
  installs?: Installs;
  /** What its tools leave among the source. */
  leftovers?: Leftovers;
  /** The variables that point its tools at a workspace. */
  environment?: Environment;
  /** The program of which a project may ask for a version. */
  runtime?: Runtime;
  /** What its tools keep in a home folder. */
  home?: HomeFolder;
  /** What its commands do. */
  commands?: Commands;
  /** The ways in which its projects give commands a name. */
  scripts?: Scripts[];
  /** Which files are tests, and how a command picks among them. */
  tests?: Tests;
  /** How to get results per test from its runners. */
  runners?: Runners;
  /** Its linters, and what configures them. */
  checks?: Checks;
  /** How to find the programs that serve a project's pages or its API. */
  apps?: AppFinder;
  /** Its tools for database migrations. */
  migrations?: MigrationTool[];
  /** An empty PostgreSQL server for any ecosystem's migrations, where this one can give one. */
  postgres?: EmptyDatabase;
  /** What can be told of a source file without running it. */
  source?: Source;
  /** How to read and alter its source. */
  language?: Language;
}

export interface Projects {
  /** The names of the files that make a folder a project. */
  marks?: RegExp;
  parts?: FindParts;
  workspace?: WorkspaceKind;
  /** For a repository whose root is no project of any ecosystem, and in which `parts` finds nothing. */
  partsWithoutManifest?: FindParts;
  /** The packages of a repository, and which of them each one uses. */
  packages?(files: ProjectFiles): Promise<Package[]>;
  /** For a project in which no part has a sweep. */
  lastSweep?(files: ProjectFiles): Promise<string | null>;
  /** The commands that fix lint and then format. */
  format?(files: ProjectFiles): Promise<string[]>;
}

export interface Package {
  folder: string;
  name: string;
  /** The names of the packages that it depends on, wherever those come from. */
  uses: string[];
}

export interface AppFinder {
  /** Those that the project starts for its own browser tests, which together are the whole app. */
  declared?(files: ProjectFiles): Promise<Server[]>;
  /** Those that its scripts or its frameworks suggest, the outermost first. */
  found?(files: ProjectFiles): Promise<Server[]>;
  /** The folder of its Playwright tests, if it has them, with an address for the app. */
  walkthroughFolder?(files: ProjectFiles): Promise<string | null>;
}

export interface Server {
  folder: string;
  /** It listens on `$PORT` if that is set and it can be told to, and otherwise on its usual port. */
  start: string;
  /** The file that it was found in. */
  from: string;
  url?: string;
  /** How many programs it starts that listen. One unless given. */
  listeners?: number;
  /** It only serves pages, which may call an API on another port. */
  isFrontEnd?: boolean;
  apiPort?: number;
}

export interface MigrationTool {
  /** The folders in which it keeps the project's migrations. */
  foldersIn(files: ProjectFiles): string[];
  /** Why the migrations in one of those are not one line, in a sentence that says what to do. */
  faultsIn(files: ProjectFiles, folder: string): Promise<string[]> | string[];
  /** How to apply them to an empty database; null if that is not known. */
  applier?(files: ProjectFiles, folder: string): Promise<Applier | null>;
}

export interface Applier {
  folder: string;
  command: string;
  /** It gets a PostgreSQL server, which `DATABASE_URL` names. Otherwise the project's own settings name a file. */
  needsPostgres: boolean;
}

export interface EmptyDatabase {
  /** Puts the server into `$FOREMAN_CHECK_TOOLS`. */
  install: string;
  /** A command that runs this one while the server listens, with its address in `DATABASE_URL`. */
  around(command: string): string;
}

export interface Installs {
  /** Globs for the ends of the paths of its manifests and lock files. */
  manifests: string[];
  locks?: LockRule;
  /** The packages that a manifest names; null if it is not one of this ecosystem's. It may throw on a malformed one. */
  dependenciesIn?(name: string, text: string): string[] | null;
  /** In a manifest that has one dependency a line: finds such a line, with the package's name as its first group. */
  dependencyLine?: RegExp;
  /** Commands that only install, so that a change of source cannot make their work stale. */
  commands?: RegExp[];
  /** For set-up, unless the user has given them other values. */
  variables?: Env;
  /** Its tools' words for a fetch that failed on the way. A package that does not exist is another matter. */
  failedDownloads?: RegExp[];
  /** Gitignore patterns of what set-up installs into a workspace, which survives between its uses. */
  folders?: string[];
  /** One of those that is also looked for in every folder above a file, and that a fixture may bring along. */
  packageFolder?: string;
  /** Beside manifests, the files that an install reads. */
  inputs?: RegExp;
  /** What an install writes among the source that depends on no source, and so cannot go stale. */
  lastingFiles?: RegExp;
  /** Whether set-up brings a program along, whatever the manifests say. */
  provides?(program: string, paths: readonly string[]): boolean;
  /** The command that runs the project's own install scripts, as `setup` does, without installing anything. */
  ownScripts?(files: ProjectFiles, setup: string, pkg: string): Promise<string | null>;
  /** The links among installed packages that lead to source in the user's checkout. Paths are absolute. */
  foreignLinks?(root: string, checkout: string, files: readonly string[]): Promise<string[]>;
}

export interface LockRule {
  /** Any one of these will do, so a project may change its package manager. */
  isLock(file: string): boolean;
  manifests: string[];
  /** In a manifest that has something to lock. */
  needsLock?: RegExp;
  /** Files that stand in for a lock file if they pin versions. */
  isPins?(file: string): boolean;
  /** By a lock file's name: the command that adds what the manifests beside it ask for, and keeps all other versions. */
  relock?: Record<string, string>;
}

export interface Leftovers {
  /** Gitignore patterns of untracked files that are never committed, whatever .gitignore says. */
  caches?: string[];
  /** Finds, at the start of a path, a folder of output whose name source may have too. */
  builtFolder?: RegExp;
  /** The names of its tools' logs. */
  logs?: RegExp;
  /** The names of folders that hold only other people's code, and are too large to look through. */
  unsearched?: string[];
  /** Globs for what runners and bundlers keep among the dependencies. */
  amongDependencies?: string[];
}

/** A workspace whose tree is in place. Set-up need not have run. */
export interface WorkspaceLayout {
  root: string;
  pkg: string;
  /** Relative to the root. */
  paths: readonly string[];
  /** A folder that lives as long as the workspace. */
  cache: string;
}

export interface Environment {
  /** Variables that tie a tool to the folder in which the user's shell happened to be. */
  tiedToCheckout?: RegExp;
  /** Variables that list folders, which may be in the user's checkout. */
  pathLists?: string[];
  /** Where a project's folder keeps the programs that it has installed. */
  programFolder?: string;
  /** Those to set, given the others. */
  variables?(workspace: WorkspaceLayout, env: Env): Env;
}

export interface Tests {
  /** Globs for the ends of the paths of tests, their fixtures and their snapshots. */
  files: string[];
  /** The same for files that exist only to configure, set up or start a runner. */
  runnerFiles?: string[];
  /** For other files: the part of their text that bears on how tests are run. It throws if the text is malformed. */
  runnerParts?: [glob: string, part: (text: string) => unknown][];
  /** The tests that live inside a source file, in pieces that layout does not change. */
  inline?: { file: RegExp; piecesOf(text: string): string[] };
  /** The names of its runners, and of what starts them. */
  programs?: string[];
  /** Whether a command picks tests by name or mark. */
  selectsByName?(words: readonly string[]): boolean;
  /** In a command that exits with 0 although tests fail. */
  hidesExitCode?: RegExp;
  /** The command that runs these test files alone; null if they are not this ecosystem's, or it knows none. */
  gateFor?(files: ProjectFiles, tests: readonly string[], sweep: string | null): Promise<string | null> | string | null;
  /** For a manifest that holds dependencies, test definitions and product alike. */
  mixedManifest?: MixedManifest;
  /** Tests that the type checker runs. */
  types?: TypeTests;
}

/** Each gives a new text made of two, or null if either is malformed. */
export interface MixedManifest {
  name: string;
  /** The new dependencies, with the old scripts. */
  withOldScripts(before: string, after: string): string | null;
  /** The new dependencies and whatever defines the gate, with the rest as it was. */
  withOldProduct(before: string, after: string, gate: string): string | null;
}

export interface TypeTests {
  file: RegExp;
  /** The files among the words of a type checker's output. */
  filesIn(output: string): string[];
  /** Whether it refuses tests for what they say of types, where `written` is their new text. */
  refuses(output: string, written: string): boolean;
}

/** A test that passed, and the file in which a failing one is to be put beside it. */
export interface CanaryPlace {
  file: string;
  source: string;
  /** For the failing test. */
  name: string;
  beside: TestResult;
  runners: readonly string[];
}

export interface Runners {
  /** By the name that its probe gives in its records. */
  readers?: Record<string, Reader>;
  /** The runners whose tests run the source in a browser, where a probe can leave no mark. */
  withBrowser?: string[];
  /** What has to be in the environment's lists for the probes in this folder to be loaded. */
  loaders?(probes: string): Orders["added"];
  /** Programs that get a shell script in front of them, which has the real one in `$real`. */
  shims?(probes: string): { programs: string[]; script: string }[];
  /** Variables that would make a runner think that it runs inside another. */
  inherited?: string[];
  /**
   * Variables that switch its task caches off. A cache must never answer for a run that Foreman needs, nor record an
   * exit code that a probe has changed. `scratch` is a folder that goes with the command.
   */
  withoutCaches?(env: Env, scratch: string): Env;
  /** Where no probe has spoken: the runner that the output shows, and the files that it could not load. */
  fromOutput?(output: string): { runner: string; unloadable: Unloadable[] } | null;
  /** The file's text with a failing test added; null if it is not this ecosystem's, or its runner takes none. */
  withCanary?(place: CanaryPlace): string | null;
}

/** A manifest's new text with the old definitions of checks; null if they are the same. It throws if either is malformed. */
export type CheckMix = (before: string, after: string, isCalled: (script: string) => boolean) => string | null;

export interface Checks {
  /** Their settings files are named after them. */
  linters: string[];
  /** Globs for the ends of the paths of other such files. */
  settings?: string[];
  /** By the name of a manifest that holds settings too. */
  mixes?: Record<string, CheckMix>;
  /** Where no CI says what to run: the commands that a project of this kind would, each in its folder. */
  usual?(files: ProjectFiles): Promise<{ folder: string; command: string }[]>;
  /** The command that a GitHub Action stands for, by its name in lower case. */
  actions?: Record<string, (inputs: Env) => string | null>;
  /** For a command that installs tools: one that puts them into `$FOREMAN_CHECK_TOOLS`. Null for any other. */
  toolInstall?(words: readonly string[]): string | null;
  /** The same for a program that CI would have got in a way of its own. */
  installerOf?(program: string): string | null;
  /** The variables with which those commands fill the folder `tools`, and checks find what is there. */
  toolVariables?(tools: string, env: Env): Env;
  /** The commands of a tree that judge a commit message, given its file. */
  messageHooks?(files: ProjectFiles): Promise<string[]>;
}
