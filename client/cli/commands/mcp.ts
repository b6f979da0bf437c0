import type { Command } from "commander";
import { loadBundle } from "../bundle.ts";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve Foreman's tools to an agent, over MCP on standard input and output")
    .addHelpText(
      "after",
      "\nExamples:\n  claude mcp add foreman -- foreman mcp\n  codex mcp add foreman -- foreman mcp",
    )
    .action(async () => {
      const bundle: { default: { serveMcp(): Promise<void> } } = await loadBundle("mcp.cjs");
      await bundle.default.serveMcp();
    });
}
