import type { Role } from "../../shared/protocol/options.ts";
import type { Access } from "../config/access.ts";
import { withoutGitLocation } from "../git/git.ts";
import type { Host } from "../host/host.ts";
import type { Job } from "../host/work-log.ts";
import type { RoleBackend, RoleConfig } from "../ledger/records.ts";
import type { Meter } from "../models/conversation.ts";
import { type Endpoint, endpointOf } from "../models/endpoint.ts";
import type { Models } from "../models/models.ts";
import type { ProviderName } from "../models/providers.ts";
import { AGENTS } from "./agents.ts";
import type { Assignment, Backend, Call, ExecutorResult, Question } from "./backend.ts";
import { withCheckCommand } from "./check-command.ts";
import { commandBackend } from "./command.ts";
import { programBackend } from "./launcher/backend.ts";
import { nativeBackend } from "./native/backend.ts";
import { withExecutorModel } from "./role-config.ts";

/** What backends are built from. There is one in a daemon. */
export interface BackendServices {
  host: Host;
  models: Models;
  /** Starts the scripted model if need be, and gives its address. */
  scriptedUrl(delayS: number): Promise<string>;
}

/** A job that calls a model. */
export interface MeteredJob extends Job, Pick<Call, "newNotes"> {
  meter: Meter;
}

/** Puts each role's work and questions to the backend that was chosen for it. */
export class RoleClient {
  constructor(
    private readonly services: BackendServices,
    private readonly config: RoleConfig,
    private readonly access: Access,
  ) {}

  withExecutorModel(model: string | undefined): RoleClient {
    return new RoleClient(this.services, withExecutorModel(this.config, model), this.access);
  }

  async work(assignment: Assignment, job: MeteredJob): Promise<ExecutorResult> {
    const chosen = this.#chosenFor("executor");
    const backend = await this.#backend(chosen);
    const work = (given: Assignment): Promise<ExecutorResult> =>
      backend.work(given, { ...job, role: "executor", model: chosen.model });
    return chosen.backend === "native" ? work(assignment) : withCheckCommand(assignment, work);
  }

  /** For an executor that can only work, or that is on another machine, the verifier's backend answers. */
  async ask<T>(role: Role, question: Question<T>, job: MeteredJob & Pick<Call, "checkout">): Promise<T> {
    for (const answering of [role, "verifier"] as const) {
      if (answering === "executor" && !this.config.players.executor) continue;
      const chosen = this.#chosenFor(answering);
      const backend = await this.#backend(chosen);
      if (backend.ask) return backend.ask(question, { ...job, role, model: chosen.model });
    }
    throw new Error(`Nothing can answer as the ${role}.`);
  }

  #chosenFor(role: Role): RoleBackend {
    const chosen = this.config.players[role];
    if (!chosen) throw new Error(`No backend was chosen for the ${role}.`);
    return chosen;
  }

  async #backend({ backend, borrows_keys }: RoleBackend): Promise<Backend> {
    const { host, models } = this.services;
    const { agent_command: command, idle_ms: idleMs } = this.config;
    if (backend === "command") return commandBackend(command ?? "");
    if (backend === "native") {
      const native = Object.values(this.config.players).filter((chosen) => chosen.backend === "native");
      const roleModels = native.flatMap(({ model }) => model ?? []);
      return nativeBackend({
        host,
        models,
        endpoint: await this.#endpoint(),
        roleModels,
        env: withoutGitLocation(this.access.env),
      });
    }
    const agent = AGENTS[backend];
    const keys = borrows_keys ? await agent.keysFrom(this.access) : {};
    return programBackend({ host, agent, env: this.access.env, command, idleMs }, keys);
  }

  async #endpoint(): Promise<Endpoint> {
    const { provider, scripted_delay_s, idle_ms } = this.config;
    if (scripted_delay_s === null) return endpointOf(provider as ProviderName, this.access.models, idle_ms);
    const scripted = endpointOf("openai", { OPENAI_BASE_URL: await this.services.scriptedUrl(scripted_delay_s) });
    return { ...scripted, provider: { ...scripted.provider, is_free: true } };
  }
}
