import type { Command } from "commander";
import type { DispatchStage } from "../../../shared/protocol/dispatch.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { ParamsIn } from "../../../shared/protocol/methods.ts";
import type { Tool } from "../../../shared/protocol/sessions.ts";
import { describeCleanup, describeDispatchMerge, foretellCleanup } from "../../../shared/view/dispatch-view.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../terminal.ts";
import { dispatchStatus } from "../views/dispatch.ts";
import { onChunk } from "./chunk.ts";
import { addLooking, onDispatch } from "./dispatch-looking.ts";

const EXAMPLES = `
The usual way:
  foreman dispatch start SHOP-7/expiry --tool claude-code
  foreman dispatch logs RUN --follow
  foreman dispatch diff RUN --all
  foreman dispatch verify RUN
  foreman dispatch finish RUN --status succeeded
  foreman dispatch merge RUN
  foreman dispatch cleanup RUN`;

type ReconcileFlags = { all?: boolean; olderThan: string };
type FinishFlags = Pick<ParamsIn<"dispatch/finish">, "status" | "message"> & { allowMissingSession?: boolean };

const TOOL = ["--tool <tool>", "claude-code or codex"] as const;
const STAGE = ["--stage <stage>", "plan, implement or review (default: the chunk's)"] as const;

export function addDispatch(program: Command, cli: Invocation): void {
  const dispatch = program
    .command("dispatch")
    .description("hand one chunk to one agent, in a worktree; you review and merge")
    .addHelpText("after", EXAMPLES);
  addStarting(dispatch, cli);
  addLooking(dispatch, cli);
  addEnding(dispatch, cli);
}

function addStarting(dispatch: Command, cli: Invocation): void {
  onChunk(dispatch, "start", "create, claim, prepare and launch")
    .requiredOption(...TOOL)
    .option(...STAGE)
    .action((ref: string, flags: { tool: Tool; stage?: DispatchStage }) =>
      cli.show("dispatch/start", { caller: cli.caller, ref, ...flags }, dispatchStatus),
    );
  onChunk(dispatch, "create", "queue a chunk that is ready")
    .option(...STAGE)
    .action((ref: string, flags: { stage?: DispatchStage }) =>
      cli.show("dispatch/create", { caller: cli.caller, ref, ...flags }, dispatchStatus),
    );
  onDispatch(dispatch, "claim", "choose a queued dispatch's tool")
    .requiredOption(...TOOL)
    .action((id: string, { tool }: { tool: Tool }) => cli.show("dispatch/claim", { run: id, tool }, dispatchStatus));
  onDispatch(dispatch, "prepare", "create or reuse the worktree").action((id: string) =>
    cli.show("dispatch/prepare", { caller: cli.caller, run: id }, dispatchStatus),
  );
  onDispatch(dispatch, "launch", "start the agent, and return at once").action((id: string) =>
    cli.show("dispatch/launch", { caller: cli.caller, run: id }, dispatchStatus),
  );
}

function addEnding(dispatch: Command, cli: Invocation): void {
  onDispatch(dispatch, "commit", "commit the worktree's loose work")
    .option("--message <text>", "default: the chunk's title")
    .action((run: string, { message }: { message?: string }) =>
      cli.show("dispatch/commit", { caller: cli.caller, run, message }, (result) =>
        dispatchStatus(
          result,
          result.commit ? `Committed ${result.commit.slice(0, 7)}.` : "There was nothing to commit.",
        ),
      ),
    );
  onDispatch(dispatch, "finish", "give your verdict; failed also ends a live agent")
    .requiredOption("--status <status>", "succeeded or failed")
    .option("--message <text>")
    .option("--allow-missing-session", "fail it though no session was captured; needs --message")
    .action((run: string, { allowMissingSession, ...flags }: FinishFlags) =>
      cli.show("dispatch/finish", { run, ...flags, allow_missing_session: allowMissingSession }, dispatchStatus),
    );
  onDispatch(dispatch, "merge", "fast-forward this checkout to the agent's branch; never pushes")
    .option("--dry-run", "only say what would happen")
    .action((run: string, { dryRun }: { dryRun?: boolean }) =>
      cli.show("dispatch/merge", { caller: cli.caller, run, dry_run: dryRun }, (result) =>
        dispatchStatus(result, describeDispatchMerge(result.merge)),
      ),
    );
  onDispatch(dispatch, "rebase", "replay the agent's commits on the checked-out branch").action((run: string) =>
    cli.show("dispatch/rebase", { caller: cli.caller, run }, (result) =>
      dispatchStatus(result, result.changed ? `It was rebased onto ${result.onto}.` : "It needs no rebase."),
    ),
  );
  onDispatch(dispatch, "cleanup", "remove the worktree, and the branch if it is merged; uncommitted files are saved")
    .option("--force", "even with loose work; unmerged commits stay on their branch")
    .option("--dry-run", "only name the files that would be saved")
    .action((run: string, { force, dryRun }: { force?: boolean; dryRun?: boolean }) =>
      cli.show("dispatch/cleanup", { caller: cli.caller, run, force, dry_run: dryRun }, (result) =>
        dispatchStatus(result, (dryRun ? foretellCleanup : describeCleanup)(result.cleanup)),
      ),
    );
  onDispatch(dispatch, "stop", "end a live agent, and fail the dispatch").action((id: string) =>
    cli.show("dispatch/stop", { run: id }, dispatchStatus),
  );
  onDispatch(dispatch, "cancel", "drop a queued dispatch").action((id: string) =>
    cli.show("dispatch/cancel", { run: id }, dispatchStatus),
  );
  dispatch
    .command("reconcile")
    .description("fail dispatches that are stale and have no agent or session")
    .argument("[run]")
    .option("--all", "every claimed and running one")
    .option("--older-than <age>", "how long without a change is stale", "24h")
    .action((id: string | undefined, flags: ReconcileFlags) => reconcile(cli, id, flags));
}

async function reconcile(cli: Invocation, id: string | undefined, flags: ReconcileFlags): Promise<void> {
  if ((id === undefined) !== Boolean(flags.all))
    throw new ForemanError("invalid_dispatch_reconcile_target", "Name one dispatch, or pass --all.");
  const params = { caller: cli.caller, older_than: flags.olderThan };
  if (id !== undefined) {
    const result = await cli.call("dispatch/reconcile", { ...params, run: id });
    return cli.print(result, () =>
      dispatchStatus(result, `${result.changed ? "Failed" : "Left alone"}: ${result.reconciliation.reason}.`),
    );
  }
  const result = await cli.call("dispatch/reconcile-all", params);
  const rows = result.reconciliations.map(({ dispatch_run, changed, reason }) => [
    dispatch_run.short_id,
    changed ? "failed" : "left alone",
    reason,
  ]);
  cli.print(result, () => table(rows) || "No dispatch is claimed or running.");
}
