import { readdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Env } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { nullIfMissing, readIfPresent } from "../../host/files.ts";
import { fromContext } from "../../ledger/tokens.ts";
import { endpointOf } from "../../models/endpoint.ts";
import { PROVIDERS } from "../../models/providers.ts";
import { Count, type Request, tally, unsized } from "../../models/usage.ts";
import { type Agent, modelFlag, otherFoldersOf } from "../launcher/agent.ts";
import { Blocks, reportBlocks } from "../launcher/blocks.ts";
import { exchange, Words } from "../launcher/events.ts";
import { filedKeys } from "../launcher/keys.ts";
import type { Report } from "../launcher/report.ts";
import { needsOf } from "../needs.ts";
import { jsonIn } from "../reply-json.ts";

const QwenTokens = z
  .object({ input_tokens: Count, output_tokens: Count, cache_read_input_tokens: Count })
  .transform((usage) => fromContext(usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens));

const Failure = z.object({ message: Words });

const QwenEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["assistant", "user"]),
    message: z.object({ model: Words, content: Blocks, usage: QwenTokens.optional() }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: Words,
    is_error: z.boolean().catch(false),
    error: Failure.optional(),
    usage: QwenTokens.optional(),
  }),
]);

const Settings = z.object({ security: z.object({ auth: z.object({ selectedType: z.string() }) }) });

export const qwenCode: Agent = {
  label: "Qwen Code",
  program: "qwen",
  remedies: {
    install: "Install it with `npm install -g @qwen-code/qwen-code`, on Node 22 or later.",
    login: "Start `qwen` and enter /auth, or set DASHSCOPE_API_KEY.",
  },
  env: () => ({ QWEN_CODE_SUPPRESS_YOLO_WARNING: "1" }),
  needs: (env) => needsOf({ folder: qwenHome(env), settings: [path.join(qwenHome(env), "settings.json")] }),

  async keysFrom(access) {
    const { env, models } = access;
    const chosen = await authTypeOf(env);
    if (chosen === "qwen-oauth") return {};
    if (chosen || env.OPENAI_API_KEY || !models.DASHSCOPE_API_KEY) return filedKeys(access, ["dashscope", "openai"]);
    // With no settings of its own, it knows a provider only by these names.
    const { key, url } = endpointOf("dashscope", models);
    return { OPENAI_API_KEY: key, OPENAI_BASE_URL: url, OPENAI_MODEL: PROVIDERS.dashscope.models.executor };
  },

  async work(input) {
    const { prompt, model, scratch } = input;
    const requestLog = path.join(scratch, "requests");
    const requests: Request[] = [];
    const take = (event: z.infer<typeof QwenEvent>, report: Report): void => {
      if (event.type === "result") {
        // The total also counts the requests that it makes for itself.
        if (event.usage) report.usage = [unsized(requests[0]?.model ?? "", event.usage)];
        report.ended(event.is_error ? (event.error ?? { message: event.subtype }) : null);
        return;
      }
      const { model, content, usage } = event.message;
      if (usage) requests.push({ model, tokens: usage });
      if (!report.hasResult) report.usage = tally(requests);
      reportBlocks(event.type, content, report);
    };
    return {
      // Its `auto-edit` mode denies the tests and still reports success.
      args: [
        "--output-format",
        "stream-json",
        "--approval-mode",
        "yolo",
        ...otherFoldersOf(input).flatMap((folder) => ["--include-directories", folder]),
        "--openai-logging",
        "--openai-logging-dir",
        requestLog,
        ...modelFlag(model),
      ],
      talk: exchange(prompt, QwenEvent, take),
      // It retries a 429 without end and without a word. Only its log of requests tells that from a hang.
      async afterwards(report) {
        const failure = !report.hasResult && (await lastFailureIn(requestLog));
        if (failure) report.stumbled(failure);
      },
    };
  },
};

function qwenHome({ QWEN_HOME, HOME = "/" }: Env): string {
  return QWEN_HOME || path.join(HOME, ".qwen");
}

async function authTypeOf(env: Env): Promise<string | undefined> {
  const text = await readIfPresent(path.join(qwenHome(env), "settings.json"));
  return Settings.safeParse(jsonIn(text ?? "")).data?.security.auth.selectedType;
}

async function lastFailureIn(folder: string): Promise<z.infer<typeof Failure> | undefined> {
  // The names start with the time.
  const last = (await readdir(folder).catch(nullIfMissing))?.sort().at(-1);
  const text = last && (await readIfPresent(path.join(folder, last)));
  return z.object({ error: Failure }).safeParse(parseJson(text ?? "")).data?.error;
}
