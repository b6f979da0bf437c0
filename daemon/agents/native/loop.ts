import * as z from "zod";
import { HANDOFF_OUTCOMES, Handoff, handoffSaying } from "../../../shared/protocol/handoff.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { clip, indent, oneLine } from "../../../shared/util/text.ts";
import type { Host } from "../../host/host.ts";
import type { Image, Prompt, Reply, Turn } from "../../models/conversation.ts";
import { ModelFailure } from "../../models/failures.ts";
import type { Answer } from "../../models/models.ts";
import type { Assignment, Call, ExecutorResult } from "../backend.ts";
import { tag } from "../prompt-text.ts";
import { RESULT_CHARACTERS } from "../readings.ts";
import { FILE_TOOLS } from "./file-tools.ts";
import { History } from "./history.ts";
import { RUN_COMMAND } from "./run-command.ts";
import { callTool, defineTool, type Tool, ToolError, toolSpec } from "./tool.ts";
import { WEB_SEARCH } from "./web-search.ts";

const DONE = toolSpec(
  "done",
  "Stop, and hand over. Call it on its own, after you have seen the results of your other calls.",
  z.object({
    outcome: z.enum(HANDOFF_OUTCOMES),
    summary: z.string(),
    interfaces: z.array(z.string()).optional(),
    gotchas: z.array(z.string()).optional(),
    commit_message: z.string().optional(),
    files: z.array(z.string()).optional().describe("Files that show the result."),
    question: z.string().optional().describe("With needs_input."),
  }),
);

const LONGEST_RESULT = 80_000;
const SILENT_TURNS = 3;
/** In a row. A provider may close an account that keeps sending what its filter refuses. */
const REFUSALS = 3;

export interface LoopParts {
  host: Host;
  contextTokens: number;
  complete(prompt: Prompt, call: Call): Promise<Answer>;
}

/** The native executor. Its time limit counts the model's and the tools' work, and no waiting for a provider. */
export async function toolLoop(parts: LoopParts, assignment: Assignment, call: Call): Promise<ExecutorResult> {
  const instructions = `${assignment.instructions}\n\nWork through the tools. You have ${assignment.maxTurns} turns, so make independent calls together. Finish by calling done with your handoff.`;
  const images: Image[] = [];
  const own = toolsFor(assignment, images);
  // About a quarter of the model's room.
  const resultCharacters = Math.min(Math.max(parts.contextTokens, RESULT_CHARACTERS), LONGEST_RESULT);
  const tools = [...own.map((tool) => tool.spec), DONE];
  const history = new History(assignment, parts.contextTokens);
  const stop = (ending: ExecutorResult["ending"], summary: string): ExecutorResult => ({
    ending,
    handoff: handoffSaying(summary),
  });
  let leftMs = assignment.limitMs;
  let silentTurns = 0;
  let refusals = 0;

  const unread: string[] = [];
  const hasUnread = async (): Promise<boolean> => unread.push(...((await call.newNotes?.()) ?? [])) > 0;

  for (let turnsLeft = assignment.maxTurns; turnsLeft > 0; turnsLeft--) {
    if (await hasUnread()) history.keep(announce(unread.splice(0), call));
    const answer = await parts.complete({ instructions, turns: history.turns, tools }, call).catch((error: unknown) => {
      if (error instanceof ModelFailure) return error;
      throw error;
    });
    if (answer instanceof ModelFailure) {
      if (answer.kind !== "overflow") refusals += 1;
      if (refusals < REFUSALS && mend(history, answer)) continue;
      return stop("crashed", `The provider refused the conversation. ${answer.message}`);
    }
    const { reply } = answer;
    leftMs -= answer.busyMs;
    refusals = 0;
    silentTurns = reply.calls.length > 0 ? 0 : silentTurns + 1;
    if (silentTurns === SILENT_TURNS) return stop("finished", reply.text);

    const answers: Exclude<Turn, Reply>[] = [];
    for (const toolCall of reply.calls) {
      call.signal.throwIfAborted();
      if (leftMs <= 0) break;
      call.log.write(`→ ${toolCall.name} ${oneLine(toolCall.arguments, 300)}`);
      const startedMs = parts.host.clock.awakeMs();
      const context = { assignment, children: parts.host.children, signal: call.signal, leftMs, resultCharacters };
      const done = { spec: DONE, run: async (args: object) => handoffIn(args, reply, await hasUnread()) };
      const result = await callTool<string | Handoff>(toolCall, reply, [...own, done], context);
      if (typeof result !== "string") return { ending: "finished", handoff: result };
      leftMs -= parts.host.clock.awakeMs() - startedMs;
      call.log.write(indent(clip(result, 2000)));
      answers.push({ role: "tool", callId: toolCall.id, text: clip(call.log.redact(result), resultCharacters) });
    }
    if (leftMs <= 0) return stop("timed_out", reply.text);
    // Not every protocol takes an image as a tool's result.
    if (images.length > 0)
      answers.push({ role: "user", text: "The pictures that you took:", images: images.splice(0) });
    history.add(reply, [...answers, ...reminders(reply, turnsLeft - 1)]);
  }
  return stop("finished", `It used all of its ${assignment.maxTurns} turns without handing over.`);
}

