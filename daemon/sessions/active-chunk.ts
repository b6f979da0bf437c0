import type { ActiveWork, Chunk } from "../../shared/protocol/backlog.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { Env } from "../../shared/util/env.ts";
import { workStatus } from "../backlog/active-work.ts";
import { controlRepoAt } from "../backlog/control-repo.ts";
import { chunkIn } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import { openCheckout } from "../git/checkout.ts";
import type { Host } from "../host/host.ts";
import type { ChunkKey } from "../ledger/supervised-records.ts";

/** The active work's chunk, if it exists and `folder` lies in the active work's project. */
export async function activeChunkFor(
  host: Host,
  active: ActiveWork,
  folder: string,
  env: Env,
): Promise<{ key: ChunkKey; chunk: Chunk } | null> {
  const { task_id, chunk_id, control_repo_root, project_path } = active;
  try {
    const [here, there] = await Promise.all([openCheckout(folder, env), openCheckout(project_path, env)]);
    if (here.root !== there.root) return null;
    const chunk = chunkIn(await new TaskFolder(host, control_repo_root).read(task_id), chunk_id);
    const { repo_root, repo_key } = await controlRepoAt(control_repo_root, env);
    return { key: { repo_root, repo_key, task_id, chunk_id }, chunk };
  } catch (error) {
    const absent = ["not_git_repository", "not_initialized", "task_not_found", "chunk_not_found"];
    if (error instanceof ForemanError && absent.includes(error.code)) return null;
    throw error;
  }
}

/** A request that names no gate takes the active chunk's, if that is in the caller's project. */
export async function withActiveGate(host: Host, request: Params<"tree/verify">): Promise<Params<"tree/verify">> {
  const { active, stale } = await workStatus(host);
  if (request.gate || request.walkthrough || !active || stale) return request;
  const gate = (await activeChunkFor(host, active, request.caller.cwd, request.caller.env))?.chunk.verify;
  return gate ? { ...request, gate, base: request.base ?? active.guard_base ?? undefined } : request;
}
