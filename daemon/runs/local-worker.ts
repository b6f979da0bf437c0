import path from "node:path";
import type { MeteredJob, Troupe } from "../agents/troupe.ts";
import { Worktree } from "../host/git/worktree.ts";
import type { Host } from "../host/host.ts";
import type { Job } from "../host/work-log.ts";
import type { Casting } from "../ledger/records.ts";
import { Bench, PROVING } from "../proof/bench.ts";
import { checkHoldout } from "../proof/holdout.ts";
import type { Claim } from "../proof/sides.ts";
import { gateFailure, type Proof, prove } from "../proof/square.ts";
import { type Sweep, sweep } from "../proof/sweep.ts";
import { vetGate, vetSweep } from "../proof/vet.ts";
import type { Project } from "../proof/workspaces.ts";
import type {
  Closing,
  ClosingOrder,
  ExecuteOrder,
  Execution,
  LandingOrder,
  VetOrder,
  Vetting,
  Worker,
} from "./worker.ts";
import { Workshop } from "./workshop.ts";

export interface WorkerSite {
  host: Host;
  project: Project;
  /** For worktrees and baselines. */
  folder: string;
  holdout: string | null;
}

/** Executes and proves on this machine, for the daemon or for `foremand worker`. */
export class LocalWorker implements Worker {
  readonly #bench: Bench;
  readonly #workshop: Workshop;

  constructor(
    private readonly site: WorkerSite,
    private readonly troupeOf: (casting: Casting) => Promise<Troupe>,
  ) {
    this.#bench = new Bench(site.host, site.project, site.folder);
    this.#workshop = new Workshop(site.host, site.project, path.join(site.folder, "executing"));
  }

  async vet(order: VetOrder, job: Job): Promise<Vetting> {
    const failing = order.sweep ? await vetSweep(this.#bench, order.base, order.sweep, job) : [];
    return { failing, fault: await vetGate(this.#bench, order, job) };
  }

  async execute(order: ExecuteOrder, job: MeteredJob): Promise<Execution> {
    return this.#workshop.execute(order, await this.troupeOf(order.casting), job);
  }

  prove(claim: Claim, job: Job): Promise<Proof> {
    return prove(this.#bench, claim, job);
  }

  sweep(order: LandingOrder, job: Job): Promise<Sweep> {
    const bench = this.#bench;
    return bench.alone(job, async () => {
      const merged =
        order.regate && (await bench.run({ commit: order.commit }, order.gate, job, { purpose: "gate on the merge" }));
      const failure = merged && gateFailure(merged);
      if (failure) return { reasons: [failure], amended_tests: [], flaky_tests: [] };

      const result = await sweep(bench, order, job);
      if (result.reasons.some((reason) => reason.code === "regression")) return result;
      const held = await this.#holdout({ ...order, holdoutFor: order.completes }, job);
      return { ...result, reasons: [...result.reasons, ...held.map(({ reason }) => reason)] };
    });
  }

  closingCheck(order: ClosingOrder, job: Job): Promise<Closing> {
    return this.#bench.alone(job, async () => {
      const gates: Closing["gates"] = [];
      for (const gate of order.gates) {
        const reason = gateFailure(
          await this.#bench.run({ commit: order.commit }, gate, job, { purpose: "closing check" }),
        );
        if (reason) gates.push({ gate, reason });
      }
      return { gates, holdout: await this.#holdout(order, job) };
    });
  }

  async salvage(): Promise<void> {
    const { repo } = this.site.project;
    for (const worktree of await Worktree.under(repo, path.join(this.site.folder, PROVING)))
      this.#bench.workspaces.pool.adopt(worktree);
    await this.#workshop.salvage();
  }

  async close(): Promise<void> {
    await Promise.all([this.#bench.close(), this.#workshop.close()]);
  }

  async #holdout({ commit, sweeps, holdoutFor }: Omit<ClosingOrder, "gates">, job: Job): Promise<Closing["holdout"]> {
    const folder = this.site.holdout;
    return folder ? checkHoldout(this.#bench, { folder, commit, sweeps, requirements: holdoutFor }, job) : [];
  }
}