/** The pictures that they take are added to `images`. */
function toolsFor({ check, look, webSearch }: Assignment, images: Image[]): Tool[] {
  const tools = [...FILE_TOOLS, RUN_COMMAND];
  const checking = "Run Foreman's check on your files as they are. It says why they would be refused, if they would.";
  if (check) tools.push(defineTool("check", checking, {}, async (_, { signal }) => (await check(signal)).text));
  if (look) tools.push(lookingTool(look, images));
  return webSearch ? [...tools, WEB_SEARCH] : tools;
}

function lookingTool(look: NonNullable<Assignment["look"]>, images: Image[]): Tool {
  return defineTool(
    "look_at_page",
    "Start the app from your files as they are, and open a page. You get its accessibility tree, its errors and pictures.",
    { path: z.string().describe("Such as / or /orders?page=2.") },
    async ({ path }, { signal }) => {
      if (!/^\/(?![/\\])\S*$/.test(path)) throw new ToolError("Give a path of the app, such as /orders.");
      const page = await look(path, signal);
      images.push(...page.images);
      return page.text;
    },
  );
}

function mend(history: History, failure: ModelFailure): boolean {
  if (failure.kind === "overflow") return history.shrink();
  if (failure.kind === "bad_tool_call") {
    history.note("Your last tool call could not be parsed, so it was not run. Write it again, shorter if it was long.");
    return true;
  }
  const note =
    failure.kind === "repetition"
      ? "You made the same call again, and it would give the same result. Do something else."
      : "The provider's content filter refused your last call or its result, so both were removed. Take another way.";
  return history.retract(note);
}

function reminders(reply: Reply, turnsLeft: number): { role: "user"; text: string }[] {
  const notes = [
    reply.calls.length === 0 && "Go on with a tool call, or call done.",
    turnsLeft === 3 && "You have 3 turns left. Finish, and call done with an honest handoff.",
  ];
  const text = notes.filter(Boolean).join(" ");
  return text ? [{ role: "user", text }] : [];
}

function announce(notes: readonly string[], { log }: Call): string {
  log.write(notes.map((note) => `← ${note}`).join("\n"));
  return `${tag("notes", bullets(notes))}\nThis has just come in, and outranks the card. Bring your work in line with it.`;
}

function handoffIn(args: object, reply: Reply, hasUnreadNotes: boolean): Handoff {
  if (hasUnreadNotes) throw new ToolError("The user has sent a note meanwhile. Read it before you hand over.");
  if (reply.calls.length === 1) return Handoff.parse(args);
  throw new ToolError("Read the results of your other calls first, then call done on its own.");
}
