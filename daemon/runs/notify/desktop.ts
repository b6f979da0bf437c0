// A notification on the user's own screen, where the machine has one.

import type { Env } from "../../../shared/util/env.ts";
import { userShell } from "../../git/user-shell.ts";
import type { Host } from "../../host/host.ts";
import { programOnPath } from "../../host/programs.ts";
import type { Message } from "./webhook.ts";

const LIMIT_MS = 10_000;

/** The texts are arguments of the script, and so never part of it. */
const APPLE_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

export async function showOnDesktop(host: Host, { title, text }: Message, env: Env): Promise<void> {
  const isMac = process.platform === "darwin";
  const hasScreen = isMac ? !env.SSH_CONNECTION : Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
  const program = hasScreen && (await programOnPath(isMac ? "osascript" : "notify-send", env));
  if (!program) return;
  const markup = text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const words = isMac ? ["-e", APPLE_SCRIPT, title, text] : ["--app-name=Foreman", "--", title, markup];
  const shell = userShell(host, { cwd: host.home.root, env, outputBytes: 400, signal: AbortSignal.timeout(LIMIT_MS) });
  const { code, output } = await shell(program, ...words);
  if (code !== 0) host.log.info(`${program} showed no notification: ${output}`);
}
