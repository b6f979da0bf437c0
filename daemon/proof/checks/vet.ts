// A bad gate is repaired, never waived. These checks cost no attempt.

import { execa } from "execa";
import type { Reason } from "../../../shared/protocol/run.ts";
import type { Env } from "../../../shared/util/env.ts";
import { WALKTHROUGH_GATE } from "../../app/find.ts";
import { kindOfCommand } from "../../ecosystems/commands.ts";
import { Halt } from "../../host/interruption.ts";
import { programOnPath } from "../../host/programs.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import type { Job } from "../../host/work-log.ts";
import { filesAt, isBlank } from "../../workspaces/tree-files.ts";
import {
  describeFailures,
  describeResult,
  failedTests,
  hasFailed,
  hasPassed,
  labelOf,
  passedTests,
} from "../command-result.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { failedSteps } from "../steps.ts";
import { walkthroughGateFault } from "./app.ts";

/** `toolsAt` is the commit whose set-up provides the gate's programs, if that is not the base. */
export async function vetGate(
  runner: ProofRunner,
  order: { base: string; gate: string; toolsAt?: string },
  job: Job,
): Promise<Reason | null> {
  const { base, gate, toolsAt = base } = order;
  const bad = (finding: string): Reason => ({ code: "bad_gate", message: `The gate \`${gate}\` ${finding}` });
  if (gate === WALKTHROUGH_GATE) {
    const fault = await walkthroughGateFault(runner, base, job);
    return fault ? bad(fault) : null;
  }
  const syntax = await syntaxFault(gate);
  if (syntax) return bad(`is not a shell command: ${syntax}`);

  const commands = simpleCommands(gate);
  // Set-up only adds to PATH, so it is needed only where the caller's own lacks something.
  const missing =
    (await missingProgram(gate, runner.project.env)) &&
    (await runner.inside({ commit: toolsAt }, job, ({ env }) => missingProgram(gate, env)));
  if (missing)
    return bad(`names \`${missing}\`, which is not on PATH after set-up. A gate is a command, not a description.`);

  // Called on its own, a test runner passes no test in an empty folder, so it need not be tried there.
  if (commands.length === 1 && kindOfCommand(commands[0] ?? []) === "tests") return null;
  if (!hasPassed(await runner.run({ commit: base }, gate, job, { purpose: "gate on the base" }))) return null;
  if (!hasPassed(await runner.runInEmptyFolder(gate, job))) return null;
  return bad("passes before the work, and even in an empty folder, so it cannot show anything.");
}

/** What the shell that will run it says is wrong with a command, without running it. */
export async function syntaxFault(command: string): Promise<string | null> {
  const { failed, stderr } = await execa("/bin/sh", ["-n"], { input: command, reject: false });
  return failed ? stderr.replace(/^\S*sh: /gm, "").trim() : null;
}

const BUILT_IN = new Set(
  ". : [ alias break cd command continue echo eval exec exit export false kill local printf pwd read readonly return set shift test trap true type ulimit umask unset wait".split(
    " ",
  ),
);

export async function missingProgram(gate: string, env: Env): Promise<string | null> {
  const commands = simpleCommands(gate);
  // A gate that changes PATH, reads a script or defines functions finds its programs in ways that are not known here.
  if (/\bPATH=|\(\s*\)|\bcommand -v\b/.test(gate) || commands.some(([program]) => program === ".")) return null;
  for (const [program = ""] of commands) {
    // A path may name a file that the card is about to create.
    if (BUILT_IN.has(program) || /[/$`]/.test(program)) continue;
    if (!(await programOnPath(program, env))) return program;
  }
  return null;
}

/** Halts if the sweep could see no regression. Otherwise gives the tests that fail already, and so are not blamed. */
export async function vetSweep(runner: ProofRunner, base: string, job: Job): Promise<string[]> {
  const command = runner.project.sweep;
  // A new project's sweep has nothing to run yet.
  const isNew = async (): Promise<boolean> => isBlank(await filesAt(runner.repo, base));
  if (!command || (!(await runner.baselines.known(base, command)) && (await isNew()))) return [];
  const baseline = await runner.baseline(base, command, job);
  if (baseline.timedOut || (hasFailed(baseline) && baseline.report === null)) {
    if (await isNew()) return [];
    const problem = "The sweep already fails and gives no results per test, so it could see no regression.";
    throw new Halt("sweep_failing", `${problem} Fix it, or name another with --sweep.\n${describeResult(baseline)}`);
  }
  const unloadable = baseline.report?.unloadable ?? [];
  // This is no reason to halt: the tests may have been written first, for code that the cards are to bring.
  if (unloadable.length > 0 && passedTests(baseline).length === 0 && runner.isNews("the sweep passes no test")) {
    const advice = "Unless the cards are to mend this, stop the run and mend the set-up.";
    await job.notice?.(`The sweep passes no test. ${advice}\n${describeFailures([], unloadable)}`);
  }
  const steps = failedSteps(baseline).map(({ name }) => name);
  return [...steps, ...failedTests(baseline).map(labelOf), ...unloadable.map(({ file }) => file)];
}

/** A base that cannot be set up or swept stops a run. A projected one has not been swept, so it may only be unfit to land. */
export function isBrokenBase(error: unknown): boolean {
  return error instanceof Halt && (error.code === "setup_failed" || error.code === "sweep_failing");
}
