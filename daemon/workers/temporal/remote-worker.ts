import type * as z from "zod";
import type { RunSettings } from "../../../shared/protocol/options.ts";
import type { Job } from "../../host/work-log.ts";
import type { Owner } from "../../ledger/records.ts";
import type { Project } from "../../workspaces/project.ts";
import type { ExecuteOrder, Execution, Worker } from "../worker.ts";
import { errorOf, RESULTS, type Work } from "./protocol.ts";
import type { RunConnection } from "./run-connection.ts";

/** One job's view of the workers on other machines. */
export class RemoteWorker implements Worker {
  constructor(
    private readonly connection: RunConnection,
    private readonly owner: Owner,
    private readonly project: Project,
    private readonly settings: RunSettings,
  ) {}

  setUp: Worker["setUp"] = (order, job) => this.#send({ kind: "setUp", order }, RESULTS.setUp, job);
  baseline: Worker["baseline"] = (order, job) => this.#send({ kind: "baseline", order }, RESULTS.baseline, job);
  vet: Worker["vet"] = (order, job) => this.#send({ kind: "vet", order }, RESULTS.vet, job);
  prove: Worker["prove"] = (order, job) => this.#send({ kind: "prove", order }, RESULTS.prove, job);
  examine: Worker["examine"] = (order, job) => this.#send({ kind: "examine", order }, RESULTS.examine, job);
  outlineApp: Worker["outlineApp"] = (order, job) => this.#send({ kind: "outlineApp", order }, RESULTS.outlineApp, job);
  walk: Worker["walk"] = (order, job) => this.#send({ kind: "walk", order }, RESULTS.walk, job);
  askHook: Worker["askHook"] = (order, job) => this.#send({ kind: "askHook", order }, RESULTS.askHook, job);
  relock: Worker["relock"] = (order, job) => this.#send({ kind: "relock", order }, RESULTS.relock, job);
  sweep: Worker["sweep"] = (order, job) => this.#send({ kind: "sweep", order }, RESULTS.sweep, job);
  checkTree: Worker["checkTree"] = (order, job) => this.#send({ kind: "checkTree", order }, RESULTS.checkTree, job);

  async execute(order: ExecuteOrder, _: unknown, job: Job): Promise<Execution> {
    const { backend, agent_command, idle_timeout, mock, mock_delay } = this.settings;
    const executor_model = order.model ?? this.settings.executor_model;
    const options = { backend, agent_command, executor_model, idle_timeout, mock, mock_delay };
    const { submission, cause } = await this.#send({ kind: "execute", order, options }, RESULTS.execute, job);
    await this.connection.exchange.collect(order.attempt);
    return { submission, cause: job.signal.reason ?? (cause && errorOf(cause)) };
  }

  salvage(): Promise<void> {
    return this.connection.cancelAndCollect();
  }

  async #send<Result>(work: Work, schema: z.ZodType<Result>, job: Job): Promise<Result> {
    const { repo: _repo, env: _env, ...project } = this.project;
    return schema.parse(await this.connection.send({ work, project, owner: this.owner }, job));
  }
}
