import { existsSync } from "node:fs";
import type { Readiness } from "../../shared/protocol/backlog.ts";
import type { Dispatch, Place } from "../../shared/protocol/dispatch.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { hasEvent, isTerminal } from "../../shared/view/dispatch-view.ts";
import type { Parts } from "../ledger/parts.ts";
import { attemptOf, eventData, type NamedRepo, record, withDispatch } from "./context.ts";
import { stop } from "./finish.ts";
import { launch } from "./launch.ts";
import { prepare } from "./prepare.ts";
import { claim, create, requireReady } from "./queue.ts";

type Request = Params<"dispatch/start">;

/** Every step up to the launch. Those that finished stand, whatever happens to the next. */
export async function start(parts: Parts, request: Request): Promise<Result<"dispatch/start">> {
  const [control, readiness] = await requireReady(parts, request);
  return parts.host.mutex.hold(`start ${control.repo_root} ${request.ref}`, undefined, async () => {
    const dispatch =
      (await stalledStart(parts, request, control, readiness)) ?? (await create(parts, request)).dispatch_run;
    return { ...(await goOn(parts, request, control, dispatch)), readiness };
  });
}

/** The chunk's dispatch whose start failed, if that can go on. One that cannot is ended, as it holds a worktree. */
async function stalledStart(
  parts: Parts,
  { tool, stage, exclusive }: Request,
  { repo_root, repo_key }: NamedRepo,
  { task_id, chunk_id, chunk }: Readiness,
): Promise<Dispatch | undefined> {
  const open = await parts.ledger.transact((tx) =>
    tx.dispatches.list({ of: { repo_root, repo_key, task_id }, chunk_id, statuses: ["claimed", "running"] }),
  );
  const launched = open.find((one) => hasEvent(one, "agent_launched"));
  if (launched && exclusive)
    throw new ForemanError(
      "dispatch_workspace_conflict",
      `${launched.short_id} has this chunk. Finish or stop it first.`,
    );
  const stalled = open.find(
    (one) => one.control_repo_root === repo_root && hasEvent(one, "start_failed") && !hasEvent(one, "agent_launched"),
  );
  if (!stalled) return undefined;
  const isSame = eventData(stalled, "claimed")?.tool === tool && stalled.requested_stage === (stage ?? chunk.stage);
  if (isSame && existsSync(attemptOf(stalled)?.workspace_path ?? repo_root)) return stalled;
  await stop(parts, stalled.id);
  return undefined;
}

async function goOn(
  parts: Parts,
  { caller, tool }: Request,
  control: NamedRepo,
  dispatch: Dispatch,
): Promise<Omit<Result<"dispatch/start">, "readiness">> {
  const run_id = dispatch.id;
  const steps: Result<"dispatch/start">["steps"] = [{ name: "created", run_id }];
  try {
    if (dispatch.status === "queued") await claim(parts, { run: run_id, tool });
    steps.push({ name: "claimed", run_id, detail: { tool } });
    const workspace = placeOf(dispatch, control) ?? (await prepare(parts, { run: run_id, caller })).workspace;
    steps.push({ name: "prepared", run_id, detail: workspace });
    const launched = await launch(parts, { run: run_id, caller });
    const { prompt_chars, prompt_sha256, process_id, command } = launched.dispatch_launch;
    steps.push({ name: "prompt_built", run_id, detail: { prompt_chars, prompt_sha256 } });
    steps.push({ name: "launched", run_id, detail: { process_id, command } });
    return { ...launched, workspace, steps };
  } catch (error) {
    const { code, message: cause, details } = ForemanError.from(error);
    await withDispatch(parts, run_id, async (now) => {
      if (!isTerminal(now)) await record(parts, now, { type: "start_failed", message: cause, data: { code } });
    });
    const message = `${cause}\n${run_id} got as far as "${steps.at(-1)?.name}".`;
    throw new ForemanError(code, message, { ...(details as object), steps });
  }
}

function placeOf(dispatch: Dispatch, { origin, repo_name }: NamedRepo): Place | null {
  const { workspace_path, worktree_branch } = attemptOf(dispatch) ?? {};
  if (!workspace_path || !worktree_branch) return null;
  return { repo_remote: origin, repo_name, workspace_path, worktree_branch, created: false };
}
