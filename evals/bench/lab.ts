// A scratch home for one benchmark, and the ways to time things in it.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Env } from "../../shared/util/env.ts";
import { type Home, homeAt } from "../../shared/util/paths.ts";

/** One line of the report. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The bound that it should keep. */
  target?: { most: number } | { least: number };
  /** The readings behind a ratio. */
  detail?: string;
}

export type Benchmark = (lab: Lab) => Promise<Figure[]>;

export interface Call {
  args: string[];
  cwd?: string;
  input?: string;
}

export const FOREMAN: string = path.join(PACKAGE_ROOT, "dist", "foreman.cjs");
const BARE_NODE: Call = { args: ["-e", "0"] };
const ROUNDS = 21;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export class Lab {
  readonly root: string = realpathSync(mkdtempSync("/tmp/fm-bench-"));
  readonly home: Home = homeAt(path.join(this.root, ".foreman"));
  /** Bare, as NODE_EXTRA_CA_CERTS alone can triple Node's start and flatter every ratio. */
  readonly env: Env = {
    PATH: `${path.dirname(process.execPath)}:${process.env.PATH}`,
    HOME: this.root,
    FOREMAN_HOME: this.home.root,
    // The agents of some benchmarks leave their times there.
    FOREMAN_WRITABLE: this.root,
    FOREMAN_SUMMARIES: "off",
    GIT_CONFIG_NOSYSTEM: "1",
  };

  constructor() {
    this.write(".gitconfig", "[user]\n\tname = Bench\n\temail = bench@example.test\n");
  }

  write(name: string, content: string): string {
    const file = path.resolve(this.root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** Throws unless it exits with 0. */
  exec(program: string, { args, cwd = this.root, input }: Call): string {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, input, env: this.env, maxBuffer: 2 ** 30 });
    if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}: ${stderr}${stdout}`);
    return stdout.toString();
  }

  foreman<Output>(args: string[], cwd?: string): Output {
    return JSON.parse(this.exec(process.execPath, { args: [FOREMAN, ...args, "--json"], cwd })) as Output;
  }

  /** A repository with these files in its one commit. */
  repo(name: string, files: Record<string, string>): string {
    for (const [file, content] of Object.entries(files)) this.write(path.join(name, file), content);
    const cwd = path.join(this.root, name);
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-q", "-m", "Start"],
    ])
      this.exec("git", { args, cwd });
    return cwd;
  }

  timeNode(call: Call): number {
    const start = performance.now();
    this.exec(process.execPath, call);
    return performance.now() - start;
  }

  nodeStartMs(): number {
    return median(Array.from({ length: ROUNDS }, () => this.timeNode(BARE_NODE)));
  }

  /** The two take turns, so that a busy moment slows both. `between` is not timed. */
  inNodeStarts(name: string, call: Call, most: number, between?: () => void): Figure {
    const rounds = Array.from({ length: ROUNDS }, () => {
      between?.();
      return { bare: this.timeNode(BARE_NODE), own: this.timeNode(call) };
    });
    const bare = median(rounds.map(({ bare }) => bare));
    const own = median(rounds.map(({ own }) => own));
    return {
      name,
      value: own / bare,
      unit: "Node starts",
      target: { most },
      detail: `${own.toFixed(0)} ms / ${bare.toFixed(0)} ms`,
    };
  }

  /** Linux only: resident now (`VmRSS`), or at its peak (`VmHWM`). */
  daemonMegabytes(field: "VmRSS" | "VmHWM"): number {
    return this.#daemonStatus()(field) / 1024;
  }

  /** Linux only: how often the daemon's main thread wakes in this time. */
  async daemonWakeUps(ms: number): Promise<number> {
    const status = this.#daemonStatus();
    await sleep(1000);
    const before = status("voluntary_ctxt_switches");
    await sleep(ms);
    return status("voluntary_ctxt_switches") - before;
  }

  #daemonStatus(): (field: string) => number {
    const { pid } = this.foreman<{ daemon: { pid: number } }>(["daemon", "status"]).daemon;
    return (field) =>
      Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  }

  close(): void {
    this.foreman(["daemon", "stop"]);
    rmSync(this.root, { recursive: true, force: true });
  }
}
