import path from "node:path";
import * as z from "zod";
import { plain } from "../../../shared/util/text.ts";
import { inTempFolder, readEnds } from "../../host/files.ts";
import { describeDenials } from "../../sandbox/denials.ts";
import type { ConfinedExit } from "../../sandbox/sandbox.ts";
import { refusal } from "./policy/refusal.ts";
import { defineTool, type Tool, type ToolContext, ToolError } from "./tool.ts";

const DEFAULT_LIMIT_S = 300;

export const RUN_COMMAND: Tool = defineTool(
  "run_command",
  "Run a command with sh in the current folder. It gets no input, and whatever it starts is ended when it exits.",
  { command: z.string(), timeout_s: z.coerce.number().optional().describe(`${DEFAULT_LIMIT_S} unless given.`) },
  async ({ command, timeout_s }, context) => {
    const { assignment, leftMs } = context;
    const { folder, root: worktree = folder, sandbox, policed } = assignment;
    const refused = policed && refusal(command, { worktree, folder, hasSandbox: (await sandbox.mechanism()) !== null });
    if (refused) throw new ToolError(refused);
    const limitMs = Math.min((timeout_s && timeout_s > 0 ? timeout_s : DEFAULT_LIMIT_S) * 1000, leftMs);
    const { code, timedOut, output, denialsIn } = await runInFolder(command, limitMs, context, (file) =>
      readEnds(file, 12_000),
    );
    const status = timedOut ? `Ended after ${Math.round(limitMs / 1000)} s.` : `Exit code ${code}.`;
    return `${status}\n${plain(output)}`.trimEnd() + describeDenials(code === 0 ? [] : denialsIn(output));
  },
);

/** Every program that a tool starts goes through here: the executor controls its PATH and its configuration files. */
export function runInFolder(
  command: string,
  limitMs: number,
  { assignment, signal }: ToolContext,
  read: (outputFile: string) => Promise<string>,
): Promise<ConfinedExit & { output: string }> {
  return inTempFolder(assignment.scratch, async (folder) => {
    const outputFile = path.join(folder, "output");
    const env = { ...assignment.env, CI: "1" };
    const launch = { command, cwd: assignment.folder, env, outputFile, limitMs, signal };
    const exit = await assignment.sandbox.run(launch, { kind: "command" });
    return { ...exit, output: await read(outputFile) };
  });
}
