import { existsSync } from "node:fs";
import type { Role } from "../../shared/options.ts";
import type { Question } from "../agents/backend.ts";
import { type Access, type MeteredJob, type Stage, Troupe } from "../agents/troupe.ts";
import { Repo } from "../host/git/repo.ts";
import type { Host } from "../host/host.ts";
import { Halt, Interruption } from "../host/interruption.ts";
import { redactor } from "../host/secrets.ts";
import { type Job, WorkLog } from "../host/work-log.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { CardRecord, RunRecord } from "../ledger/records.ts";
import type { Project } from "../proof/workspaces.ts";
import type { Subject } from "../roles/prompt.ts";
import { keptAccess } from "./access.ts";
import { LocalWorker } from "./local-worker.ts";
import { Link } from "./remote/link.ts";
import { RemoteWorker } from "./remote/remote-worker.ts";
import { openTemporal } from "./remote/temporal.ts";
import { runFolder } from "./run-folder.ts";
import { projectOf } from "./settings.ts";
import { meterFor } from "./spending.ts";
import type { Worker } from "./worker.ts";

/** What the run loop is built from. There is one in a daemon. */
export interface Engine {
  host: Host;
  ledger: Ledger;
  stage: Stage;
  /** One for each active run, which keeps its worktrees between jobs. */
  workers: Map<string, LocalWorker>;
  /** The same for a run whose workers are on other machines. */
  links: Map<string, Promise<Link>>;
}

/** What one job has at hand. `run` is as the job found it, so read the ledger for anything that moves. */
export class RunContext implements Job {
  readonly repo: Repo;
  readonly log: WorkLog;

  constructor(
    readonly engine: Engine,
    readonly run: RunRecord,
    private readonly access: Access,
    /** Whom the job's log and spending belong to. */
    private readonly owner: { card_id: string | null; number: number | null },
    readonly signal: AbortSignal,
  ) {
    this.repo = new Repo(run.repo_path, access.env);
    this.log = new WorkLog(runFolder(engine.host.home, run.id).log(owner.card_id), redactor(access.env, access.models));
  }

  /** Runs a job. What it throws may quote a provider or a command, so keys are taken out before anyone records it. */
  static async enter<T>(
    engine: Engine,
    run: RunRecord,
    owner: RunContext["owner"],
    signal: AbortSignal,
    job: (context: RunContext) => Promise<T>,
  ): Promise<T> {
    if (!existsSync(run.repo_path)) throw new Halt("fault", `${run.repo_path} is gone. Put it back to go on.`);
    const context = new RunContext(engine, run, await keptAccess(engine.host.home, run.id), owner, signal);
    try {
      return await job(context);
    } catch (error) {
      if (error instanceof Interruption) error.message = context.log.redact(error.message);
      throw error;
    }
  }

  get ledger(): Ledger {
    return this.engine.ledger;
  }

  get project(): Project {
    return projectOf(this.repo, this.access.env, this.run.settings, this.run.commands);
  }

  get troupe(): Troupe {
    return new Troupe(this.engine.stage, this.run.casting, this.access);
  }

  get worker(): Worker {
    const { host, stage, workers } = this.engine;
    const { id, settings } = this.run;
    if (settings.temporal) return new RemoteWorker(() => this.#link(), this.owner, settings);
    const folder = runFolder(host.home, id);
    const site = {
      host,
      project: this.project,
      folder: folder.work,
      holdout: settings.holdout ? folder.holdout : null,
    };
    const worker =
      workers.get(id) ??
      new LocalWorker(site, async (casting) => new Troupe(stage, casting, await keptAccess(host.home, id)));
    workers.set(id, worker);
    return worker;
  }

  #link(): Promise<Link> {
    const { engine, run, project, access } = this;
    const open = async (): Promise<Link> => {
      const temporal = await openTemporal(run.settings.temporal ?? "", access.models);
      return new Link({ ...engine, run, project, temporal, redact: this.log.redact });
    };
    const link = engine.links.get(run.id) ?? open();
    engine.links.set(run.id, link);
    return link;
  }

  as(role: Role): MeteredJob {
    const meter = meterFor(this.ledger, this.engine.host.home.prices, { run_id: this.run.id, ...this.owner, role });
    return { signal: this.signal, log: this.log, meter };
  }

  ask<T>(role: Role, question: Question<T>): Promise<T> {
    return this.troupe.ask(role, question, this.as(role));
  }

  async tip(): Promise<string> {
    return (await this.ledger.transact((tx) => tx.runs.get(this.run.id))).head_commit;
  }

  subjectOf({ spec, notes }: CardRecord): Subject {
    const { context, requirements } = this.run.checklist;
    return { context, requirements: requirements.filter(({ id }) => spec.covers.includes(id)), card: spec, notes };
  }
}

/** Frees a run's worktrees, or its refs in the exchange. Its next job, if there is one, starts anew. */
export async function dismissWorker({ workers, links }: Engine, runId: string): Promise<void> {
  const [worker, link] = [workers.get(runId), links.get(runId)];
  workers.delete(runId);
  links.delete(runId);
  await worker?.close();
  await (await link)?.close();
}
