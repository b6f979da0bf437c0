// A role that answers a question, with tools that can only read.

import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { clip, indent, oneLine } from "../../../shared/util/text.ts";
import { estimatePrompt, type Prompt, type Turn } from "../../models/conversation.ts";
import { ModelFailure } from "../../models/failures.ts";
import { sandboxAround } from "../../sandbox/sandbox.ts";
import type { RawReply } from "../asking.ts";
import type { Call, Checkout, Question } from "../backend.ts";
import { compose } from "../prompt-text.ts";
import { LOOKING_NOTE, RESULT_CHARACTERS, type Readings } from "../readings.ts";
import { READING_TOOLS } from "./file-tools.ts";
import type { LoopParts } from "./loop.ts";
import { callTool } from "./tool.ts";

const SEARCH_LIMIT_MS = 60_000;

/** No JSON mode is asked for here, as many servers let a model call no tool in it. */
export async function look(
  parts: LoopParts & { env: Env },
  question: Question<unknown>,
  call: Call & { checkout: Checkout },
  readings: Readings,
): Promise<RawReply | null> {
  const turns: Turn[] = [{ role: "user", text: question.input, images: question.images }];
  const prompt: Prompt = {
    instructions: compose(question.instructions, LOOKING_NOTE),
    turns,
    tools: READING_TOOLS.map(({ spec }) => spec),
    areToolsOptional: true,
  };
  const made = new Set<string>();
  do {
    const answer = await parts.complete(prompt, call).catch((error: unknown) => {
      if (!(error instanceof ModelFailure)) throw error;
      if (error.kind === "moderation") readings.clear();
    });
    if (!answer) return null;
    const { reply } = answer;
    if (reply.calls.length === 0) return { ...reply, isLogged: true };

    const folder = await call.checkout();
    const env = { ...parts.env, GIT_CEILING_DIRECTORIES: path.dirname(folder) };
    const { scratch } = parts.host.home;
    // These tools run only Git's search, in a folder that no agent has been in.
    const sandbox = sandboxAround(parts.host, { mode: "off", env, folder, state: scratch });
    const assignment = { folder, scratch, env, sandbox, policed: true };
    const context = {
      assignment,
      signal: call.signal,
      leftMs: SEARCH_LIMIT_MS,
      resultCharacters: RESULT_CHARACTERS,
    };
    const madeBefore = made.size;
    turns.push(reply);
    for (const toolCall of reply.calls) {
      if (readings.isSpent) return null;
      const described = `${toolCall.name} ${oneLine(toolCall.arguments, 300)}`;
      const text = clip(call.log.redact(await callTool(toolCall, reply, READING_TOOLS, context)), RESULT_CHARACTERS);
      call.log.write(`→ ${described}\n${indent(clip(text, 2000))}`);
      turns.push({ role: "tool", callId: toolCall.id, text });
      made.add(toolCall.name + toolCall.arguments);
      readings.called(described);
      readings.got(text);
    }
    // The files cannot change, so a model that only repeats its calls is going in circles.
    if (made.size === madeBefore) return null;
  } while (!readings.isSpent && estimatePrompt(prompt) < parts.contextTokens);
  return null;
}
