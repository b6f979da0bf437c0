import path from "node:path";
import * as z from "zod";
import type { Env } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { readIfPresent, writePrivate } from "../../host/files.ts";
import { type AgentNeeds, userHomeOf } from "../../sandbox/site.ts";
import type { AgentInput } from "../launcher/agent.ts";
import { needsOf } from "../needs.ts";

const Settings = z
  .looseObject({
    permissions: z
      .object({ deny: z.array(z.string()).optional() })
      .optional()
      .catch(undefined),
  })
  .catch({});

export function claudeHome(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || path.join(env.HOME ?? "/", ".claude");
}

/** The clouds that it can be set to use, with their variables and the folders in which their logins are renewed. */
const CLOUDS = [
  { switch: "CLAUDE_CODE_USE_BEDROCK", variables: "AWS", state: [".aws/sso/cache", ".aws/cli/cache"] },
  { switch: "CLAUDE_CODE_USE_VERTEX", variables: "GOOGLE|CLOUDSDK", state: [".config/gcloud"] },
  { switch: "CLAUDE_CODE_USE_FOUNDRY", variables: "AZURE", state: [".azure"] },
];

export async function claudeNeeds(env: Env): Promise<AgentNeeds> {
  const [home, folder] = [userHomeOf(env), claudeHome(env)];
  const settings = path.join(folder, "settings.json");
  const text = (await readIfPresent(settings)) ?? "";
  const clouds = CLOUDS.filter((cloud) => env[cloud.switch] || text.includes(cloud.switch));
  const prefixes = ["ANTHROPIC", "CLAUDE_CODE", "OTEL", ...clouds.map(({ variables }) => variables)];
  // On macOS its login is in the keychain.
  const inHome = [".claude.json", ".local/state/claude", "Library/Keychains", ...clouds.flatMap(({ state }) => state)];
  const account = path.join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
  const files = { folder, more: inHome.map((name) => path.join(home, name)), settings: [settings, account] };
  return needsOf(files, new RegExp(`^(${prefixes.join("|")})_`));
}

/**
 * The only settings of a role that answers a question. The checkout's are part of the work that is being judged. The
 * user's may hold the login or the provider, so they are copied, without the folders and tools that they open up.
 */
export async function writeRoleSettings({ env, scratch }: AgentInput): Promise<string> {
  const text = await readIfPresent(path.join(claudeHome(env), "settings.json"));
  const own = Settings.parse(parseJson(text?.trim() ?? ""));
  const permissions = { ...own.permissions, blockReadsOutsideWorkingDirectories: true };
  const file = path.join(scratch, "settings.json");
  await writePrivate(file, JSON.stringify({ ...own, permissions, disableAllHooks: true }));
  return file;
}
