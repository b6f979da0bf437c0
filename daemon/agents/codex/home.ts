// What Codex keeps in its own folder: its configuration, and a record of each session.

import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Env } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { lineCutter } from "../../../shared/util/lines.ts";
import { nullIfMissing, readBytes, readIfPresent } from "../../host/files.ts";
import { fromContext, type Tokens } from "../../ledger/tokens.ts";
import { type Consumption, Count, type Request, tally } from "../../models/usage.ts";
import type { AgentNeeds } from "../../sandbox/site.ts";
import { Words } from "../launcher/events.ts";
import { needsOf } from "../needs.ts";

const DAY_MS = 86_400_000;

export const CodexTokens: z.ZodType<Tokens, unknown> = z
  .object({ input_tokens: Count, cached_input_tokens: Count, cache_write_input_tokens: Count, output_tokens: Count })
  .transform((usage) =>
    fromContext(usage.input_tokens, usage.output_tokens, usage.cached_input_tokens, usage.cache_write_input_tokens),
  );

/** One request, in the record of a session. */
export const UsageRecord = z.object({ response_id: z.string(), thread_id: Words, model: Words, usage: CodexTokens });
const UsageLine = z.object({ type: z.literal("token_usage_record"), payload: UsageRecord });

const OwnProvider = z.object({ env_key: Words, requires_openai_auth: z.boolean().catch(false) });

const Config = z.object({
  model_provider: z.string().default("openai"),
  openai_base_url: Words,
  model_providers: z.record(z.string(), OwnProvider).default({}),
  mcp_servers: z.record(z.string(), z.unknown()).default({}),
});

export function codexHome(env: Env): string {
  return env.CODEX_HOME || path.join(env.HOME ?? "/", ".codex");
}

export function codexNeeds(env: Env): Promise<AgentNeeds> {
  const folder = codexHome(env);
  return needsOf({ folder, settings: [path.join(folder, "config.toml")] }, /^(OPENAI|AZURE_OPENAI|CODEX)_/);
}

async function configOf(env: Env): Promise<z.infer<typeof Config>> {
  const { parse } = await import("smol-toml");
  try {
    return Config.parse(parse((await readIfPresent(path.join(codexHome(env), "config.toml"))) ?? ""));
  } catch {
    // Codex says best what is wrong with its own file.
    return Config.parse({});
  }
}

/** The provider that Codex is set to use, if that needs no OpenAI login. `env_key` is empty if it needs no key. */
export async function ownProviderOf(env: Env): Promise<{ env_key: string } | null> {
  const { model_provider, model_providers } = await configOf(env);
  const provider = model_providers[model_provider] ?? OwnProvider.parse({});
  return model_provider === "openai" || provider.requires_openai_auth ? null : provider;
}

/** Whether its requests go to OpenAI itself. */
export async function usesOpenAi(env: Env): Promise<boolean> {
  const { model_provider, openai_base_url } = await configOf(env);
  return model_provider === "openai" && !openai_base_url;
}

export async function mcpServersOf(env: Env): Promise<string[]> {
  return Object.keys((await configOf(env)).mcp_servers);
}

/** The requests of a session and of its subagents, which have files of their own. */
export async function sessionUsage(env: Env, session: string, startedMs: number): Promise<Consumption[]> {
  const requests = new Map<string, Request>();
  for (const file of await writtenSince(codexHome(env), startedMs)) {
    if (!(await readBytes(file, 0, 2000)).includes(session)) continue;
    const cut = lineCutter((line) => {
      const record = line.includes('"token_usage_record"') && UsageLine.safeParse(parseJson(line)).data?.payload;
      if (record) requests.set(record.response_id, { model: record.model, tokens: record.usage });
    });
    for await (const chunk of createReadStream(file)) cut(chunk as Buffer);
  }
  return tally(requests.values());
}

async function writtenSince(home: string, sinceMs: number): Promise<string[]> {
  const files: string[] = [];
  // Folders go by the local date, which is within a day of UTC's.
  for (let dayMs = sinceMs - DAY_MS; dayMs < Date.now() + 2 * DAY_MS; dayMs += DAY_MS) {
    const folder = path.join(home, "sessions", ...new Date(dayMs).toISOString().slice(0, 10).split("-"));
    for (const name of (await readdir(folder).catch(nullIfMissing)) ?? []) {
      const info = await stat(path.join(folder, name)).catch(nullIfMissing);
      // File times are coarser than the clock.
      if (info?.isFile() && info.mtimeMs >= sinceMs - 2000) files.push(path.join(folder, name));
    }
  }
  return files;
}
