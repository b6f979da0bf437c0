import { mkdir, realpath } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { AppMemory, Apps } from "../app/apps.ts";
import { WALKTHROUGH_GATE } from "../app/find.ts";
import { packageScriptsOf } from "../ecosystems/scripts.ts";
import type { Overlay, Repo } from "../git/repo.ts";
import { requireSpace } from "../host/disk.ts";
import { inTempFolder, readEnds, remove } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { Halt } from "../host/interruption.ts";
import type { Redact } from "../host/work-log.ts";
import { type Job, WorkLog } from "../host/work-log.ts";
import { describeDenials } from "../sandbox/denials.ts";
import { sandboxFor } from "../workspaces/confinement.ts";
import { givenChecksOf, type Project } from "../workspaces/project.ts";
import type { Purpose } from "../workspaces/workspaces.ts";
import { type Workspace, Workspaces } from "../workspaces/workspaces.ts";
import { Baselines } from "./baselines.ts";
import type { CommandResult } from "./command-result.ts";
import { describeResult, hasFailed, testsOf, withDownloads } from "./command-result.ts";
import { bestOf, failsBlindly } from "./comparison.ts";
import { Passes } from "./passes.ts";
import { observeTests } from "./runners/observe.ts";
import { recordSuiteTime } from "./suite-time.ts";
import { testLockOf } from "./test-lock.ts";

/** A commit, with some of its files taken from elsewhere or left out. */
export interface MixedTree {
  commit: string;
  overlay?: Overlay;
}

export interface CommandOptions {
  /** What the command is run for, in the log. */
  purpose: string;
  /** In place of a command that is too long to read. */
  shownAs?: string;
  limitMs?: number;
  memoryBytes?: number;
  /** Keep the output, and the set-up's, out of the card's log, which its executor can read. */
  secret?: boolean;
  /** No other command of the repository runs meanwhile. */
  alone?: boolean;
  /** Variables to set, given those that the command would have. */
  env?(given: Env): Env;
  /** A folder from `inScratch`, which a confined command may write to as well. */
  writable?: string;
  /** It is a check that Foreman found by itself. It may well be unable to run here, which must not halt anything. */
  isFound?: boolean;
  /** Sees the workspace as the command left it. */
  afterwards?(workspace: Workspace, result: CommandResult): Promise<void>;
}

export interface RunnerOptions {
  /** All but `proof` start from nothing: a new folder, a new set-up, and no baseline but those in the runner's folder. */
  purpose?: Exclude<Purpose, "agent">;
  takesFailedBaselines?: boolean;
  /** What a `fresh` runner takes over from the one that lends it. */
  inherited?: { passes: Passes; told: Set<string>; user?: string };
}

/** What outlasts a job, as each job of a run has a runner of its own. */
interface Memory {
  /** What a person has been told of. */
  told: Set<string>;
  apps: AppMemory;
  passes: Passes;
  /** The last sweep and the tree check use workspaces under this name, so one install from nothing serves both. */
  closingUser: string;
}

/** By a runner's folder, until it is closed. */
const memories = new Map<string, Memory>();

/** Runs commands on mixed trees, in workspaces that no agent has worked in. Every check of the proof is a call to `run`. */
export class ProofRunner {
  readonly repo: Repo;
  readonly workspaces: Workspaces;
  readonly baselines: Baselines;
  readonly apps: Apps;
  readonly passes: Passes;
  readonly isFresh: boolean;
  readonly #memory: Memory;

