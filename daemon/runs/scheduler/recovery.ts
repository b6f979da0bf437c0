// What a new daemon does about the last one's unfinished business, before its first scheduling pass.

import { readdir } from "node:fs/promises";
import path from "node:path";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { handoffSaying } from "../../../shared/protocol/handoff.ts";
import { currentEnv } from "../../../shared/util/env.ts";
import { accessFor } from "../../config/access.ts";
import { Repo } from "../../git/repo.ts";
import { discard, nullIfMissing, remove } from "../../host/files.ts";
import { runFolder } from "../../host/run-folder.ts";
import { WorkLog } from "../../host/work-log.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { AttemptRecord, RunRecord, Submission } from "../../ledger/records.ts";
import { attemptRef } from "../../workers/worker.ts";
import { runRedactor } from "../../workspaces/known-secrets.ts";
import { recoverSlots } from "../../workspaces/pool.ts";
import { publish } from "../landing/tip.ts";
import type { Services } from "../services.ts";
import { listensOn } from "../state/listening.ts";

export async function recover(services: Services): Promise<void> {
  const { host, ledger } = services;
  await host.children.endOrphans();
  const [active, unpublished] = await ledger.transact(async (tx) => {
    await tx.openAttempts.expireLeases();
    return [await tx.runs.active(), await tx.runs.unpublished()] as const;
  });
  // One run's trouble, such as a repository that is gone, must not keep the daemon from starting.
  const report = (runId: string) => (error: unknown) => ledger.notice(runId, `After a restart: ${messageOf(error)}`);
  for (const run of unpublished)
    await publish(services, run.id, new Repo(run.repo_path, currentEnv())).catch(report(run.id));
  // Remote workers have carried on.
  for (const run of active) if (!run.settings.temporal) await salvageRun(services, run).catch(report(run.id));
  const listening = await ledger.transact(listeningRuns);
  for (const id of (await readdir(host.home.runs).catch(nullIfMissing)) ?? []) {
    if (![...active, ...listening].some((run) => run.id === id)) await remove(runFolder(host.home, id).access);
  }
  for (const name of (await readdir(host.home.scratch).catch(nullIfMissing)) ?? [])
    discard(path.join(host.home.scratch, name));
  recoverSlots(host.home);
}

export async function listeningRuns(tx: Tx): Promise<RunRecord[]> {
  const listening: RunRecord[] = [];
  for (const run of await tx.runs.onGitHub()) if (listensOn(run, await tx.cards.list(run.id))) listening.push(run);
  return listening;
}

/** Records what interrupted executors had written, so that their cards' next attempts start from it. No job may be under way. */
export async function salvageRun(services: Services, run: RunRecord): Promise<void> {
  if (run.commands === null || run.settings.computer_mode) return;
  const { host, ledger, workers } = services;
  const access = await accessFor(host.home, run);
  const log = new WorkLog(runFolder(host.home, run.id).log(null), await runRedactor(run, access));
  await (await workers.of(run, access, { card_id: null, number: null })).salvage(run.id, log);
  const open = (await ledger.transact((tx) => tx.attempts.list(run.id))).filter(
    ({ outcome, submission }) => (!outcome || outcome === "interrupted") && !submission,
  );
  for (const attempt of open) {
    const submission = await keptWork(new Repo(run.repo_path, access.env), attempt);
    if (submission) await ledger.transact((tx) => tx.attempts.submit(attempt, submission));
  }
}

async function keptWork(repo: Repo, attempt: AttemptRecord): Promise<Submission | null> {
  const commit = await repo.resolve(attemptRef(attempt));
  const base_commit = commit && (await repo.resolve(`${commit}^`));
  if (!commit || !base_commit) return null;
  return {
    base_commit,
    commit,
    ending: "interrupted",
    handoff: handoffSaying("The daemon ended during this attempt."),
  };
}
