import { devNull } from "node:os";
import type { Reason } from "../../../shared/protocol/run.ts";
import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import type { Host } from "../../host/host.ts";
import { type Job, WorkLog } from "../../host/work-log.ts";
import type { Proof } from "../../ledger/records.ts";
import { checkExamination, type ExaminationOrder, type ExaminationResult } from "../../proof/checks/examination.ts";
import { checkHoldout } from "../../proof/checks/holdout.ts";
import type { Sweep } from "../../proof/checks/sweep.ts";
import { vetGate, vetSweep } from "../../proof/checks/vet.ts";
import { askHook, type HookAnswer, type MessageOrder } from "../../proof/commit-hook.ts";
import { isAppealable } from "../../proof/findings.ts";
import { vetSweepAndFiles } from "../../proof/needed-files.ts";
import type { ProveOrder } from "../../proof/pipeline.ts";
import { batchOfOne, prove, sweep } from "../../proof/pipeline.ts";
import { ProofRunner } from "../../proof/proof-runner.ts";
import { checkTree, type TreeOrder, type TreeResult } from "../../proof/tree-check.ts";
import type { Project } from "../../workspaces/project.ts";
import type { ExecuteOrder, Execution, LandingOrder, Worker } from "../worker.ts";
import { ExecutorWorkspaces } from "./executor-workspaces.ts";

export interface LocalWorkerParts {
  host: Host;
  project: Project;
  /** For output and baselines. */
  folder: string;
  holdout: string | null;
}

/** Executes and proves on this machine, for the daemon or for `foremand worker`. */
export class LocalWorker implements Worker {
  readonly #runner: ProofRunner;
  readonly #executors: ExecutorWorkspaces;

  constructor(private readonly parts: LocalWorkerParts) {
    this.#runner = new ProofRunner(parts.host, parts.project, parts.folder);
    this.#executors = new ExecutorWorkspaces(parts.host, parts.project, this.#runner);
  }

  setUp(order: { commit: string }, job: Job): Promise<null> {
    return this.#runner.inside(order, job, async () => null);
  }

  baseline({ commit, goesWithoutFiles }: Parameters<Worker["baseline"]>[0], job: Job): Promise<string[]> {
    return (goesWithoutFiles ? vetSweep : vetSweepAndFiles)(this.#runner, commit, job);
  }

  vet(order: { base: string; gate: string }, job: Job): Promise<Reason | null> {
    return vetGate(this.#runner, order, job);
  }

  execute(order: ExecuteOrder, roles: RoleClient, job: MeteredJob): Promise<Execution> {
    return this.#executors.execute(order, roles, job);
  }

  prove(order: ProveOrder, job: Job): Promise<Proof> {
    return prove(this.#runnerFor(order), order, job);
  }

  examine(order: ExaminationOrder, job: Job): Promise<ExaminationResult> {
    // A failure there would quote the examiner's code.
    const unseen = { ...job, isSecret: true, log: new WorkLog(devNull, job.log.redact) };
    const sweepAt = (commit: string): Promise<Sweep> => sweep(this.#runner, batchOfOne({ ...order, commit }), unseen);
    return checkExamination(this.#runner, order, job, sweepAt);
  }

  askHook(order: MessageOrder, job: Job): Promise<HookAnswer> {
    return askHook(this.#runner, order, job);
  }

  async sweep(order: LandingOrder, job: Job): Promise<Sweep> {
    const swept = await sweep(this.#runnerFor(order), order, job);
    const folder = this.parts.holdout;
    if (!folder || !swept.findings.every(isAppealable)) return swept;
    const { commit, earlierGates, completes: requirements } = order;
    const failures = await checkHoldout(this.#runner, { folder, commit, earlierGates, requirements }, job);
    return { ...swept, findings: [...swept.findings, ...failures.map(({ finding }) => finding)] };
  }

  checkTree(order: TreeOrder, job: Job): Promise<TreeResult> {
    return checkTree(this.#runner, order, this.parts.holdout, job);
  }

  salvage(runId: string | null, log: WorkLog): Promise<void> {
    return this.#executors.salvage(runId, log);
  }

  close(log: WorkLog, notice?: Job["notice"]): Promise<void> {
    return this.#runner.close({ log, notice, signal: new AbortController().signal });
  }

  #runnerFor({ fromNothing }: { fromNothing?: boolean }): ProofRunner {
    return fromNothing ? this.#runner.fresh() : this.#runner;
  }
}
