// Reads what `claude --print --output-format stream-json` prints.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { atSpeed } from "../../models/fast-mode.ts";
import { type Consumption, Count, type Request, tally, unsized } from "../../models/usage.ts";
import { Blocks, reportBlocks } from "../launcher/blocks.ts";
import { Words } from "../launcher/events.ts";
import type { Report } from "../launcher/report.ts";
import { jsonIn } from "../reply-json.ts";
import { MessageUsage, ModelTotal } from "./tokens.ts";

const Message = z.object({ id: Words, model: Words, content: Blocks, usage: MessageUsage.optional() });

const System = z.object({
  type: z.literal("system"),
  subtype: Words,
  error: Words,
  error_status: Count,
  task_id: Words,
  task_type: Words,
});

const Result = z.object({
  type: z.literal("result"),
  subtype: Words,
  is_error: z.boolean().catch(false),
  result: Words,
  errors: z.array(z.string()).catch([]),
  structured_output: z.unknown().optional(),
  api_error_status: Count,
  terminal_reason: Words,
  modelUsage: z.record(z.string(), ModelTotal).catch({}),
  permission_denials: z.array(z.object({ tool_name: Words })).catch([]),
});

export const ClaudeEvent = z.discriminatedUnion("type", [
  System,
  Result,
  z.object({ type: z.enum(["assistant", "user"]), message: Message, error: Words }),
  z.object({
    type: z.literal("stream_event"),
    parent_tool_use_id: Words,
    event: z.object({ message: Message.optional(), usage: z.object({ output_tokens: Count }).optional() }),
  }),
  z.object({ type: z.literal("rate_limit_event"), rate_limit_info: z.object({ status: Words, resetsAt: Count }) }),
]);

export class ClaudeReader {
  /** By message id, since the last result. They are all that is known of a program that is ended early. */
  readonly #requests = new Map<string, Request>();
  /** The request that each thread is streaming. */
  readonly #streaming = new Map<string, Request | undefined>();
  readonly #subagents = new Set<string>();
  #totals: Consumption[] = [];
  #error = "";
  #resetsAt: Date | null = null;
  #refusals = 0;

  constructor(private readonly report: Report) {}

  take(event: z.infer<typeof ClaudeEvent>): void {
    if (event.type === "system") this.#system(event);
    else if (event.type === "result") this.#result(event);
    else if (event.type === "rate_limit_event") {
      const { status, resetsAt } = event.rate_limit_info;
      this.#resetsAt = status === "rejected" && resetsAt ? new Date(resetsAt * 1000) : null;
    } else if (event.type === "stream_event") {
      const { message, usage } = event.event;
      if (message) this.#streaming.set(event.parent_tool_use_id, this.#count(message));
      const request = this.#streaming.get(event.parent_tool_use_id);
      if (request && usage) request.tokens.output = usage.output_tokens;
    } else if (event.error) {
      // Claude Code wrote this message, not its model.
      this.#error = event.error;
      const message = event.message.content.map(({ text }) => text).join("\n");
      this.report.stumbled({ message, codes: event.error, resetsAt: this.#resetsAt });
    } else {
      if (event.type === "assistant") {
        this.#error = "";
        this.#refusals = 0;
      }
      this.#count(event.message);
      reportBlocks(event.type, event.message.content, this.report);
    }
  }

  usage(): Consumption[] {
    return [...this.#totals, ...tally(this.#requests.values())];
  }

  #count({ id, model, usage }: z.infer<typeof Message>): Request | undefined {
    if (usage && !this.#requests.has(id))
      this.#requests.set(id, { model: atSpeed(model, usage.speed), tokens: usage.tokens });
    return this.#requests.get(id);
  }

  #system({ subtype, error, error_status, task_id, task_type }: z.infer<typeof System>): void {
    if (subtype === "task_started" && task_type === "local_agent") this.#subagents.add(task_id);
    if (subtype === "task_notification") this.#subagents.delete(task_id);
    if (subtype !== "api_retry") return;
    const trouble = { message: error_status ? `HTTP ${error_status}, ${error}` : `No connection (${error})` };
    // It would retry for three minutes. The first refusal may only mean that its token is due for renewal.
    if (error === "authentication_failed" && ++this.#refusals > 1) this.report.gaveUp(trouble);
    else this.report.stumbled(trouble);
  }

  #result(result: z.infer<typeof Result>): void {
    const { report } = this;
    const totals = Object.entries(result.modelUsage).map(([model, total]) => ({
      ...unsized(model, total.tokens),
      ...total,
    }));
    if (totals.length > 0) {
      this.#totals = totals;
      this.#requests.clear();
    }
    for (const { tool_name } of result.permission_denials) report.note(`Claude Code's settings denied ${tool_name}.`);
    if (!result.is_error) {
      report.lastWords = result.structured_output
        ? answerOf(result.structured_output, result.result ?? "")
        : result.result || report.lastWords;
      // A subagent in the background outlives this result, and leads to another.
      report.ended(null, this.#subagents.size === 0);
      return;
    }
    // An API error comes as a "success" that is an error. The other subtypes' words may quote the model.
    const isFromApi = result.subtype === "success";
    if (!isFromApi) report.note(result.errors.join("\n"));
    report.ended({
      message: isFromApi ? result.result : (report.trouble?.message ?? result.subtype),
      codes: `${result.api_error_status || ""} ${this.#error} ${result.terminal_reason}`,
      resetsAt: isFromApi ? this.#resetsAt : null,
    });
  }
}

/** Where the closing words hold another answer than the structured output, both are passed on, and so neither counts. */
function answerOf(structured: unknown, closingWords: string): string {
  const said = jsonIn(closingWords);
  return JSON.stringify(said && !isDeepStrictEqual(said, structured) ? [structured, said] : structured);
}
