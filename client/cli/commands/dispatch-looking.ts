import { badExitOf } from "../../../shared/view/dispatch-view.ts";
// The dispatch commands that only show something.

import type { Command } from "commander";
import { EXIT_INCOMPLETE, ForemanError } from "../../../shared/protocol/errors.ts";
import type { LogPage } from "../../../shared/protocol/methods/params.ts";
import type { ParamsIn } from "../../../shared/protocol/methods.ts";
import { plain } from "../../../shared/util/text.ts";
import { readableOutput } from "../../../shared/view/agent-output.ts";
import { isDisconnection } from "../../rpc/daemon.ts";
import { reconnect } from "../../rpc/follow.ts";
import type { Invocation } from "../invocation.ts";
import { IS_LIVE } from "../terminal.ts";
import { dispatchPage, dispatchStatus, dispatchTable, workspacePage } from "../views/dispatch.ts";
import { readToEnd } from "./logs.ts";
import { describeVerification } from "./verify.ts";

export function onDispatch(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).argument("<run>", "a dispatch's id, or a unique prefix");
}

export function addLooking(dispatch: Command, cli: Invocation): void {
  dispatch
    .command("list")
    .description("list the dispatches of all repos, newest first")
    .option("--task <id>")
    .option("--chunk <id>")
    .option("--status <status>", "queued, claimed, running, succeeded, failed or canceled")
    .action((flags: ParamsIn<"dispatch/list">) =>
      cli.show("dispatch/list", flags, ({ dispatch_runs }) => dispatchTable(dispatch_runs) || "No dispatches."),
    );
  onDispatch(dispatch, "show", "show a dispatch and its events").action((run: string) =>
    cli.show("dispatch/read", { run }, ({ dispatch_run }) => dispatchPage(dispatch_run)),
  );
  onDispatch(dispatch, "prompt", "print the agent's prompt").action((run: string) =>
    cli.show("dispatch/prompt", { caller: cli.caller, run }, ({ dispatch_prompt }) => verbatim(dispatch_prompt.prompt)),
  );
  onDispatch(dispatch, "logs", "show the agent's output: the gist on a terminal, and all of it in a pipe")
    .option("-f, --follow", "go on until the agent exits; with --json, one object a line")
    .action((id: string, { follow = false }: { follow?: boolean }) => showLog(cli, id, follow));
  onDispatch(dispatch, "workspace", "show what Git sees in the worktree").action((run: string) =>
    cli.show("dispatch/workspace", { caller: cli.caller, run }, ({ workspace }) => workspacePage(workspace)),
  );
  onDispatch(dispatch, "diff", "show uncommitted changes to tracked files")
    .option("--all", "everything since the branch point: commits, loose and untracked files")
    .option("--stat")
    .option("--name-only")
    .action(async (id: string, { all, stat, nameOnly }: { all?: boolean; stat?: boolean; nameOnly?: boolean }) => {
      if (stat && nameOnly)
        throw new ForemanError("invalid_dispatch_diff_options", "Give --stat or --name-only, not both.");
      const mode = stat ? "stat" : nameOnly ? "name_only" : "full";
      const result = await cli.call("dispatch/diff", { caller: cli.caller, run: id, mode, all });
      if (!result.diff.text && !all && IS_LIVE)
        cli.warn("No tracked file has an uncommitted change. --all shows commits and new files too.");
      cli.print(result, () => verbatim(result.diff.text));
    });
  onDispatch(dispatch, "verify", "prove the agent's work with the chunk's gate").action(async (id: string) => {
    const result = await cli.call("dispatch/verify", { caller: cli.caller, run: id });
    cli.print(result, () => describeVerification(result.verification));
    for (const warning of result.dispatch_run.warnings ?? []) cli.warn(warning);
    if (!result.verification.passed) process.exitCode = EXIT_INCOMPLETE;
  });
}

/** Exact in a pipe, where a patch must apply. A terminal gets nothing that it would obey. */
function verbatim(text: string): string {
  return process.stdout.isTTY ? plain(text) : text;
}

async function showLog(cli: Invocation, reference: string, follow: boolean): Promise<void> {
  let { dispatch_run } = await cli.call("dispatch/read", { run: reference });
  const { id } = dispatch_run;
  let offset = 0;
  let held = "";
  const take = (page: LogPage): void => {
    offset = page.offset;
    held += page.text;
    if (cli.json && !follow) return;
    const lines = held.slice(0, held.lastIndexOf("\n") + 1);
    held = held.slice(lines.length);
    if (lines) cli.print({ log: lines }, () => plain(IS_LIVE ? readableOutput(lines) : lines));
  };
  for (let isOver = !follow; !isOver; ) {
    const client = await cli.client();
    try {
      client.on("log", take);
      await client.call("dispatch/follow", { run: id, offset });
      ({ dispatch_run } = await client.call("dispatch/wait", { run: id }));
      client.on("log", () => {});
      isOver = true;
    } catch (error) {
      if (!isDisconnection(error)) throw error;
      cli.adopt(await reconnect(cli.home, await client.closed));
    }
  }
  await readToEnd(() => cli.call("dispatch/log", { run: id, offset }), take);
  cli.print({ dispatch_run, log: held }, () => plain(IS_LIVE && held ? readableOutput(`${held}\n`) : held));
  if (IS_LIVE && !cli.json && (follow || offset === 0)) console.log(`\n${dispatchStatus({ dispatch_run })}`);
  else {
    const badExit = badExitOf(dispatch_run);
    if (badExit) cli.warn(`The agent ${badExit}.`);
    for (const warning of dispatch_run.warnings ?? []) cli.warn(warning);
  }
}
