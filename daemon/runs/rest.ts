// How a run comes to rest: when it ends, or needs a person.
import { rmSync } from "node:fs";
import { currentEnv } from "../../shared/env.ts";
import { messageOf } from "../../shared/errors.ts";
import { isActive } from "../../shared/run-view.ts";
import type { Access } from "../agents/troupe.ts";
import { Repo } from "../host/git/repo.ts";
import { withoutKeys } from "../host/secrets.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { RunRecord } from "../ledger/records.ts";
import { branchOf } from "../ledger/views.ts";
import { keptAccess } from "./access.ts";
import { dismissWorker, type Engine } from "./context.ts";
import { publish } from "./landing.ts";
import { salvageRun } from "./recovery.ts";
import { runFolder } from "./run-folder.ts";
import { release } from "./scheduling/leases.ts";

const NOTIFY_LIMIT_MS = 60_000;

/** A run's coming to rest and a person's orders take turns, so that neither removes what the other has just put in place. */
export function inCharge<T>({ host }: Engine, runId: string, work: () => Promise<T>): Promise<T> {
  return host.turns.hold(`control ${runId}`, undefined, work);
}

/** Ends a job of the whole run. `decide` sees the run as it is now, and gives its change, or null to leave it. */
export function settle(
  engine: Engine,
  runId: string,
  decide: (tx: Tx, run: RunRecord) => Promise<Partial<RunRecord> | null>,
): Promise<void> {
  const { host, ledger } = engine;
  return inCharge(engine, runId, async () => {
    const access = await keptAccess(host.home, runId).catch(() => null);
    await dismissWorker(engine, runId).catch((error: unknown) =>
      host.log.warn({ err: error, run: runId }, "worktrees were left behind"),
    );
    const run = await ledger.transact(async (tx) => {
      const current = await tx.runs.get(runId);
      const change = await decide(tx, current);
      if (!change) return current;
      const hasEnded = change.status && !isActive({ status: change.status }) && change.status !== "awaiting_approval";
      return tx.runs.update(runId, { ...change, ended_at: hasEnded ? tx.now : null });
    });
    if (isActive(run)) return;
    // At once, so that the keys are gone before any client hears that the run has stopped.
    rmSync(runFolder(host.home, runId).access, { force: true });
    if (access) void notify(engine, run, access);
  });
}

export async function stopRun(engine: Engine, run: RunRecord): Promise<void> {
  if (run.settings.temporal) await recallRemoteWork(engine, run);
  // The fault that stops the run may be one of Git's. Resuming it tries again.
  await publish(engine, run.id, new Repo(run.repo_path, currentEnv())).catch(() => {});
  await settle(engine, run.id, async (_, { status, reason }) =>
    status === "stopping" ? { status: reason?.code === "canceled_by_user" ? "canceled" : "stopped" } : null,
  );
}

/** After a restart, a stopping run may have attempts on other machines that no job waits for. */
async function recallRemoteWork(engine: Engine, run: RunRecord): Promise<void> {
  const { ledger } = engine;
  await salvageRun(engine, run).catch((error: unknown) => ledger.notice(run.id, messageOf(error)));
  await ledger.transact(async (tx) => {
    for (const card of await tx.cards.list(run.id)) if (card.status === "in_progress") await release(tx, card);
  });
}

async function notify({ host, ledger }: Engine, run: RunRecord, access: Access): Promise<void> {
  if (!run.settings.notify) return;
  const about = {
    FOREMAN_RUN_ID: run.id,
    FOREMAN_RUN_TITLE: run.title,
    FOREMAN_RUN_STATUS: run.status,
    FOREMAN_RUN_REASON: run.reason?.message ?? "",
    FOREMAN_BRANCH: branchOf(run.id),
  };
  const outputFile = runFolder(host.home, run.id).log(null);
  const launch = {
    command: run.settings.notify,
    cwd: run.repo_path,
    env: { ...withoutKeys(access.env), ...about },
    outputFile,
  };
  try {
    const { code } = await host.children.run({
      ...launch,
      limitMs: NOTIFY_LIMIT_MS,
      signal: new AbortController().signal,
    });
    if (code !== 0)
      await ledger.notice(run.id, `The notify command exited with ${code}. Its output is in ${outputFile}.`);
  } catch (error) {
    host.log.warn({ run: run.id }, `the notify command failed: ${messageOf(error)}`);
  }
}
