// The commands that the checks of depth run on altered source, and the budget that they share.

import { readdir } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import type { TestResult } from "../ecosystems/common/report.ts";
import { languageOf } from "../ecosystems/languages.ts";
import { isTestSide } from "../ecosystems/test-files.ts";
import type { Overlay } from "../git/repo.ts";
import { MACHINE_BYTES } from "../host/children.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import { type ChangedFile, overlayOf } from "./code/changed-code.ts";
import { type CommandResult, hasPassed, labelOf, labelsOf, passedTests, testsOf } from "./command-result.ts";
import type { CheckInput } from "./sides.ts";

const USUAL = { runs: 8, limitMs: 3 * 60_000 };

/** The files to alter, given the folder in which their probes are to leave marks. */
export type Alteration = (marksFolder: string) => (readonly [ChangedFile, string])[];

export interface AlteredRun {
  /** Null where set-up cannot build the altered source. */
  result: CommandResult | null;
  marks: Set<string>;
}

export class DepthRuns {
  /** Whether the gate runs only the witnesses, as far as its runner allows. */
  isNarrowed = false;
  #left: number;
  #spentMs = 0;
  #lastMs: number;
  #otherTests: Overlay = new Map();

  /** `otherFiles` differ from the change's commit in every run. */
  constructor(
    readonly input: CheckInput,
    readonly witnesses: readonly TestResult[],
    private readonly otherFiles: Overlay = new Map(),
  ) {
    this.#left = input.runner.project.depthRuns ?? USUAL.runs;
    this.#lastMs = input.gate.durationMs;
  }

  get spentMs(): number {
    return this.#spentMs;
  }

  /** Why no further run of the gate may start, if `reserved` of them are to be kept back. */
  limit(reserved = 0): "runs" | "time" | null {
    if (this.#left <= reserved) return "runs";
    return this.#spentMs + this.#lastMs > (this.input.runner.project.depthLimitMs ?? USUAL.limitMs) ? "time" : null;
  }

  /** Any runner leaves out a file that is not there. One that the gate or a witness's file names has to stay. */
  async narrow(): Promise<void> {
    const { runner, claim, gate } = this.input;
    const own = new Set(this.witnesses.flatMap(({ file }) => file ?? []));
    const texts = await Promise.all([...own].map((file) => runner.repo.read(claim.commit, file)));
    const named = [claim.gate, ...texts].join("\n");
    const others = [...new Set(testsOf(gate).flatMap(({ file }) => file ?? []))].filter(
      (file) =>
        !own.has(file) &&
        !isTestedByFolder(file) &&
        isTestSide(file, runner.project.testPaths, claim.package) &&
        !named.includes(path.parse(file).name),
    );
    this.#otherTests = new Map(others.map((file) => [file, null]));
    this.isNarrowed = own.size > 0 && (others.length > 0 || [...own].every(isTestedByFolder));
  }

  async gate(purpose: string, alter: Alteration, { isWhole = false } = {}): Promise<AlteredRun> {
    const { runner, claim, gate } = this.input;
    const startedMs = runner.host.clock.awakeMs();
    this.#left -= 1;
    // Altered code can leave a test waiting for ever.
    const limitMs = 10_000 + 5 * gate.durationMs;
    // Or fill the memory. A gate that ends at once was never measured, hence the floor.
    const memoryBytes = Math.max(4 * (gate.peakBytes ?? 0), MACHINE_BYTES / 8, 2 ** 30);
    const run = await this.command(claim.gate, { purpose, limitMs, memoryBytes }, alter, this.isNarrowed && !isWhole);
    this.#lastMs = runner.host.clock.awakeMs() - startedMs;
    this.#spentMs += this.#lastMs;
    return run;
  }

  /** Outside the budget. */
  command(
    command: string,
    options: { purpose: string; limitMs?: number; memoryBytes?: number },
    alter: Alteration,
    isNarrowed = false,
  ): Promise<AlteredRun> {
    const { runner, claim, job } = this.input;
    return runner.inScratch(async (writable) => {
      const texts = alter(writable);
      const overlay = new Map([
        ...this.otherFiles,
        ...(isNarrowed ? this.#otherTests : []),
        ...(await overlayOf(runner.repo, texts)),
      ]);
      const env = (given: Env): Env =>
        Object.assign({}, ...texts.map(([{ language }]) => language.env?.(given, isNarrowed ? this.witnesses : null)));
      const result = await runner
        .run({ commit: claim.commit, overlay }, command, job, { ...options, env, writable })
        .catch((error: unknown) => (error instanceof SetupFailed ? null : Promise.reject(error)));
      return { result, marks: new Set(await readdir(writable)) };
    });
  }

  /** Whether every witness passed; for a gate that counts by exit code, whether that did. */
  passes(result: CommandResult | null): boolean {
    if (!result || result.timedOut) return false;
    if (this.witnesses.length === 0) return hasPassed(result);
    const [passed, seen] = [labelsOf(passedTests(result)), labelsOf(testsOf(result))];
    // A parameter such as the time gives a test another name in each run.
    const cleanFiles = new Set(hasPassed({ ...result, code: 0 }) ? passedTests(result).map(({ file }) => file) : []);
    return this.witnesses.every((test) =>
      seen.has(labelOf(test)) ? passed.has(labelOf(test)) : cleanFiles.has(test.file),
    );
  }
}

function isTestedByFolder(file: string): boolean {
  return languageOf(file)?.isTestedByFolder === true;
}
