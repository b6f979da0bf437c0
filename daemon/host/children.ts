import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, closeSync, openSync, statSync, truncateSync } from "node:fs";
import { constants, totalmem } from "node:os";
import type { Readable, Writable } from "node:stream";
import type { Env } from "../../shared/util/env.ts";
import { digest } from "../../shared/util/paths.ts";
import { type Clock, withTimeLimit } from "./clock.ts";
import { descendantsOf, memoryOf, pidsWithEnv, signalProcess, startTimeOf } from "./process-table.ts";

export interface ChildRecord {
  pid: number;
  start_time: string;
}

/** Where children are written down, so that the next daemon can end those that a crash left behind. */
export interface ChildRegistry {
  add(child: ChildRecord): Promise<void>;
  remove(pid: number): Promise<void>;
  list(): Promise<ChildRecord[]>;
}

export interface Pipes {
  stdin: Writable;
  stdout: Readable;
}

export interface Launch {
  /** Run by `sh -c`. */
  command: string;
  cwd: string;
  env: Env;
  /** Standard output and error are appended to this file. */
  outputFile: string;
  input?: string;
  /** Takes over standard input and output, so that only standard error goes to the file. It must read the output. */
  talk?(pipes: Pipes): void;
  /** Its first process only waits for the real one, and would not pass a signal on. */
  isWrapped?: boolean;
  limitMs: number;
  /** It is ended if it holds more. The usual limit holds in any case. */
  memoryBytes?: number;
  signal: AbortSignal;
}

export interface Exit {
  /** As a shell reports it: 128 and more for a signal. */
  code: number;
  timedOut: boolean;
  /** The most memory that it was seen to hold. */
  peakBytes?: number;
}

/** Descendants inherit this variable, so it finds those that left the process group. */
const MARK = "FOREMAN_CHILD";
const GRACE_MS = 2000;
const OUTPUT_BYTES = 256 * 2 ** 20;
const CHECK_MS = 200;
/** Most commands are over by then, and reading the process table takes milliseconds. */
const MEASURED_AFTER_MS = 700;
const KEPT_OF_A_FLOOD_BYTES = 4000;

/** A container's limit counts as the machine's. Without one, that reads as 0 or as a huge number. */
export const MACHINE_BYTES = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
const USUAL_MEMORY_BYTES = MACHINE_BYTES * 0.75;

/** What one command has taken so far. */
interface Consumption {
  pid?: number;
  peakBytes: number;
}

/** Starts every command. Each has a process group and a time limit, and nothing that it starts outlives it. */
export class Children {
  readonly #family: string;

  constructor(
    home: string,
    private readonly registry: ChildRegistry,
    private readonly clock: Clock,
  ) {
    this.#family = digest(home);
  }

  /** Whether this environment belongs to a descendant of a command that this home's daemon started. */
  started(env: Env): boolean {
    return env[MARK]?.startsWith(this.#family) ?? false;
  }

  /** Throws the signal's reason if it aborts, but only once the command is gone. */
  run(launch: Launch): Promise<Exit> {
    launch.signal.throwIfAborted();
    return withTimeLimit(this.clock, launch.limitMs, launch.signal, async (signal, expired) => {
      const outputFrom = sizeOf(launch.outputFile);
      const memoryBytes = Math.min(launch.memoryBytes ?? USUAL_MEMORY_BYTES, USUAL_MEMORY_BYTES);
      const taken: Consumption = { peakBytes: 0 };
      const startedMs = this.clock.awakeMs();
      const excess = new AbortController();
      // The command writes to the file directly, so only its size can tell.
      const timer = setInterval(() => {
        const isMeasured = this.clock.awakeMs() - startedMs >= MEASURED_AFTER_MS;
        if (isMeasured && taken.pid) taken.peakBytes = Math.max(taken.peakBytes, memoryOf(taken.pid));
        if (sizeOf(launch.outputFile) - outputFrom > OUTPUT_BYTES) excess.abort("output");
        else if (taken.peakBytes > memoryBytes) excess.abort("memory");
      }, CHECK_MS);
      const code = await this.#supervise(launch, taken, AbortSignal.any([signal, excess.signal])).finally(() =>
        clearInterval(timer),
      );
      launch.signal.throwIfAborted();
      const { peakBytes } = taken;
      if (!excess.signal.aborted) return { code, timedOut: expired(), peakBytes };
      const isFlood = excess.signal.reason === "output";
      if (isFlood) truncateSync(launch.outputFile, outputFrom + KEPT_OF_A_FLOOD_BYTES);
      const limit = isFlood
        ? `a command may write at most ${megabytes(OUTPUT_BYTES)}`
        : `this command may hold at most ${megabytes(memoryBytes)} of memory`;
      appendFileSync(launch.outputFile, `\n[Foreman ended it: ${limit}.]\n`);
      return { code: code || 1, timedOut: false, peakBytes };
    });
  }

