import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import { inTempFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { Job } from "../../host/work-log.ts";
import type { Proof } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { gateFailure } from "../../proof/checks/gate.ts";
import type { Sweep } from "../../proof/checks/sweep.ts";
import type { CommandResult } from "../../proof/command-result.ts";
import { labelOf, passedTests } from "../../proof/command-result.ts";
import type { ProveOrder } from "../../proof/pipeline.ts";
import { ProofRunner } from "../../proof/proof-runner.ts";
import type { TreeOrder, TreeResult } from "../../proof/tree-check.ts";
import { COMPUTER_INSTRUCTIONS } from "../../roles/executor.ts";
import { sandboxAround } from "../../sandbox/sandbox.ts";
import type { Project } from "../../workspaces/project.ts";
import type { ExecuteOrder, Execution, Worker } from "../worker.ts";
import { attemptEnv, runExecutor } from "../worker.ts";

/** Computer mode: the executor works in the user's own folder. There is no Git, so nothing is swept or taken back. */
export class InPlaceWorker implements Worker {
  constructor(
    private readonly host: Host,
    private readonly project: Project,
    /** For scratch files. */
    private readonly folder: string,
  ) {}

  setUp = async (): Promise<null> => null;
  baseline = async (): Promise<string[]> => [];
  vet = async (): Promise<null> => null;
  sweep = async (): Promise<Sweep> => ({ findings: [], flaky_tests: [] });
  examine = (): Promise<never> => Promise.reject(new Error("Computer mode has no examiner."));
  outlineApp = async (): Promise<null> => null;
  walk = (): Promise<never> => Promise.reject(new Error("Computer mode starts no app."));
  askHook = (): Promise<never> => Promise.reject(new Error("Computer mode has no commits."));
  relock = (): Promise<never> => Promise.reject(new Error("Computer mode has no commits."));
  salvage = async (): Promise<void> => {};

  async execute(order: ExecuteOrder, roles: RoleClient, job: MeteredJob): Promise<Execution> {
    job.log.heading(`executor, attempt ${order.attempt.number}`);
    const assignment = { instructions: COMPUTER_INSTRUCTIONS, brief: order.brief, folder: this.project.repo.root };
    const { cause, ...result } = await inTempFolder(this.folder, (scratch) =>
      this.host.ports.lend((port) => {
        const env = { ...this.project.env, ...attemptEnv(order), FOREMAN_PORT: String(port) };
        const sandbox = sandboxAround(this.host, { mode: "off", env, folder: assignment.folder, state: scratch });
        return runExecutor(roles, { ...assignment, scratch, env, sandbox, ...order.terms }, job);
      }),
    );
    return { submission: { base_commit: NO_COMMIT, commit: NO_COMMIT, ...result }, cause };
  }

  /** No failure can be shown, so nothing here is ever `proven`. */
  async prove({ gate }: ProveOrder, job: Job): Promise<Proof> {
    const result = gate ? await this.#run(gate, job) : null;
    const failure = result && gateFailure(result);
    return {
      findings: failure ? [failure] : [],
      grade: gate ? "checked" : "judged",
      witnesses: [],
      amended_tests: [],
      passed: result ? passedTests(result).map(labelOf) : [],
      note: "Done in place, in computer mode.",
    };
  }

  async checkTree({ gates }: TreeOrder, job: Job): Promise<TreeResult> {
    const failures: TreeResult["failures"] = [];
    for (const { card, gate } of gates) {
      const finding = gateFailure(await this.#run(gate, job));
      if (finding) failures.push({ card, finding });
    }
    return { failures, witnesses: {}, failingBefore: [], unheld: [], cause: null };
  }

  #run(gate: string, job: Job): Promise<CommandResult> {
    return new ProofRunner(this.host, this.project, this.folder).runIn(this.project.repo.root, gate, job, "gate");
  }
}