  /** `folder` is for output and baselines. */
  constructor(
    readonly host: Host,
    readonly project: Project,
    private readonly folder: string,
    { purpose = "proof", takesFailedBaselines: takesFailures, inherited }: RunnerOptions = {},
  ) {
    this.repo = project.repo;
    this.workspaces = new Workspaces(host, project, purpose, inherited?.user);
    this.isFresh = purpose === "fresh";
    const remembered = purpose === "proof" ? path.join(this.workspaces.pool.folder, "baselines") : null;
    this.baselines = new Baselines(project, { own: path.join(folder, "baselines"), remembered, takesFailures });
    this.#memory = (purpose !== "fresh" && memories.get(folder)) || {
      told: inherited?.told ?? new Set(),
      apps: new AppMemory(),
      passes: inherited?.passes ?? new Passes(),
      closingUser: crypto.randomUUID(),
    };
    this.passes = this.#memory.passes;
    if (purpose !== "fresh") memories.set(folder, this.#memory);
    this.apps = new Apps({ host, project, workspaces: this.workspaces }, this.#memory.apps);
  }

  /** Lends a runner that starts from nothing. With a `folder` of its own, it knows no baseline either. */
  async fresh<T>(
    work: (runner: ProofRunner) => Promise<T>,
    { folder = this.folder, isClosing = false } = {},
  ): Promise<T> {
    const { passes, told, closingUser } = this.#memory;
    const inherited = { passes, told, user: isClosing ? closingUser : undefined };
    const runner = new ProofRunner(this.host, this.project, folder, { purpose: "fresh", inherited });
    try {
      return await work(runner);
    } finally {
      await runner.#memory.apps.close();
    }
  }

  async run(mix: MixedTree, command: string, job: Job, options: CommandOptions): Promise<CommandResult> {
    const setUpJob = options.secret
      ? { signal: job.signal, subject: job.subject, isSecret: true, log: new WorkLog(devNull, job.log.redact) }
      : job;
    return this.inside(mix, setUpJob, (workspace) => this.runInside(workspace, command, job, options));
  }

  /** For several commands in one workspace, which `inside` gives. */
  async runInside(workspace: Workspace, command: string, job: Job, options: CommandOptions): Promise<CommandResult> {
    // Its walkthrough is run apart, so as a command it only asks that the tree can be set up.
    if (command === WALKTHROUGH_GATE)
      return { command, code: 0, timedOut: false, durationMs: 0, report: null, output: "" };
    const alone = options.alone || this.project.exclusiveTests || false;
    const once = (): Promise<CommandResult> => this.#try(workspace, command, job, options);
    const run = (): Promise<CommandResult> =>
      testLockOf(this.repo.root).run(alone, job.signal, options.isFound ? once : () => withDownloads(once));
    const isSweep = command === this.project.sweep || command === this.project.extraSweep;
    const takesTurns = isSweep && !(await workspace.sandbox.isSealed());
    const result = await (takesTurns ? this.host.mutex.hold(`sweep ${this.repo.root}`, job.signal, run) : run());
    // With variables of a check's making, it runs on altered source.
    if (command === this.project.sweep && !options.env && !failsBlindly(result))
      await recordSuiteTime(this.host.home, this.repo.root, this.project.package, result.durationMs);
    await options.afterwards?.(workspace, result);
    return result;
  }

  /** Runs a gate that should pass. One that fails beside other commands is run once more alone before it is blamed. */
  async runGate(commit: string, gate: string, job: Job, purpose: string): Promise<CommandResult> {
    const first = await this.run({ commit }, gate, job, { purpose });
    await this.#tellOfDenials(first, job);
    if (!hasFailed(first) || !first.overlapped) return first;
    const second = await this.run({ commit }, gate, job, { purpose: `${purpose}, alone`, alone: true });
    if (!hasFailed(second)) await this.takeTurns(gate, job);
    return second;
  }

  /** For a gate that has passed before: a second run tells a flaky one from a broken one. */
  async runSteadyGate(commit: string, gate: string, job: Job, purpose: string): Promise<CommandResult> {
    const first = await this.runGate(commit, gate, job, purpose);
    return hasFailed(first) && !first.timedOut ? this.runGate(commit, gate, job, purpose) : first;
  }

  /** The executor hears of them with its rejection, but only a person can grant anything. */
  async #tellOfDenials({ command, denials = [] }: CommandResult, job: Job): Promise<void> {
    const fresh = denials.filter((denial) => this.isNews(denial));
    if (fresh.length > 0) await job.notice?.(`\`${command}\` failed.${describeDenials(fresh)}`);
  }

  /** True the first time that it is asked about this matter, so that a person is told once. */
  isNews(matter: string): boolean {
    const { told } = this.#memory;
    return !told.has(matter) && Boolean(told.add(matter));
  }

  /** `command` failed beside others, and passed alone. */
  async takeTurns(command: string, job: Job): Promise<void> {
    const lock = testLockOf(this.repo.root);
    if (lock.isExclusive) return;
    lock.isExclusive = true;
    const advice = "Set exclusive_tests to start that way, or give each $FOREMAN_WORKER a database of its own.";
    await job.notice?.(`\`${command}\` failed beside other tests and passed alone, so tests now take turns. ${advice}`);
  }

  async inside<T>(mix: MixedTree, job: Job, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const tree = await this.repo.overlay(mix.commit, mix.overlay ?? new Map());
    return this.workspaces.use({ head: mix.commit, tree }, job, work);
  }

  inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
    return inTempFolder(this.folder, work);
  }

  /** In a folder as it is, with no set-up. */
  runIn(folder: string, command: string, job: Job, purpose: string): Promise<CommandResult> {
    return this.inScratch(async (state) => {
      const sandbox = await sandboxFor(this.host, this.project, { folder, files: [], state });
      return this.#try({ folder, cwd: folder, env: this.project.env, sandbox }, command, job, { purpose });
    });
  }

  /** Not below FOREMAN_HOME: tools look for a project in the folders above, and the user's home may hold one. */
  runInEmptyFolder(command: string, job: Job): Promise<CommandResult> {
    return inTempFolder(tmpdir(), async (folder) =>
      this.runIn(await realpath(folder), command, job, "gate in an empty folder"),
    );
  }

  /**
   * A command's result on a commit as it is. It is found once for each tree; each sweep that lands is the next one.
   * A failure here excuses the same one later, so it counts only if a second run has it too.
   */
  async baseline(commit: string, command: string, job: Job, { anew = false } = {}): Promise<CommandResult> {
    return this.findingBaseline(commit, command, job, async () => {
      const known = await this.baselines.known(commit, command);
      if (known && !(anew && known.remembered)) return known;
      const first = await this.run({ commit }, command, job, { purpose: "baseline" });
      const again = (): Promise<CommandResult> =>
        this.run({ commit }, command, job, { purpose: "baseline, once more", alone: first.overlapped });
      const result = hasFailed(first) && !first.timedOut ? bestOf(first, await again()) : first;
      if (result.denials && [this.project.sweep, ...givenChecksOf(this.project)].includes(command)) {
        const problem = "This already fails for want of a grant, and would excuse any change that breaks it:";
        throw new Halt("sweep_failing", `${problem} ${describeResult(result)}`);
      }
      await this.baselines.keep(commit, result);
      return result;
    });
  }

  /** Whoever needs this baseline meanwhile waits for `work`, which may keep it. `work` must ask for no baseline itself. */
  async findingBaseline<T>(commit: string, command: string, job: Job, work: () => Promise<T>): Promise<T> {
    return this.host.mutex.hold(this.folder + (await this.baselines.nameOf(commit, command)), job.signal, work);
  }

  /** Its own baselines go too: whoever resumes a run may have mended what made one fail. */
  async close(job: Job): Promise<void> {
    testLockOf(this.repo.root).isExclusive = false;
    memories.delete(this.folder);
    await this.#memory.apps.close();
    await remove(path.join(this.folder, "baselines"));
    await this.workspaces.close(job);
  }

  #try(
    {
      folder: root,
      cwd,
      files,
      sandbox,
      env: callerEnv,
    }: Pick<Workspace, "folder" | "cwd" | "env" | "sandbox"> & Partial<Workspace>,
    command: string,
    job: Job,
    options: CommandOptions,
  ): Promise<CommandResult> {
    return inTempFolder(this.folder, async (folder) => {
      const [scratch, outputFile] = [path.join(folder, "scratch"), path.join(folder, "output")];
      await mkdir(scratch);
      const { env, read, readSteps, readDiagnostics } = await observeTests({
        root,
        cwd,
        files,
        scratch,
        command,
        env: { ...callerEnv, ...options.env?.(callerEnv), CI: "1" },
        // A linter that fails already must not hide the type check after it.
        hasSteps: options.isFound && packageScriptsOf(command).length > 0,
      });
      const shown = options.shownAs ?? command;
      job.log.heading(`${options.purpose}: ${shown}`);
      const startedMs = this.host.clock.awakeMs();
      const limitMs = Math.min(options.limitMs ?? Number.POSITIVE_INFINITY, this.project.limitMs);
      const launch = { command, cwd, env, outputFile, limitMs, memoryBytes: options.memoryBytes, signal: job.signal };
      const writable = options.writable ? [scratch, options.writable] : [scratch];
      const watched = {
        root: this.repo.root,
        purpose: options.purpose,
        command: shown,
        outputFile,
        job: { ...job, isSecret: options.secret || job.isSecret },
      };
      const { denialsIn, ...exit } = await this.host.running.watch(watched, () =>
        sandbox.run(launch, { kind: "command", writable }),
      );
      await requireSpace(folder);
      const durationMs = this.host.clock.awakeMs() - startedMs;

      const output = options.secret
        ? ""
        : job.log.redact(await readEnds(outputFile, 16_000)).replaceAll(`${root}/`, "");
      const ending = exit.timedOut ? "timed out" : `exit ${exit.code}`;
      job.log.write(`${output.trimEnd()}\n(${ending}, ${(durationMs / 1000).toFixed(1)} s)`.trimStart());
      const report = await read(outputFile);
      const steps = await readSteps();
      const code = exit.code || (steps.find((step) => step.kind === "tests" && step.code !== 0)?.code ?? 0);
      const result: CommandResult = { command, ...exit, code, durationMs, report, steps, output };
      const isCheck = options.isFound || givenChecksOf(this.project).includes(command);
      if (isCheck && exit.code !== 0 && !report) result.diagnostics = await readDiagnostics(outputFile);
      maskResult(result, job.log.redact, options.secret);
      const messages = [...testsOf(result), ...(report?.unloadable ?? [])].map(({ message }) => message ?? "");
      const denials = hasFailed(result) && !options.secret ? denialsIn([...messages, output].join("\n")) : [];
      if (denials.length > 0) result.denials = denials;
      return result;
    });
  }
}

/** Takes secrets out of all that was read from a command. With `isHidden`, nothing of a step's output stays. */
function maskResult(result: CommandResult, redact: Redact, isHidden = false): void {
  const { report, steps = [] } = result;
  // A parameter may be part of a name.
  for (const test of testsOf(result)) test.name = redact(test.name);
  for (const step of steps) step.output = isHidden ? "" : redact(step.output);
  const diagnostics = [result, ...steps].flatMap((one) => one.diagnostics ?? []);
  for (const item of [...testsOf(result), ...(report?.unloadable ?? []), ...diagnostics])
    item.message &&= redact(item.message);
}
