// `hermes -z`, for a Hermes that has no stream of events. It prints only its last words, and the rest goes to a file.
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { shellWord } from "../../../shared/util/text.ts";
import { readIfPresent, remove } from "../../host/files.ts";
import { Count, unsized } from "../../models/usage.ts";
import { type AgentInput, type Invocation, modelFlag } from "../launcher/agent.ts";
import { Words } from "../launcher/events.ts";

/** The prompt is an argument, and Linux takes 128 KiB for the whole command. */
const ARGUMENT_BYTES = 100_000;

const Outcome = z.object({
  model: Words,
  api_calls: Count,
  input_tokens: Count,
  output_tokens: Count,
  cache_read_tokens: Count,
  cache_write_tokens: Count,
  failed: z.boolean().catch(false),
  failure: Words,
});

export async function oneShot({ prompt, model, folder, scratch }: AgentInput): Promise<Invocation> {
  const outcomeFile = path.join(scratch, "usage.json");
  await remove(outcomeFile);
  let printed = "";
  return {
    args: [`--oneshot=${await asArgument(prompt, scratch)}`, "--usage-file", outcomeFile, ...modelFlag(model)],
    // In this mode, a `terminal.cwd` in its settings would take it out of the workspace.
    env: { TERMINAL_CWD: folder },
    isQuiet: true,
    async talk({ stdin, stdout }) {
      stdin.end();
      printed = await text(stdout).catch(() => "");
    },
    async afterwards(report) {
      const outcome = Outcome.safeParse(parseJson((await readIfPresent(outcomeFile)) ?? "")).data;
      // With last words and no usage, its cost is booked as unknown.
      if (!outcome) return report.said(printed.trim() || "It ended before it reported anything.");
      report.usedTools = outcome.api_calls > 1;
      const tokens = {
        input: outcome.input_tokens,
        output: outcome.output_tokens,
        cache_read: outcome.cache_read_tokens,
        cache_write: outcome.cache_write_tokens,
        cache_write_long: 0,
      };
      report.usage = [unsized(outcome.model, tokens)];
      // It prints a provider's error as if that were its answer, and exits with 0.
      if (!outcome.failed) report.said(printed);
      report.ended(outcome.failed ? { message: outcome.failure || printed.trim() || "It gave no reason." } : null);
    },
  };
}

async function asArgument(prompt: string, scratch: string): Promise<string> {
  if (Buffer.byteLength(shellWord(prompt)) <= ARGUMENT_BYTES && !prompt.includes("\0")) return prompt;
  const file = path.join(scratch, "prompt.md");
  await writeFile(file, prompt);
  return `Your task is in ${file}. Read that file to its end, and do as it says.`;
}
