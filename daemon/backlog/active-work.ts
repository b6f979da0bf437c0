// The chunk that a person is working on. It lives in a file that scripts read and write too, so nothing is held here.
import { existsSync } from "node:fs";
import path from "node:path";
import { ActiveWork, type WorkStatus } from "../../shared/protocol/backlog.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import { describeFault } from "../../shared/util/faults.ts";
import { openCheckout } from "../git/checkout.ts";
import { readIfPresent, remove, writePrivate } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { chunkIn, parseRef } from "./ref.ts";
import type { TaskFolder } from "./task-folder.ts";

const STALE_AFTER_HOURS = 24;

export async function startWork(host: Host, folder: TaskFolder, request: Params<"work/start">): Promise<ActiveWork> {
  const { ref, stage, project = ".", guard, caller } = request;
  const { task_id, chunk_id } = parseRef(ref);
  const chunk = chunkIn(await folder.read(task_id), chunk_id);
  const repo = await openCheckout(path.resolve(folder.root, project), caller.env);
  if (guard && !chunk.verify) {
    const advice = `Give it one: foreman chunk edit ${ref} --verify 'npm test'`;
    throw new ForemanError("invalid_input", `The guard needs a gate, and ${ref} has none. ${advice}`);
  }
  const guard_base = guard ? await repo.resolve("HEAD") : null;
  if (guard && !guard_base)
    throw new ForemanError("invalid_state", `The guard needs a commit to compare with, and ${repo.root} has none.`);

  const active: ActiveWork = {
    schema_version: 1,
    task_id,
    chunk_id,
    stage: stage ?? chunk.stage,
    stage_override: stage ?? null,
    control_repo_root: folder.root,
    project_path: repo.root,
    created_at: host.clock.now().toISOString(),
    guard_base,
  };
  await writePrivate(host.home.activeWork, `${JSON.stringify(active, null, 2)}\n`);
  return active;
}

export async function workStatus({ home, clock }: Host, at: Date = clock.now()): Promise<WorkStatus> {
  const none = { active: null, stale: false, stale_after_hours: STALE_AFTER_HOURS, invalid: null };
  try {
    const text = await readIfPresent(home.activeWork);
    if (text === null) return none;
    const active = ActiveWork.parse(JSON.parse(text));
    return { ...none, active, stale: at.getTime() - Date.parse(active.created_at) > STALE_AFTER_HOURS * 3_600_000 };
  } catch (error) {
    return { ...none, invalid: { path: home.activeWork, error: describeFault(error) } };
  }
}

/** Says whether there was any. */
export async function stopWork({ home }: Host): Promise<boolean> {
  const wasThere = existsSync(home.activeWork);
  await remove(home.activeWork);
  return wasThere;
}