  async #supervise(launch: Launch, taken: Consumption, signal: AbortSignal): Promise<number> {
    const mark = `${this.#family}.${crypto.randomUUID()}`;
    const output = openSync(launch.outputFile, "a");
    const child = spawn("/bin/sh", ["-c", launch.command], {
      cwd: launch.cwd,
      env: { ...launch.env, PWD: launch.cwd, [MARK]: mark },
      stdio: [launch.talk || launch.input !== undefined ? "pipe" : "ignore", launch.talk ? "pipe" : output, output],
      detached: true,
    });
    closeSync(output);
    const exited = once(child, "exit") as Promise<[number | null, NodeJS.Signals | null]>;
    const { pid } = child;
    if (pid === undefined) return exited.then(() => 127);
    taken.pid = pid;
    const { stdin, stdout } = child;
    // A command need not read its input.
    stdin?.on("error", () => {});
    if (!launch.talk) stdin?.end(launch.input);

    let cancelKill = (): void => {};
    let descendants: ChildRecord[] = [];
    const terminate = (): void => {
      // One that has left the group and dropped the mark can be found only while its parent lives.
      descendants = descendantsOf(pid);
      askToEnd(pid, launch.isWrapped ? descendants : []);
      cancelKill = this.clock.after(signal.reason === "memory" ? 0 : GRACE_MS, () => signalProcess(-pid, "SIGKILL"));
    };
    signal.addEventListener("abort", terminate, { once: true });
    try {
      if (stdin && stdout) launch.talk?.({ stdin, stdout });
      await this.registry.add({ pid, start_time: startTimeOf(pid) ?? "" });
      const [code, signalName] = await exited;
      return code ?? 128 + constants.signals[signalName ?? "SIGKILL"];
    } finally {
      signal.removeEventListener("abort", terminate);
      cancelKill();
      signalProcess(-pid, "SIGKILL");
      for (const { pid, start_time } of descendants) if (startTimeOf(pid) === start_time) signalProcess(pid, "SIGKILL");
      killMarked(mark);
      if (stdout) await this.#drain(stdout);
      await this.registry.remove(pid);
    }
  }

  /** The last lines may still be in the pipe. A process that got away could hold it open for ever. */
  async #drain(stdout: Readable): Promise<void> {
    if (stdout.closed) return;
    const cancel = this.clock.after(GRACE_MS, () => stdout.destroy());
    await new Promise((resolve) => stdout.once("close", resolve));
    cancel();
  }

  /** At start-up: ends whatever the last daemon left running. */
  async endOrphans(): Promise<void> {
    for (const { pid, start_time } of await this.registry.list()) {
      if (startTimeOf(pid) === start_time) signalProcess(-pid, "SIGKILL");
      await this.registry.remove(pid);
    }
    killMarked(this.#family);
  }
}

/** A sandbox would end at once, and take with it the time that the processes inside need to save their work. */
export function askToEnd(group: number, inSandbox: readonly ChildRecord[]): void {
  // The first is the sandbox's own. While it is alone, the command has not started.
  if (inSandbox.length <= 1) signalProcess(-group, "SIGTERM");
  else for (const { pid } of inSandbox) signalProcess(pid, "SIGTERM");
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`;
}

/** Looks again after each kill, as a process may have forked meanwhile. */
function killMarked(prefix: string): void {
  const killed = new Set<number>();
  for (;;) {
    const fresh = pidsWithEnv(`${MARK}=${prefix}`).filter((pid) => !killed.has(pid));
    if (fresh.length === 0) return;
    for (const pid of fresh) {
      killed.add(pid);
      signalProcess(pid, "SIGKILL");
    }
  }
}
