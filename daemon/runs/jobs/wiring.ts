// Hands each of the scheduler's jobs the things that it needs, with the environment that its run has at that moment.

import type { Role } from "../../../shared/protocol/options.ts";
import type { Env } from "../../../shared/util/env.ts";
import type { MeteredJob } from "../../agents/role-client.ts";
import { RoleClient } from "../../agents/role-client.ts";
import { type Access, accessFor } from "../../config/access.ts";
import { Repo } from "../../git/repo.ts";
import { Interruption } from "../../host/interruption.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Job } from "../../host/work-log.ts";
import { WorkLog } from "../../host/work-log.ts";
import type { CardKey, Owner, RunRecord } from "../../ledger/records.ts";
import { meterFor } from "../../models/spending.ts";
import { toldOfPackage } from "../../roles/package.ts";
import { runRedactor } from "../../workspaces/known-secrets.ts";
import { withRoleCheckout } from "../../workspaces/role-checkout.ts";
import { sweepAheadOf } from "../landing/ahead.ts";
import { landQueue } from "../landing/batch.ts";
import { publish } from "../landing/tip.ts";
import { settleContest } from "../pull-request/review-card.ts";
import { attemptLock } from "../scheduler/leases.ts";
import type { Jobs } from "../scheduler/scheduler.ts";
import type { Services } from "../services.ts";
import type { Ask } from "./ask.ts";
import { carryOut } from "./attempt.ts";
import { closeRun } from "./close.ts";
import type { AttemptParts } from "./current.ts";
import type { Finish } from "./finish.ts";
import { finishJob, stopRun } from "./finish.ts";
import { freeCardsBehind } from "./free.ts";
import { plan } from "./plan.ts";
import { advanceRebase } from "./rebase.ts";
import { replan } from "./replan.ts";
import { takeBaseline, vet } from "./vet.ts";

export const WHOLE_RUN: Owner = { card_id: null, number: null };

export function runJobs(services: Services): Jobs {
  const { host, ledger } = services;
  const ofCard = ({ id }: CardKey): Owner => ({ card_id: id, number: null });
  const finishOf = (run: RunRecord): Finish => finishJob.bind(null, services, run.id);
  const start = startJob.bind(null, services);
  return {
    plan: (run, signal) =>
      start(run, WHOLE_RUN, signal, ({ repo, env, ask, job }) =>
        plan({ ledger, repo, env, ask, redact: job.log.redact, finish: finishOf(run) }, run.id),
      ),
    baseline: (run, letCardsStart, signal) =>
      start(run, WHOLE_RUN, signal, ({ repo, worker, job }) =>
        takeBaseline({ ledger, clock: host.clock, repo, worker, job }, run, letCardsStart),
      ),
    vet: (run, card, signal) =>
      start(run, ofCard(card), signal, ({ repo, worker, job }) => vet({ ledger, repo, worker, job }, run, card)),
    attempt: (run, lease, signal) =>
      host.mutex.hold(attemptLock(lease.card), signal, () =>
        start(run, lease.attempt, signal, (parts) => carryOut({ ...parts, ledger }, lease)),
      ),
    replan: (run, card, signal) =>
      start(run, ofCard(card), signal, async ({ repo, ask, job }) => {
        const parts = { ledger, repo, ask, redact: job.log.redact };
        await settleContest(parts, run, card);
        await replan(parts, run, card);
        await freeCardsBehind(parts, run, card);
      }),
    land: (run, signal, superseded) =>
      start(run, WHOLE_RUN, signal, ({ repo, worker, job }) => {
        const jobFor = (cardIds: readonly string[]): Job => {
          const [file = job.log.file, ...copies] = cardIds.map(runFolder(host.home, run.id).log);
          return { ...job, subject: { run: run.id, cards: cardIds }, log: new WorkLog(file, job.log.redact, copies) };
        };
        const parts = { ledger, repo, worker, jobFor, publish: () => publish(services, run.id, repo) };
        return landQueue(parts, run.id, superseded);
      }),
    sweepAhead: (run, card, signal) =>
      start(run, WHOLE_RUN, signal, ({ repo, worker, job }) => sweepAheadOf({ ledger, repo, worker, job }, card)),
    rebase: (run, signal) =>
      start(run, WHOLE_RUN, signal, async ({ repo, worker, job }) => {
        await advanceRebase({ ledger, repo, worker, job, finish: finishOf(run) }, run.id);
        // Until the new branch takes over, the old one stays as it is.
        if (!(await ledger.transact((tx) => tx.runs.get(run.id))).rebase) await publish(services, run.id, repo);
      }),
    close: (run, signal) =>
      start(run, WHOLE_RUN, signal, async ({ repo, worker, job }) => {
        await publish(services, run.id, repo);
        await closeRun({ ledger, repo, worker, job, finish: finishOf(run) }, run.id);
      }),
    stop: (run) => stopRun(services, run),
  };
}

/** What a job can ask, read and write to, with no worker. */
export async function rolesOf(
  { host, ledger, backends }: Services,
  run: RunRecord,
  { card_id, number }: Owner,
  signal: AbortSignal,
): Promise<Pick<AttemptParts, "repo" | "roles" | "ask" | "job"> & { access: Access }> {
  const access = await accessFor(host.home, run);
  const folder = runFolder(host.home, run.id);
  const log = new WorkLog(folder.log(card_id), await runRedactor(run, access));
  const roles = new RoleClient(backends, run.role_config, access);
  const jobOf = (role: Role): MeteredJob => {
    const meter = meterFor(ledger, host.home.prices, { run_id: run.id, card_id, number, role });
    // The card's executor can read the card's log.
    const own = role === "examiner" ? new WorkLog(folder.log(`${card_id}.examiner`), log.redact) : log;
    return { signal, log: own, meter, notice: meter.notice, subject: { run: run.id, cards: card_id ? [card_id] : [] } };
  };
  const repo = new Repo(run.repo_path, access.env);
  const ask: Ask = (role, question, commit, unwanted) =>
    withRoleCheckout(host.home, { repo, env: access.env, commit, holdout: run.settings.holdout }, (checkout) =>
      roles.ask(role, toldOfPackage(run.settings.package, question), {
        ...jobOf(role),
        checkout,
        ...(unwanted && { signal: AbortSignal.any([signal, unwanted]) }),
      }),
    );
  return { access, repo, roles, ask, job: jobOf("executor") };
}

/** What a job throws may quote a provider or a command, so keys are taken out before anyone records it. */
async function startJob(
  services: Services,
  run: RunRecord,
  owner: Owner,
  signal: AbortSignal,
  work: (parts: Omit<AttemptParts, "ledger"> & { env: Env }) => Promise<void>,
): Promise<void> {
  const { access, ...parts } = await rolesOf(services, run, owner, signal);
  const { redact } = parts.job.log;
  const folder = runFolder(services.host.home, run.id);
  try {
    const worker = await services.workers.of(run, access, { card_id: owner.card_id, number: owner.number });
    const rivalLog = (): WorkLog => new WorkLog(folder.log(`${owner.card_id}.rival`), redact);
    await work({ ...parts, env: access.env, worker, rivalLog, pictures: folder.pictures });
  } catch (error) {
    if (error instanceof Interruption) error.message = redact(error.message);
    throw error;
  }
}
