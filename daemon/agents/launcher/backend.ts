// The backend of every agent that runs as a program.
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { clip } from "../../../shared/util/text.ts";
import { pause } from "../../host/clock.ts";
import { inTempFolder } from "../../host/files.ts";
import { Halt, Wait } from "../../host/interruption.ts";
import { isNothing } from "../../ledger/tokens.ts";
import { askUntilValid, type RawReply, type Respondent, TooLong, Unanswered } from "../asking.ts";
import type { Assignment, Backend, Call, ExecutorResult, Question } from "../backend.ts";
import { handoffFile, promptOf, readHandoff } from "../handoff-file.ts";
import { compose } from "../prompt-text.ts";
import { LOOKING_NOTE, type Readings } from "../readings.ts";
import type { Agent, AgentInput, Invocation } from "./agent.ts";
import { type AgentExit, endingOf, type Launcher, launch, succeeded, whatWentWrong } from "./launch.ts";
import type { Report } from "./report.ts";
import { interruptionFor, kindOf } from "./trouble.ts";

/** A program that gets nowhere this often in a row would fail every other card too. */
const STARTS = 3;
const RESTART_MS = 500;
const QUESTION_LIMIT_MS = 30 * 60_000;

interface Work {
  input: AgentInput;
  limitMs: number;
  invoke(input: AgentInput): Promise<Invocation>;
  readings?: Readings;
  /** Whether the agent did something that its events need not show. */
  hasDelivered(exit: AgentExit): boolean;
}

/** `keys` are those that the agent borrows from the caller. */
export function programBackend(launcher: Launcher, keys: Env): Backend {
  const { ask } = launcher.agent;
  const added = { ...keys, FOREMAN_RUN_CHILD: "1" };
  return {
    work: (assignment, call) => work(launcher, { ...assignment, env: { ...assignment.env, ...added } }, call),
    ...(ask && {
      ask: (question, call) =>
        askUntilValid(
          question,
          call,
          respondentFor(launcher, { ask, env: { ...launcher.env, ...added } }, question, call),
        ),
    }),
  };
}

async function work(launcher: Launcher, assignment: Assignment, call: Call): Promise<ExecutorResult> {
  const { folder, root, scratch, limitMs, webSearch, sandbox } = assignment;
  const env = { ...assignment.env, FOREMAN_HANDOFF: handoffFile(assignment) };
  const input = {
    prompt: await promptOf(assignment),
    model: call.model,
    folder,
    root,
    scratch,
    env,
    webSearch,
    sandbox,
  };
  const hasDelivered = (): boolean => existsSync(handoffFile(assignment));
  const exit = await perform(launcher, { input, limitMs, invoke: launcher.agent.work, hasDelivered }, call);

  if (succeeded(exit))
    return { ending: "finished", handoff: await readHandoff(assignment, call.log.redact(exit.report.lastWords)) };
  // Its own limit is named by whoever reads `timed_out`, and silence is not that limit.
  const ending = exit.end === "timed_out" ? "timed_out" : "crashed";
  return { ending, handoff: await readHandoff(assignment, whatWentWrong(launcher, exit, call)) };
}

function respondentFor(
  launcher: Launcher,
  { ask, env }: { ask: NonNullable<Agent["ask"]>; env: Env },
  question: Question<unknown>,
  call: Call,
): Respondent {
  const start = (prompt: string, looking?: { folder: string; readings: Readings }): Promise<AgentExit> =>
    inTempFolder(launcher.host.home.scratch, async (scratch) => {
      const { folder = path.join(scratch, "empty"), readings } = looking ?? {};
      await mkdir(folder, { recursive: true });
      const input = { prompt, model: call.model, folder, scratch, env, isCheckout: looking !== undefined };
      const instructions = compose(question.instructions, input.isCheckout && LOOKING_NOTE);
      const invoke: Work["invoke"] = (given) => ask(given, { ...question, instructions });
      return perform(launcher, { input, limitMs: QUESTION_LIMIT_MS, invoke, readings, hasDelivered: succeeded }, call);
    });
  const isOverflow = ({ report: { trouble } }: AgentExit): boolean =>
    trouble !== null && kindOf(trouble) === "overflow";
  const replyIn = (exit: AgentExit): RawReply => {
    if (succeeded(exit)) return { text: exit.report.lastWords, cutOff: false };
    // What it said before it failed is a draft at best, and must not pass for a verdict.
    throw new (isOverflow(exit) ? TooLong : Unanswered)(call.role, [whatWentWrong(launcher, exit, call)]);
  };
  return {
    async look(checkout, readings) {
      const exit = await start(question.input, { folder: await checkout(), readings });
      return !succeeded(exit) && (readings.isSpent || isOverflow(exit)) ? null : replyIn(exit);
    },
    answer: async (input) => replyIn(await start(input)),
  };
}

/** Throws for whatever is not the fault of the card or the question. */
async function perform(launcher: Launcher, work: Work, call: Call): Promise<AgentExit> {
  const { host, agent } = launcher;
  const { input, limitMs, readings } = work;
  const onEnd = (report: Report): Promise<void> => book(report, input.model ?? agent.program ?? "acp", call);
  for (let starts = 1; ; starts++) {
    await call.meter.allow();
    const invocation = await work.invoke(input);
    const exit = await launch(launcher, { ...input, invocation, limitMs, readings, onEnd }, call);
    const { report, end, stderr } = exit;
    if (end === "dismissed" && succeeded(exit))
      report.note(`${agent.label} did not exit after its result, and was ended.`);
    if (!succeeded(exit)) report.note(`${clip(stderr, 4000)}\n${endingOf(launcher, exit)}`.trim());

    const trouble = report.trouble && { ...report.trouble, message: call.log.redact(report.trouble.message) };
    const interruption = trouble && interruptionFor(trouble, agent, host.clock.now(), input.env.TZ);
    if (interruption) throw interruption;
    const gotSomewhere = report.usedTools || report.usage.length > 0 || work.hasDelivered(exit);
    if (gotSomewhere || end === "timed_out" || (trouble && kindOf(trouble) === "overflow")) return exit;

    const why = whatWentWrong(launcher, exit, call);
    if (end === "silent") throw new Wait("model_unavailable", why);
    if (starts === STARTS)
      throw new Halt("fault", `${agent.label} was started ${STARTS} times, and did no work.\n${why}`);
    await pause(host.clock, RESTART_MS, call.signal);
  }
}

/** `model` is for the usage of which the agent names none. */
async function book(report: Report, model: string, { meter }: Call): Promise<void> {
  report.usage = report.usage.filter(({ tokens, costUsd }) => costUsd || (tokens && !isNothing(tokens)));
  for (const used of report.usage) await meter.record({ ...used, model: used.model || model });
  // What it cost is not known, which is not the same as nothing.
  if (report.usage.length === 0 && (report.usedTools || (report.lastWords && !report.trouble)))
    await meter.record({ model, tokens: null });
}
