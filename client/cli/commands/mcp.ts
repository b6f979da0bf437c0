import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { PACKAGE_ROOT } from "../../../shared/package.ts";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve Foreman's tools to an agent, over MCP on standard input and output")
    .addHelpText(
      "after",
      "\nExamples:\n  claude mcp add foreman -- foreman mcp\n  codex mcp add foreman -- foreman mcp",
    )
    .action(async () => {
      const bundle: { default: { serveMcp(): Promise<void> } } = await import(
        pathToFileURL(path.join(PACKAGE_ROOT, "dist", "mcp.cjs")).href
      );
      await bundle.default.serveMcp();
    });
}
