// Frees what finished runs and dispatches have left, idle workspaces, and downloads. It never touches a branch, a ref, a project or the ledger.

import { existsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import path from "node:path";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { hasEvent } from "../../shared/view/dispatch-view.ts";
import { isActive } from "../../shared/view/run-view.ts";
import { dispatchFolder } from "../dispatch/folder.ts";
import { listFiles } from "../ecosystems/list-files.ts";
import { discardsDone, foldersIn, nullIfMissing, remove } from "../host/files.ts";
import { runFolder } from "../host/run-folder.ts";
import type { Parts } from "../ledger/parts.ts";
import type { RunRecord } from "../ledger/records.ts";
import { withRunLock } from "../runs/jobs/finish.ts";
import { cachesOf } from "../sandbox/scratch-home.ts";
import { ago } from "../sessions/queries.ts";
import { allSlots, CHECKOUT_PARENT, discardSlot, holdsWork, isIdle } from "../workspaces/pool.ts";

type Report = Result<"daemon/gc">["gc"];

const UNSAVED = "It holds work that was never committed.";

export async function collectGarbage(services: Parts, { older_than, dry_run }: Params<"daemon/gc">): Promise<Report> {
  const { host, ledger } = services;
  const before = ago(host.clock, older_than) ?? host.clock.now().toISOString();
  const report: Report = { dry_run, freed_bytes: 0, removed: [], kept: [] };
  const drop = async (target: string, first?: () => Promise<void>): Promise<void> => {
    if (!existsSync(target)) return;
    report.freed_bytes += await sizeBelow(target);
    report.removed.push(target);
    if (dry_run) return;
    await first?.();
    await remove(target);
  };

  for (const { id } of await ledger.transact((tx) => tx.runs.list(true))) {
    // In turn with a resume, which would start to use these folders.
    await withRunLock(host, id, async () => {
      const run = await ledger.transact((tx) => tx.runs.get(id));
      if (isActive(run) || (run.ended_at ?? run.created_at) > before) return;
      const { work, log } = runFolder(host.home, id);
      await drop(work);
      if (isFinished(run)) for (const target of [log(null), path.dirname(log("any"))]) await drop(target);
    });
  }
  for (const slot of allSlots(host.home).filter(({ usedAt }) => usedAt.toISOString() <= before)) {
    if (holdsWork(slot))
      report.kept.push({
        path: (await foldersIn(path.join(slot.path, CHECKOUT_PARENT)))[0] ?? slot.path,
        reason: UNSAVED,
      });
    // It may have been taken while it was measured.
    else if (isIdle(slot)) await drop(slot.path, async () => void (existsSync(slot.path) && discardSlot(slot)));
  }
  const isUsed = allSlots(host.home).some((slot) => !isIdle(slot) || slot.usedAt.toISOString() > before);
  const isDispatching = (await ledger.transact((tx) => tx.dispatches.list({ statuses: ["running"] }))).length > 0;
  if (!isUsed && !isDispatching) await drop(cachesOf(host.home));
  for (const file of await listFiles(host.home.pictures).catch(() => []))
    if ((await lstat(file)).mtime.toISOString() <= before) await drop(file);
  await discardsDone();
  for (const dispatch of await ledger.transact((tx) => tx.dispatches.list({}))) {
    const { root, env } = dispatchFolder(host.home, dispatch.id);
    if (hasEvent(dispatch, "cleaned_up") && dispatch.updated_at <= before && !existsSync(env)) await drop(root);
  }
  return report;
}

/** Whoever goes on with a stopped or blocked run will want its logs. */
function isFinished({ status, archived }: RunRecord): boolean {
  return archived || status === "complete" || status === "failed" || status === "canceled";
}

async function sizeBelow(target: string): Promise<number> {
  const info = await lstat(target).catch(nullIfMissing);
  let bytes = (info?.blocks ?? 0) * 512;
  for (const name of info?.isDirectory() ? await readdir(target).catch(() => []) : [])
    bytes += await sizeBelow(path.join(target, name));
  return bytes;
}
