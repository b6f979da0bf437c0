// The flags that say what Codex may touch.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { devNull } from "node:os";
import path from "node:path";
import { type Env, omitEnv } from "../../../shared/util/env.ts";
import { shellWord } from "../../../shared/util/text.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { findProgram, probe } from "../launcher/lookup.ts";
import { codexNeeds, mcpServersOf } from "./home.ts";

const PROBE_LIMIT_MS = 10_000;

export function settings(...pairs: string[]): string[] {
  return pairs.flatMap((pair) => ["-c", pair]);
}

/** A login shell's profile would replace the PATH that Codex was given. */
const NO_LOGIN_SHELL = settings("allow_login_shell=false");
const WITHOUT_ITS_SANDBOX = ["--sandbox", "danger-full-access", ...NO_LOGIN_SHELL];

/** Foreman's sandbox takes the place of its own, which cannot always start inside another. */
export async function mayWork(sandbox: Sandbox | undefined, folders: string[]): Promise<string[]> {
  return (await sandbox?.mechanism()) ? WITHOUT_ITS_SANDBOX : withItsSandbox(sandbox, folders);
}

/** A dispatch's launch line is on record for scripts, and names its own sandbox wherever that starts. */
export async function mayDispatch(env: Env, sandbox: Sandbox): Promise<string[]> {
  const program = await findProgram("codex", env);
  if (program && (await sandbox.mechanism())) {
    const words = [program, "sandbox", ...settings("sandbox_mode=workspace-write"), "--", "true"];
    const launch = {
      command: words.map(shellWord).join(" "),
      cwd: sandbox.site.folder,
      // This is not the dispatched agent yet, and no hook may take it for that.
      env: omitEnv(env, (name) => name.startsWith("FOREMAN_DISPATCH_")),
      outputFile: devNull,
      limitMs: PROBE_LIMIT_MS,
      signal: new AbortController().signal,
    };
    const { code } = await sandbox.run(launch, { kind: "agent", needs: await codexNeeds(env) });
    if (code !== 0) return WITHOUT_ITS_SANDBOX;
  }
  return withItsSandbox(sandbox, []);
}

function withItsSandbox(sandbox: Sandbox | undefined, folders: string[]): string[] {
  // The workspace's repository is its own, so nothing is gained by keeping it from `git add`.
  const own = sandbox ? [path.join(sandbox.site.folder, ".git"), ...sandbox.toolFolders()] : [];
  const writable = [...folders, ...own].filter((folder) => path.isAbsolute(folder) && existsSync(folder));
  return [
    "--sandbox",
    "workspace-write",
    // Without the network, its sandbox lets no test listen on a port or start a process.
    ...settings("sandbox_workspace_write.network_access=true"),
    ...NO_LOGIN_SHELL,
    ...writable.flatMap((folder) => ["--add-dir", folder]),
  ];
}

/** That folder and the system's programs, with none of what acts outside the sandbox. `read-only` would read anything. */
export async function mayOnlyRead(env: Env, folder: string): Promise<string[]> {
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
    // Its shell gets none of the user's secrets.
    ...settings('shell_environment_policy.inherit="core"'),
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
