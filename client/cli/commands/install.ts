import { existsSync } from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { PACKAGE_ROOT } from "../../../shared/package.ts";
import type { ParamsIn, Result } from "../../../shared/protocol/methods.ts";
import type { Invocation } from "../invocation.ts";
import { paint, paragraphs, suggestion, table } from "../terminal.ts";
import { installSkills } from "./skill.ts";

type Choice = NonNullable<ParamsIn<"hook/install">["tool"]>;

const TRUST = `Codex skips a hook until you trust it. Start \`codex\`, type /hooks, and trust Foreman's Stop hook.
\`foreman doctor\` says whether you have.`;

const TASK_GUARD =
  "Under `foreman work start --guard`, Claude Code can now complete a task only once the chunk's gate is proven.";

export function addInstall(program: Command, cli: Invocation): void {
  program
    .command("install")
    .description("capture Claude Code and Codex sessions, with a Stop hook")
    .option("--skill", "instead, teach them (and Hermes) to hand a checklist to Foreman")
    .option("--tool <name>", "claude-code, codex or all; with --skill also hermes", "all")
    .option("--task-guard", "under `work start --guard`, Claude Code can also complete a task only once it is proven")
    .option("--no-task-guard", "take that out again")
    .action(async ({ skill, tool, taskGuard }: { skill?: boolean; tool: Choice; taskGuard?: boolean }) => {
      if (skill) return installSkills(cli, tool);
      const request = { caller: cli.caller, tool, folder: hookFolder(), task_guard: taskGuard };
      await cli.show("hook/install", request, (result) =>
        paragraphs(describeInstalled(result), taskGuard && TASK_GUARD),
      );
    });
  program
    .command("uninstall")
    .description("remove Foreman's Stop hooks, and no others")
    .option("--tool <name>", "claude-code, codex or all", "all")
    .action(async ({ tool }: { tool: Choice }) => {
      const result = await cli.call("hook/uninstall", { caller: cli.caller, tool });
      const tools = result.uninstalled_tools.join(" and ");
      cli.print(result, () =>
        tools ? `Removed the hook from ${tools}. Captured sessions stay.` : "No hook of Foreman's was installed.",
      );
    });
}

/** Beside the `foreman` that was called, as that folder stays the same across upgrades. */
function hookFolder(): string {
  const beside = path.dirname(process.argv[1] ?? "");
  return existsSync(path.join(beside, "foreman-hook-stop-codex")) ? beside : path.join(PACKAGE_ROOT, "dist", "hooks");
}

function describeInstalled({
  installed_tools,
  claude_settings_path,
  codex_hooks_path,
}: Result<"hook/install">): string {
  const rows = installed_tools.map((tool) => [
    tool,
    (tool === "codex" ? codex_hooks_path : claude_settings_path) ?? "",
  ]);
  return paragraphs(
    `Installed the Stop hook for:\n${table(rows, "  ")}`,
    installed_tools.includes("codex") && paint("notable", TRUST),
    "Each session gets a summary from its own tool's smallest model. FOREMAN_SUMMARIES=off turns that off.",
    suggestion("To take in past sessions too", "foreman session import"),
  );
}
