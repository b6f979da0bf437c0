import { existsSync } from "node:fs";
import { mkdir, realpath, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { PROVIDERS } from "../../models/providers.ts";
import { type AgentInput, type Invocation, modelFlag, otherFoldersOf, type ToolAgent } from "../launcher/agent.ts";
import { findProgram, probe } from "../launcher/lookup.ts";
import { strictSchema } from "../launcher/reply-schema.ts";
import { talkToCodex } from "./events.ts";
import { codexHome, mcpServersOf, ownProviderOf, sessionUsage } from "./home.ts";
import { summaryModelOf } from "./summary-model.ts";

/** Below the user's home. Compilers and package managers fail where they cannot write to their caches. */
const CACHES = [".cache", "Library/Caches", ".npm", ".cargo/registry", "go/pkg", ".gradle/caches", ".m2/repository"];

const UNATTENDED = ["-c", "approval_policy=never", "--color", "never"];

export const codex: ToolAgent = {
  label: "Codex",
  program: "codex",
  remedies: { install: "Install it with `npm install -g @openai/codex`.", login: "Run `codex login`." },
  home: codexHome,

  // `codex login status` knows only of stored logins.
  async isLoggedIn(program, env) {
    const own = await ownProviderOf(env);
    if (own) return !own.env_key || Boolean(env[own.env_key]);
    if (env.CODEX_API_KEY) return true;
    const answer = await probe(program, ["login", "status"], env);
    return answer && answer.code === 0;
  },

  async keysFrom({ env, models }) {
    const own = await ownProviderOf(env);
    // A key that is paired with another address is not for OpenAI.
    const isOpenAi = (models.OPENAI_BASE_URL ?? PROVIDERS.openai.base_url).startsWith(PROVIDERS.openai.base_url);
    const variable = own ? own.env_key : "CODEX_API_KEY";
    const key = variable && (models[variable] ?? (!own && isOpenAi && models.OPENAI_API_KEY));
    return key && !env[variable] ? { [variable]: key } : {};
  },

  work: async (input) => invoke(input, await mayWork(input.env, otherFoldersOf(input))),

  async ask(input, { instructions, schema }) {
    const strict = strictSchema(schema);
    const file = path.join(input.scratch, "schema.json");
    if (strict) await writeFile(file, JSON.stringify(strict));
    return invoke({ ...input, prompt: `${instructions}\n\n${input.prompt}` }, [
      ...(await mayOnlyRead(input.env, input.folder)),
      ...(strict ? ["--output-schema", file] : []),
    ]);
  },

  dispatchArgs: async (env) => ["exec", "--json", ...(await mayWork(env, [])), ...UNATTENDED, "-"],

  async summarize({ prompt, scratch, env }) {
    const model = await summaryModelOf(env);
    // Away from the project, whose own settings may name more MCP servers. They cannot name a provider.
    const args = [...(await mayOnlyRead(env, scratch)), "--cd", scratch, "--ephemeral"];
    // The user's effort is for another model, and may be one that this one lacks.
    if (model) args.push(...settings("model_reasoning_effort=low"));
    return { model: model ?? "default", args: execArgs(model, args), talk: talkToCodex(prompt) };
  },
};

function settings(...pairs: string[]): string[] {
  return pairs.flatMap((pair) => ["-c", pair]);
}

async function mayWork(env: Env, folders: string[]): Promise<string[]> {
  return [
    "--sandbox",
    "workspace-write",
    // Without the network, its sandbox lets no test listen on a port or start a process.
    ...settings("sandbox_workspace_write.network_access=true"),
    // A login shell's profile would replace the PATH that Codex was given.
    ...settings("allow_login_shell=false"),
    ...[...folders, ...(await cachesOf(env))].flatMap((folder) => ["--add-dir", folder]),
  ];
}

/** That folder and the system's programs, with none of what acts outside the sandbox. `read-only` would read anything. */
async function mayOnlyRead(env: Env, folder: string): Promise<string[]> {
  // Codex cuts a key at every dot, quoted or not, so the names go into the value.
  const servers = (await mcpServersOf(env)).map((name) => `${JSON.stringify(name)}={enabled=false}`);
  const readable = [":minimal", folder, ...(await ownProgramsOf(env))].map((name) => `${JSON.stringify(name)}="read"`);
  return [
    "--ignore-rules",
    ...settings('default_permissions="foreman-role"'),
    ...settings(`permissions.foreman-role.filesystem={${readable.join(",")}}`),
    // The checkout's instructions for agents are part of the work that is being judged.
    ...settings("project_doc_max_bytes=0", 'web_search="disabled"', "allow_login_shell=false"),
    ...settings("features.hooks=false", "features.apps=false", "features.plugins=false", "notify=[]"),
    ...settings(`mcp_servers={${servers.join(",")}}`),
  ];
}

/** Its sandbox starts Codex's own binary, and its model searches with its `rg`. A launcher or a shim hides where they are. */
async function ownProgramsOf(env: Env): Promise<string[]> {
  const program = await findProgram("codex", env);
  if (!program) return [];
  const script = 'for name in apply_patch rg; do readlink -f "$(command -v $name)"; done';
  const answer = await probe(
    program,
    ["sandbox", ...settings("sandbox_mode=read-only"), "--", "sh", "-c", script],
    env,
  );
  const found = answer?.output.match(/^\/.*\/(codex|rg)[^/\n]*$/gm) ?? [];
  return [...new Set([await realpath(program), ...found])];
}

function execArgs(model: string | null, args: string[]): string[] {
  return [
    "exec",
    "--json",
    ...UNATTENDED,
    "--skip-git-repo-check",
    ...settings("features.unbounded_connection_retries=false"),
    ...modelFlag(model),
    ...args,
    "-",
  ];
}

async function cachesOf({ HOME = "", XDG_CACHE_HOME, GOCACHE, CARGO_BUILD_BUILD_DIR }: Env): Promise<string[]> {
  // Cargo's is the worktree's own, ends in a placeholder, and does not exist before the first build.
  const cargo = CARGO_BUILD_BUILD_DIR?.replace(/\{.*/, "");
  if (cargo && path.isAbsolute(cargo)) await mkdir(cargo, { recursive: true });
  const folders = [...CACHES.map((cache) => path.join(HOME, cache)), XDG_CACHE_HOME, GOCACHE, cargo];
  return folders.flatMap((folder) => (folder && path.isAbsolute(folder) && existsSync(folder) ? folder : []));
}

function invoke({ prompt, model, env }: AgentInput, args: string[]): Invocation {
  const startedMs = Date.now();
  let thread = "";
  return {
    args: execArgs(model, args),
    talk: talkToCodex(prompt, (id) => {
      thread = id;
    }),
    // Its events name no model, leave out subagents, and give nothing for a turn that failed or was ended.
    async afterwards(report) {
      const recorded = thread ? await sessionUsage(env, thread, startedMs) : [];
      if (recorded.length > 0) report.usage = recorded;
    },
  };
}
