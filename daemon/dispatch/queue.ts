// A dispatch before it has a worktree.

import { v7 as uuid } from "uuid";
import type { Readiness } from "../../shared/protocol/backlog.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { bullets } from "../../shared/util/faults.ts";
import { isTerminal } from "../../shared/view/dispatch-view.ts";
import { readinessOf } from "../../shared/view/readiness.ts";
import { chunkIn, parseRef } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import type { Parts } from "../ledger/parts.ts";
import { type NamedRepo, namedRepo, record, refusal, standing, withDispatch } from "./context.ts";

export async function requireReady(parts: Parts, request: Params<"dispatch/create">): Promise<[NamedRepo, Readiness]> {
  const { task_id, chunk_id } = parseRef(request.ref);
  const control = await namedRepo(parts, request.caller);
  const readiness = readinessOf(
    task_id,
    chunkIn(await new TaskFolder(parts.host, control.repo_root).read(task_id), chunk_id),
  );
  if (!readiness.ready) {
    const blockers = bullets(readiness.blockers.map(({ message }) => message));
    const advice = `\`foreman chunk ready ${request.ref}\` says how to mend each.`;
    throw new ForemanError("dispatch_not_ready", `${request.ref} is not ready:\n${blockers}\n${advice}`, { readiness });
  }
  return [control, readiness];
}

export async function create(parts: Parts, request: Params<"dispatch/create">): Promise<Result<"dispatch/create">> {
  const [{ repo_root, repo_key, repo_name }, readiness] = await requireReady(parts, request);
  const { task_id, chunk_id } = readiness;
  const id = `run_${uuid()}`;
  const data = { task_id, chunk_id, repo_name, requested_stage: request.stage ?? readiness.chunk.stage, source: "cli" };
  const dispatch_run = await parts.ledger.transact(async (tx) => {
    await tx.dispatches.insert({
      id,
      ...data,
      control_repo_root: repo_root,
      repo_key,
      status: "queued",
      requested_by: null,
      created_at: tx.now,
      updated_at: tx.now,
      finished_at: null,
    });
    return tx.dispatches.record(id, { type: "queued", message: `Queued for ${data.requested_stage}.`, data });
  });
  return { dispatch_run, readiness };
}

export function claim(
  parts: Parts,
  { run: reference, tool }: Params<"dispatch/claim">,
): Promise<Result<"dispatch/claim">> {
  return withDispatch(parts, reference, async (dispatch) => {
    if (dispatch.status !== "queued")
      throw refusal("dispatch_run_not_claimable", dispatch)("status_not_queued", `${standing(dispatch)}, not queued.`);
    const data = { previous_status: dispatch.status, status: "claimed", tool };
    const step = { type: "claimed", message: `Claimed for ${tool}.`, data, dispatch: { status: "claimed" } } as const;
    return { dispatch_run: await record(parts, dispatch, step), changed: true };
  });
}

export function cancel(parts: Parts, reference: string): Promise<Result<"dispatch/cancel">> {
  return withDispatch(parts, reference, async (dispatch) => {
    if (dispatch.status === "canceled") return { dispatch_run: dispatch, changed: false };
    if (dispatch.status !== "queued") {
      const advice = isTerminal(dispatch) ? "" : ` End it with \`foreman dispatch stop ${dispatch.short_id}\`.`;
      throw refusal("dispatch_run_not_cancelable", dispatch)(
        "status_not_queued",
        `${standing(dispatch)}, not queued.${advice}`,
      );
    }
    const data = { previous_status: dispatch.status, status: "canceled" };
    const step = { type: "canceled", message: "Canceled.", data, dispatch: { status: "canceled" } } as const;
    return { dispatch_run: await record(parts, dispatch, step), changed: true };
  });
}
