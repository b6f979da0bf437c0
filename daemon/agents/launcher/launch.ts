// Runs an agent's program once, and sees to it that it ends.

import { appendFile } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { clip, shellWord } from "../../../shared/util/text.ts";
import { commandOf } from "../../ecosystems/common/commands.ts";
import type { Exit, Launch, Pipes } from "../../host/children.ts";
import { readBytes, readEnds, remove } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { Halt } from "../../host/interruption.ts";
import { programOnPath } from "../../host/programs.ts";
import type { Job } from "../../host/work-log.ts";
import { describeDenials } from "../../sandbox/denials.ts";
import type { Readings } from "../readings.ts";
import type { Agent, AgentInput, Invocation } from "./agent.ts";
import { findProgram } from "./lookup.ts";
import { type Progress, Report } from "./report.ts";

/** How long a program may stay on after its result. */
const GRACE_MS = 5000;

/** An agent, as one caller has it. */
export interface Launcher {
  host: Host;
  agent: Agent;
  /** The caller's environment. The program is looked up in this, where no worktree can shadow it. */
  env: Env;
  /** For an agent that has no program of its own. Run by `sh -c`. */
  command?: string | null;
  /** How long it may be silent. */
  idleMs?: number;
}

export interface Start extends Pick<AgentInput, "folder" | "scratch" | "env" | "sandbox"> {
  invocation: Invocation;
  limitMs: number;
  readings?: Readings;
  /** Gets the report once, however the program ends. */
  onEnd?(report: Report): Promise<void>;
}

export interface AgentExit {
  report: Report;
  /** `dismissed`: it stayed on after its result, or after an error that retries would not mend, or has read all that it may. */
  end: "exited" | "dismissed" | "silent" | "timed_out";
  code: number | null;
  stderr: string;
}

/** Throws the job's reason if it aborts. */
export async function launch(launcher: Launcher, start: Start, job: Job): Promise<AgentExit> {
  const { host, agent, idleMs } = launcher;
  const { clock } = host;
  const { invocation, limitMs } = start;
  const command = [await programOf(launcher), ...invocation.args.map(shellWord)].join(" ");
  const ender = new AbortController();
  const timers = { silent: (): void => {}, dismissed: (): void => {} };
  const endIn = (end: keyof typeof timers, ms: number): void => {
    timers[end]();
    timers[end] = clock.after(ms, () => ender.abort(end));
  };
  const onProgress = (progress: Progress): void => {
    if (progress === "busy") timers.dismissed();
    else if (progress === "done") endIn("dismissed", GRACE_MS);
    else ender.abort("dismissed");
  };
  const report = new Report(job.log, onProgress, start.readings);

  let talking: Promise<void> = Promise.resolve();
  const talk = (pipes: Pipes): void => {
    talking = (async () => invocation.talk(pipes, report))().catch((error: unknown) => ender.abort(error));
    if (!idleMs || invocation.isQuiet) return;
    pipes.stdout.on("data", () => endIn("silent", idleMs));
    endIn("silent", idleMs);
  };
  // Not straight into the log: it may hold a key.
  const outputFile = path.join(start.scratch, "stderr.log");
  const env = { ...start.env, ...agent.env?.(start.env), ...invocation.env };
  const signal = AbortSignal.any([job.signal, ender.signal]);
  try {
    const { end, code } = await run(launcher, start, {
      command,
      cwd: start.folder,
      env,
      outputFile,
      talk,
      limitMs,
      signal,
    }).then(
      ({ code, timedOut }) => ({ code, end: timedOut ? ("timed_out" as const) : ("exited" as const) }),
      (reason: unknown) => {
        job.signal.throwIfAborted();
        if (reason !== "silent" && reason !== "dismissed") throw reason;
        return { code: null, end: reason as AgentExit["end"] };
      },
    );
    const stderr = job.log.redact(await readEnds(outputFile, 100_000)).trim();
    return { report, end, code, stderr };
  } finally {
    await talking;
    report.flush();
    await invocation.afterwards?.(report).catch((error: unknown) => report.note(`Its files cannot be read: ${error}`));
    timers.silent();
    timers.dismissed();
    await start.onEnd?.(report);
    await remove(outputFile);
  }
}

async function run(
  { host, agent, env, command }: Launcher,
  { sandbox, scratch }: Start,
  launch: Launch,
): Promise<Exit> {
  if (!sandbox) return host.children.run(launch);
  const needs = await agent.needs(env, command ?? "");
  const exit = await sandbox.run(launch, { kind: "agent", needs, writable: [scratch] });
  const said = exit.code === 0 ? "" : await readEnds(launch.outputFile, 16_000);
  await appendFile(launch.outputFile, describeDenials(exit.denialsIn(said)));
  return exit;
}

async function programOf({ agent, command, env }: Launcher): Promise<string> {
  if (agent.program === null) return command ?? "";
  const found = await findProgram(agent.program, env);
  if (!found) throw new Halt("fault", `\`${agent.program}\` is not on PATH. ${agent.remedies.install}`);
  // A workspace's PATH leads to the project's version of an interpreter, which may be too old for the agent.
  const name = /^#!\S*\/env ([\w.-]+)\s*\n/.exec((await readBytes(found, 0, 100)).toString())?.[1];
  const interpreter = name && (await programOnPath(name, env));
  // In the shell's place, so that it gets the time to end its own children.
  return `exec ${commandOf(interpreter ? [interpreter, found] : [found])}`;
}

/** The result decides, not the exit code: agents exit with 0 after errors, and some never exit. */
export function succeeded({ report }: AgentExit): boolean {
  return report.hasResult && !report.trouble;
}

export function endingOf({ agent: { label }, idleMs = 0 }: Launcher, { end, code }: AgentExit): string {
  if (end === "silent") return `${label} was silent for ${idleMs / 1000}s (--idle-timeout), and was ended.`;
  return end === "exited" ? `${label} exited with ${code}.` : `${label} was ended.`;
}

export function whatWentWrong(launcher: Launcher, exit: AgentExit, { log }: Job): string {
  const { report, stderr, end } = exit;
  const words =
    report.trouble?.message ?? (end === "exited" && !report.hasResult && stderr ? stderr : report.lastWords);
  return `${endingOf(launcher, exit)}\n${clip(log.redact(words), 1500)}`.trim();
}
