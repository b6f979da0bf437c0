import type { BackendServices } from "../agents/role-client.ts";
import type { Access } from "../config/access.ts";
import { runFolder } from "../host/run-folder.ts";
import type { Redact } from "../host/work-log.ts";
import { WorkLog } from "../host/work-log.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Owner, RunRecord } from "../ledger/records.ts";
import { runRedactor } from "../workspaces/known-secrets.ts";
import { trimDownloads } from "../workspaces/pool.ts";
import { projectOf } from "../workspaces/project.ts";
import { InPlaceWorker } from "./in-place/worker.ts";
import { LocalWorker } from "./local/worker.ts";
import { RemoteWorker } from "./temporal/remote-worker.ts";
import { RunConnection } from "./temporal/run-connection.ts";
import { openTemporal } from "./temporal/temporal.ts";
import type { Worker } from "./worker.ts";

/** Gives each job its run's worker, and keeps what outlasts a job: what must be closed when the run stops. */
export class Workers {
  readonly #local = new Map<string, { worker: LocalWorker; redact: Redact }>();
  readonly #remote = new Map<string, Promise<RunConnection>>();

  constructor(
    private readonly ledger: Ledger,
    private readonly backends: BackendServices,
  ) {}

  async of(run: RunRecord, access: Access, owner: Owner): Promise<Worker> {
    const { ledger, backends } = this;
    const { id, settings } = run;
    const { host } = backends;
    const project = projectOf(run, access.env);
    const folder = runFolder(host.home, id);
    const redact = await runRedactor(run, access);
    if (settings.computer_mode) return new InPlaceWorker(host, project, folder.work);
    if (settings.temporal) {
      const connection =
        this.#remote.get(id) ??
        openTemporal(settings.temporal, access.models).then(
          (temporal) => new RunConnection({ ledger, backends, run, repo: project.repo, temporal, redact }),
        );
      this.#remote.set(id, connection);
      return new RemoteWorker(await connection, owner, project, settings);
    }
    const holdout = settings.holdout ? folder.holdout : null;
    const worker = new LocalWorker({ host, project, folder: folder.work, holdout });
    this.#local.set(id, { worker, redact });
    return worker;
  }

  /** Tears down a run's workspaces, or frees its refs in the exchange. Its next job, if there is one, starts anew. */
  async close(runId: string): Promise<void> {
    const local = this.#local.get(runId);
    const connection = this.#remote.get(runId);
    this.#local.delete(runId);
    this.#remote.delete(runId);
    const log = local && new WorkLog(runFolder(this.backends.host.home, runId).log(null), local.redact);
    if (log) await local.worker.close(log, (message) => this.ledger.notice(runId, message));
    await (await connection)?.close();
    this.#trimDownloads();
  }

  /** Measuring takes seconds, for which nobody need wait. */
  #trimDownloads(): void {
    const { home, log } = this.backends.host;
    const isDispatching = async (): Promise<boolean> =>
      (await this.ledger.transact((tx) => tx.dispatches.list({ statuses: ["running"] }))).length > 0;
    trimDownloads(home, isDispatching).catch((err: unknown) =>
      log.warn({ err }, "the downloads could not be measured"),
    );
  }
}
