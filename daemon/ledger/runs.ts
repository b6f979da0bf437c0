import { type SelectQueryBuilder, sql } from "kysely";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { RunState } from "../../shared/protocol/events.ts";
import { PullRequest } from "../../shared/protocol/pull-request.ts";
import { some } from "../../shared/util/text.ts";
import { ACTIVE_STATUSES } from "../../shared/view/run-view.ts";
import type { RunRecord } from "./records.ts";
import { commandsView } from "./run-commands.ts";
import { pick, Store, stored, type Tables } from "./schema.ts";

export function stateOf(run: RunRecord): RunState {
  const derived = {
    base_commit: run.base_commit || null,
    head_commit: run.head_commit || null,
    commands: commandsView(run),
    left_out_steps: run.commands?.bar?.left_out ?? [],
    passed_over: run.role_config.passed_over ?? null,
    pull_request: run.pull_request && PullRequest.parse(run.pull_request),
    rebase: run.rebase && { onto: run.rebase.onto, replayed: run.rebase.replayed.length },
  };
  return pick({ ...run, ...derived }, RunState.shape);
}

export class RunStore extends Store {
  async insert(run: RunRecord): Promise<void> {
    await this.db.insertInto("runs").values(stored(run)).execute();
  }

  get(id: string): Promise<RunRecord> {
    return this.#newestFirst().selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  }

  /** The run that a user means by an id, a unique prefix (with or without `run_`) or `last`. */
  async find(reference: string): Promise<RunRecord> {
    const prefix = reference.startsWith("run") ? reference : `run_${reference}`;
    const all = this.#newestFirst().select("id");
    const query = reference === "last" ? all.limit(1) : all.where(sql`substr(id, 1, ${prefix.length})`, "=", prefix);
    const ids = (await query.execute()).map((run) => run.id);
    if (ids.length > 1) {
      throw new ForemanError("ambiguous_run_prefix", `"${reference}" could be ${some(ids)}. Give more of the id.`);
    }
    if (!ids[0])
      throw new ForemanError("run_not_found", `There is no run "${reference}". See \`foreman run list --all\`.`);
    return this.get(ids[0]);
  }

  list(includeArchived: boolean): Promise<RunRecord[]> {
    const all = this.#newestFirst().selectAll();
    return (includeArchived ? all : all.where(sql`archived`, "=", 0)).execute();
  }

  /** The runs that the daemon has work for, oldest first. */
  async active(): Promise<RunRecord[]> {
    return (await this.#newestFirst().selectAll().where("status", "in", ACTIVE_STATUSES).execute()).reverse();
  }

  /** Those that have, or have had, something to look for on GitHub. */
  onGitHub(): Promise<RunRecord[]> {
    const isThere = sql<boolean>`pull_request ->> 'state' = 'following' OR settings ->> 'ask_on_issue' IS NOT NULL`;
    return this.#newestFirst().selectAll().where(isThere).execute();
  }

  /** The runs whose refs in Git have yet to follow their tip. */
  unpublished(): Promise<RunRecord[]> {
    return this.#newestFirst().selectAll().whereRef("published_commit", "is not", "head_commit").execute();
  }

  /** Only `moveRun` gives a status. */
  async update(
    id: string,
    fields: Partial<Omit<RunRecord, "status">>,
    status?: RunRecord["status"],
  ): Promise<RunRecord> {
    const before = await this.get(id);
    const change = { ...fields, status: status ?? before.status };
    const run = { ...before, ...change };
    await this.db.updateTable("runs").set(stored(change)).where("id", "=", id).execute();
    const state = stateOf(run);
    if (JSON.stringify(state) !== JSON.stringify(stateOf(before))) {
      await this.scope.emit(id, { type: "run_changed", from: before.status, state });
    }
    return run;
  }

  #newestFirst(): SelectQueryBuilder<Tables, "runs", object> {
    return this.db.selectFrom("runs").orderBy(sql`rowid`, "desc");
  }
}
