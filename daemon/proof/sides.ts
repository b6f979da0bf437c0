import picomatch from "picomatch";
import { inPackage, inRepo } from "../ecosystems/common/folders.ts";
import type { TestResult } from "../ecosystems/common/report.ts";
import { isManifest } from "../ecosystems/installs.ts";
import {
  changesInlineTests,
  changesRunnerConfig,
  isTestSide,
  mayHoldInlineTests,
  mayHoldRunnerConfig,
} from "../ecosystems/test-files.ts";
import type { Change, Entry, Overlay } from "../git/repo.ts";
import type { Job } from "../host/work-log.ts";
import type { ClaimKind } from "../ledger/records.ts";
import { type CommandResult, labelOf } from "./command-result.ts";
import { checkScriptsOf, soleScriptOf } from "./gate.ts";
import type { ProofRunner } from "./proof-runner.ts";

/** What is to be proven: that `commit` does, over `base`, what its gate tests. Plain data, like every result here. */
export interface Claim {
  base: string;
  commit: string;
  gate: string;
  kind: ClaimKind;
  may_amend: readonly string[];
  /** Single tests that it may change or remove, in files that `may_amend` does not name. */
  amendable?: readonly string[];
  /** What the paths in `gate` and `may_amend` are relative to. The pipeline sets it from the project. */
  package?: string;
  /** The gates that had landed at `base`, nearest first. They serve as the sweep where none is known. */
  earlierGates: readonly string[];
  /** Those of the findings that an arbiter has overturned. */
  waivers: readonly string[];
  /** The text of one that must count as well. */
  walkthrough?: string;
}

export function sweepsOf(
  { project }: Pick<ProofRunner, "project">,
  earlierGates: readonly string[],
): readonly string[] {
  return project.sweep ? [project.sweep] : earlierGates;
}

/** A change, split. `tests`, `source` and `manifests` together are all of it. */
export interface Sides {
  all: Change[];
  tests: Change[];
  source: Change[];
  manifests: Change[];
  /** Source files whose own tests changed. */
  inline: Change[];
  runnerConfig: Change[];
}

/** What each check of one change is given, once its gate has passed. */
export interface CheckInput {
  runner: ProofRunner;
  claim: Claim;
  sides: Sides;
  /** The gate's passing run on the commit. */
  gate: CommandResult;
  job: Job;
}

export async function sidesOf(runner: Pick<ProofRunner, "repo" | "project">, claim: Claim): Promise<Sides> {
  const all = await runner.repo.changes(claim.base, claim.commit);
  const commands = [claim.gate, ...sweepsOf(runner, claim.earlierGates)];
  const pkg = runner.project.package;
  const checkScripts = commands.flatMap(checkScriptsOf).map((script) => inRepo(pkg, script));
  const scripts = new Set([...checkScripts, ...newJudge(claim.gate, pkg, all)]);
  const isTest = (change: Change): boolean =>
    scripts.has(change.path) || isTestSide(change.path, runner.project.testPaths, pkg);
  const source = all.filter((change) => !isTest(change) && !isManifest(change.path));
  const where = async (changes: Change[], test: typeof changesRunnerConfig): Promise<Change[]> => {
    const found: Change[] = [];
    for (const change of changes) {
      const [before, after] = await Promise.all([runner.repo.text(change.before), runner.repo.text(change.after)]);
      if (test(change.path, before, after)) found.push(change);
    }
    return found;
  };
  return {
    all,
    source,
    tests: all.filter(isTest),
    manifests: all.filter((change) => isManifest(change.path)),
    inline: await where(
      source.filter((change) => mayHoldInlineTests(change.path)),
      changesInlineTests,
    ),
    runnerConfig: await where(
      all.filter((change) => mayHoldRunnerConfig(change.path)),
      changesRunnerConfig,
    ),
  };
}

/** The changes to files that held tests already. */
export function amendedTests({ tests, inline }: Sides): Change[] {
  return [...tests, ...inline].filter((change) => change.before !== null);
}

const PROSE = /\.(md|txt|rst)$|(^|\/)\.[^/]*$/;

/** A new script that is all of the gate judges the code beside it. Its own absence must not pose as the failure. */
function newJudge(gate: string, pkg: string | undefined, all: readonly Change[]): string[] {
  const sole = soleScriptOf(gate);
  const script = all.find((change) => change.before === null && sole && change.path === inRepo(pkg, sole));
  const hasSubject = all.some((change) => change !== script && !isManifest(change.path) && !PROSE.test(change.path));
  return script && hasSubject ? [script.path] : [];
}

/** An overlay that takes these changes back. */
export function undoing(changes: readonly Change[]): Overlay {
  // Removals first, so that a file and a folder can trade places.
  const entries = changes.map((change): [string, Entry | null] => [change.path, change.before]);
  return new Map(entries.sort(([, a], [, b]) => Number(a !== null) - Number(b !== null)));
}

export function pathsOf(changes: readonly Change[]): string[] {
  return changes.map((change) => change.path);
}

/** Whether the plan lets the card change this test file. A glob that names a folder covers what is in it. */
export function mayAmend(claim: Pick<Claim, "may_amend" | "package">, file: string | null): boolean {
  const globs = claim.may_amend.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  return file !== null && picomatch.isMatch(inPackage(claim.package, file), globs, { dot: true });
}

export function mayAmendTest(claim: Claim, test: TestResult): boolean {
  return mayAmend(claim, test.file) || (claim.amendable?.includes(labelOf(test)) ?? false);
}
