// What is done when a run ends, or needs a person.

import { existsSync, rmSync } from "node:fs";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { currentEnv } from "../../../shared/util/env.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { keptAccess } from "../../config/access.ts";
import { Repo } from "../../git/repo.ts";
import { remove } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { publish } from "../landing/tip.ts";
import { moveRun } from "../moves.ts";
import { notifyOfRest } from "../notify/notify.ts";
import { release } from "../scheduler/leases.ts";
import { salvageRun } from "../scheduler/recovery.ts";
import type { Services } from "../services.ts";
import { listensOn } from "../state/listening.ts";

/** A run's end and a person's orders take turns, so that neither removes what the other has just put in place. */
export function withRunLock<T>({ mutex }: Host, runId: string, work: () => Promise<T>): Promise<T> {
  return mutex.hold(`control ${runId}`, undefined, work);
}

async function keepsAccess(tx: Tx, runId: string): Promise<boolean> {
  const run = await tx.runs.get(runId);
  return isActive(run) || listensOn(run, await tx.cards.list(runId)) !== null;
}

/** Removes the caller's variables, unless the run still has work to do with them. */
export async function releaseAccess({ host, ledger }: Parts, runId: string): Promise<void> {
  const { access } = runFolder(host.home, runId);
  if (existsSync(access) && !(await ledger.transact((tx) => keepsAccess(tx, runId)))) await remove(access);
}

/** Ends a job of the whole run. `decide` sees the run as it is now, and may move it. */
export type Finish = (decide: (tx: Tx, run: RunRecord) => Promise<unknown>) => Promise<void>;

export function finishJob(
  services: Omit<Services, "backends">,
  runId: string,
  decide: Parameters<Finish>[0],
): Promise<void> {
  const { host, ledger, workers } = services;
  return withRunLock(host, runId, async () => {
    const access = await keptAccess(host.home, runId);
    await workers
      .close(runId)
      .catch((err: unknown) => host.log.warn({ err, run: runId }, "a run's workspaces could not be closed"));
    const { run, keeps } = await ledger.transact(async (tx) => {
      await decide(tx, await tx.runs.get(runId));
      return { run: await tx.runs.get(runId), keeps: await keepsAccess(tx, runId) };
    });
    // At once, so that the keys are gone before any client hears that the run has stopped.
    if (!keeps) rmSync(runFolder(host.home, runId).access, { force: true });
    if (access && !isActive(run)) void notifyOfRest(services, run, access);
  });
}

export async function stopRun(services: Services, run: RunRecord): Promise<void> {
  if (run.settings.temporal) await recallRemoteWork(services, run);
  // The fault that stops the run may be one of Git's. Resuming it tries again.
  await publish(services, run.id, new Repo(run.repo_path, currentEnv())).catch((error: unknown) =>
    services.ledger.notice(run.id, `The branch is behind the run's tip. ${messageOf(error)}`),
  );
  await finishJob(services, run.id, async (tx, now) => {
    const { status, reason } = now;
    if (status === "stopping")
      await moveRun(tx, now, reason?.code === "canceled_by_user" ? "cancel" : "stop", { reason });
  });
}

/** After a restart, a stopping run may have attempts on other machines that no job waits for. */
async function recallRemoteWork(services: Services, run: RunRecord): Promise<void> {
  const { ledger } = services;
  await salvageRun(services, run).catch((error: unknown) => ledger.notice(run.id, messageOf(error)));
  await ledger.transact(async (tx) => {
    for (const card of await tx.cards.list(run.id)) if (card.status === "in_progress") await release(tx, card);
  });
}
