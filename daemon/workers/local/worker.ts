import { devNull } from "node:os";
import type { Reason } from "../../../shared/protocol/run.ts";
import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import type { WalkthroughResult } from "../../app/walkthrough.ts";
import type { Host } from "../../host/host.ts";
import { type Job, WorkLog } from "../../host/work-log.ts";
import type { Proof } from "../../ledger/records.ts";
import { batchOfOne, sweep, sweepAhead, sweepFromNothing } from "../../proof/batch.ts";
import type { CardWalkthrough } from "../../proof/checks/app.ts";
import { checkWalkthrough, outlineApp } from "../../proof/checks/app.ts";
import { checkExamination, type ExaminationOrder, type ExaminationResult } from "../../proof/checks/examination.ts";
import { checkHoldout } from "../../proof/checks/holdout.ts";
import type { Sweep } from "../../proof/checks/sweep.ts";
import { vetGate, vetSweep } from "../../proof/checks/vet.ts";
import { askHook, type HookAnswer, type MessageOrder } from "../../proof/commit-hook.ts";
import { isAppealable } from "../../proof/findings.ts";
import { vetSweepAndFiles } from "../../proof/needed-files.ts";
import type { ProveOrder } from "../../proof/pipeline.ts";
import { prove, proveOnce } from "../../proof/pipeline.ts";
import { ProofRunner } from "../../proof/proof-runner.ts";
import type { Claim } from "../../proof/sides.ts";
import { checkTree, type TreeOrder, type TreeResult } from "../../proof/tree-check.ts";
import type { Project } from "../../workspaces/project.ts";
import type { RelockOrder } from "../../workspaces/relock.ts";
import { relock } from "../../workspaces/relock.ts";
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
    return order.fromNothing
      ? this.#runner.fresh((runner) => prove(runner, order, job))
      : proveOnce(this.#runner, order, job);
  }

  examine(order: ExaminationOrder, job: Job): Promise<ExaminationResult> {
    return checkExamination(this.#runner, order, job, this.#sweeperFor(order, job));
  }

  outlineApp(order: { base: string; commit: string }, job: Job): Promise<string | null> {
    return outlineApp(this.#runner, order, job);
  }

  walk(order: CardWalkthrough, job: Job): Promise<WalkthroughResult> {
    return checkWalkthrough(this.#runner, order, job, this.#sweeperFor(order, job));
  }

  askHook(order: MessageOrder, job: Job): Promise<HookAnswer> {
    return askHook(this.#runner, order, job);
  }

  relock(order: RelockOrder, job: Job): Promise<Record<string, string>> {
    return relock(this.#runner.workspaces, order, job);
  }

  async sweep(order: LandingOrder, job: Job): Promise<Sweep> {
    const swept = await this.#sweep(order, job);
    const folder = this.parts.holdout;
    if (!folder || !swept.findings.every(isAppealable)) return swept;
    const { commit, earlierGates, completes: requirements } = order;
    const failures = await checkHoldout(this.#runner, { folder, commit, earlierGates, requirements }, job);
    return { ...swept, findings: [...swept.findings, ...failures.map(({ finding }) => finding)] };
  }

  sweepAhead(order: { base: string; commit: string }, job: Job): Promise<void> {
    return sweepAhead(this.#runner, order, job);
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

  /** Whether a commit is good enough to be kept with a file of the examiner's. A failure would quote that file. */
  #sweeperFor(claim: Claim, job: Job): (commit: string) => Promise<Sweep> {
    const unseen = { ...job, isSecret: true, log: new WorkLog(devNull, job.log.redact) };
    return (commit) => sweep(this.#runner, batchOfOne({ ...claim, commit }), unseen);
  }

  async #sweep(order: LandingOrder, job: Job): Promise<Sweep> {
    if (order.fromNothing) return this.#runner.fresh((runner) => sweep(runner, order, job));
    const swept = order.isLast ? await sweepFromNothing(this.#runner, order, job) : undefined;
    return sweep(this.#runner, { ...order, swept }, job);
  }
}
