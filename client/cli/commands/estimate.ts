import path from "node:path";
import type { Command } from "commander";
import type { Estimate } from "../../../shared/protocol/estimate.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { describeEstimate } from "../../../shared/view/estimate.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { optionsFrom, withOptions } from "../option-flags.ts";
import { paint } from "../terminal.ts";

export function addEstimate(run: Command, cli: Invocation): void {
  const command = run
    .command("estimate")
    .description("say what a checklist is likely to cost, and how long it will take; starts nothing")
    .argument("<checklist>")
    .option("--plan <file>", "the plan that it would run by")
    .option("--project-dir <dir>", "the Git repo that it is for; otherwise a new project");
  withOptions(command, [
    "backend",
    "agent_command",
    "executor_model",
    "verifier_backend",
    "verifier_model",
    "gates_only",
    "package",
    "workers",
    "mock",
    "mock_delay",
  ]).action(async (file: string, flags: { plan?: string; projectDir?: string }) => {
    const request = {
      caller: cli.caller,
      checklist: await readDocument(file, "checklist"),
      plan: flags.plan ? await readDocument(flags.plan, "plan") : undefined,
      project_dir: flags.projectDir && path.resolve(flags.projectDir),
      options: optionsFrom(flags),
    };
    await cli.show("checklist/estimate", request, ({ estimate }) => estimateText(estimate));
  });
}

/** Null unless the run's plan waits for a person who will read this. */
export async function estimateBeforeApproval(cli: Invocation, run: Run): Promise<string | null> {
  if (cli.json || run.status !== "awaiting_approval") return null;
  return estimateText((await cli.call("run/estimate", { run: run.id })).estimate);
}

function estimateText(estimate: Estimate): string {
  return `Estimate for ${describeEstimate(estimate)}\n${paint("quiet", estimate.basis)}`;
}
