import { type RawBuilder, sql } from "kysely";
import { v7 as uuid } from "uuid";
import type { Dispatch, DispatchEvent, DispatchEventType, DispatchStatus } from "../../shared/protocol/dispatch.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { grouped } from "../../shared/util/lists.ts";
import { some } from "../../shared/util/text.ts";
import { isTerminal } from "../../shared/view/dispatch-view.ts";
import { allOf, belongsTo, idStartsWith, isAmong, neighbour, shortId } from "./matching.ts";
import { Store, stored } from "./schema.ts";
import { SessionStore } from "./sessions.ts";
import type { DispatchAttemptRecord, DispatchRecord, TaskKey } from "./supervised-records.ts";

export interface DispatchFilter {
  ids?: readonly string[];
  task_id?: string;
  chunk_id?: string;
  statuses?: readonly DispatchStatus[];
  /** In this task's repository. */
  of?: TaskKey;
}

/** One change to a dispatch: its event, and what changes with it. A final status brings its own end times. */
export interface DispatchTransition {
  type: DispatchEventType;
  message: string;
  data: object;
  dispatch?: Partial<DispatchRecord>;
  attempt?: Partial<DispatchAttemptRecord>;
}

const SUCCESSOR = sql<string | null>`(
  SELECT run_id FROM dispatch_attempts later
  WHERE later.workspace_path = dispatch_attempts.workspace_path AND later.started_at > dispatch_attempts.started_at
  ORDER BY later.started_at DESC LIMIT 1)`;

export class DispatchStore extends Store {
  async insert(dispatch: DispatchRecord): Promise<void> {
    await this.db.insertInto("dispatches").values(dispatch).execute();
  }

  async insertAttempt(attempt: DispatchAttemptRecord): Promise<void> {
    await this.db.insertInto("dispatch_attempts").values(attempt).execute();
    for (const { id } of await this.inWorkspace(attempt.workspace_path ?? ""))
      this.scope.announce({ type: "dispatch", id });
  }

  async insertEvent({ run_id, ts, ...body }: DispatchEvent): Promise<void> {
    await this.db
      .insertInto("events")
      .values(stored({ topic: "dispatch", run_id, ts, body }))
      .execute();
    this.scope.announce({ type: "dispatch", id: run_id });
  }

  async record(id: string, { type, message, data, dispatch, attempt: change }: DispatchTransition): Promise<Dispatch> {
    const { db, now } = this.scope;
    const attempt = await this.attemptOf(id);
    const endedAt = dispatch?.status && isTerminal({ status: dispatch.status }) ? now : undefined;
    const ofDispatch = db.updateTable("dispatches").set({ ...dispatch, updated_at: now, finished_at: endedAt });
    await ofDispatch.where("id", "=", id).execute();
    if (attempt && change)
      await db
        .updateTable("dispatch_attempts")
        .set({ ...change, ended_at: endedAt })
        .where("id", "=", attempt.id)
        .execute();
    const head = { id: `evt_${uuid()}`, run_id: id, attempt_id: attempt?.id ?? null, ts: now };
    await this.insertEvent({ ...head, type, message, data_json: JSON.stringify(data) });
    return this.get(id);
  }

  row(id: string): Promise<DispatchRecord | undefined> {
    return this.db.selectFrom("dispatches").selectAll().where("id", "=", id).executeTakeFirst();
  }

  attemptOf(id: string): Promise<DispatchAttemptRecord | undefined> {
    const attempts = this.db.selectFrom("dispatch_attempts").selectAll().where("run_id", "=", id);
    return attempts.orderBy("attempt_number", "desc").executeTakeFirst();
  }

  async get(id: string): Promise<Dispatch> {
    const [dispatch] = await this.list({ ids: [id] });
    if (!dispatch)
      throw new ForemanError("dispatch_run_not_found", `There is no dispatch "${id}". See \`foreman dispatch list\`.`);
    return dispatch;
  }

  /** The dispatch that a user means by a unique prefix, with or without `run_`. */
  async find(reference: string): Promise<Dispatch> {
    const prefix = "run_".startsWith(reference.slice(0, 4)) ? reference : `run_${reference}`;
    const rows = await this.db.selectFrom("dispatches").select("id").where(idStartsWith(prefix)).execute();
    const ids = rows.map(({ id }) => id);
    if (ids.length > 1) {
      const message = `"${reference}" could be ${some(ids, 3)}. Give more of the id.`;
      throw new ForemanError("ambiguous_dispatch_run_prefix", message);
    }
    return this.get(ids[0] ?? reference);
  }

  /** The dispatches that were prepared in this folder, newest first. */
  async inWorkspace(folder: string): Promise<Dispatch[]> {
    const attempts = this.db.selectFrom("dispatch_attempts").select("run_id").where("workspace_path", "=", folder);
    const ids = (await attempts.execute()).map(({ run_id }) => run_id);
    return ids.length > 0 ? this.list({ ids }) : [];
  }

  /** As clients see them, newest first. */
  async list(filter: DispatchFilter): Promise<Dispatch[]> {
    const { db } = this;
    const rows = await db
      .selectFrom("dispatches")
      .selectAll()
      .select([neighbour("dispatches", "before").as("before"), neighbour("dispatches", "after").as("after")])
      .where(conditionOf(filter))
      .orderBy("created_at", "desc")
      .orderBy("id", "desc")
      .execute();
    const theirs = isAmong(
      "run_id",
      rows.map(({ id }) => id),
    );
    const attempts = await db
      .selectFrom("dispatch_attempts")
      .selectAll()
      .select(SUCCESSOR.as("successor"))
      .where(theirs)
      .orderBy("attempt_number")
      .execute();
    const ids = attempts.flatMap(({ session_id }) => session_id ?? []);
    const sessions = new Map((await new SessionStore(this.scope).list({ ids })).map((one) => [one.id, one]));
    const events = await db
      .selectFrom("events")
      .select(["run_id", "ts", "body"])
      .where(theirs)
      .orderBy("seq")
      .execute();
    const attemptsOf = grouped(attempts, (row) => row.run_id);
    const eventsOf = grouped(events, (row) => row.run_id);

    return rows
      .map(({ before, after, repo_key: _, ...dispatch }) => ({
        ...dispatch,
        short_id: shortId({ id: dispatch.id, before, after }),
        taken_over_by: attemptsOf.get(dispatch.id)?.at(-1)?.successor ?? undefined,
        attempts: (attemptsOf.get(dispatch.id) ?? []).map(({ base_commit: _, successor: __, ...attempt }) => ({
          ...attempt,
          session: sessions.get(attempt.session_id ?? "") ?? null,
        })),
        events: (eventsOf.get(dispatch.id) ?? []).map(({ body, ...head }) => ({ ...body, ...head }) as DispatchEvent),
      }))
      .map(withWarnings);
  }
}

function withWarnings(dispatch: Dispatch): Dispatch {
  const exit = dispatch.events.find(({ type }) => type === "agent_exited");
  const { warnings } = JSON.parse(exit?.data_json ?? "{}") as Pick<Dispatch, "warnings">;
  return warnings ? { ...dispatch, warnings } : dispatch;
}

function conditionOf({ ids, task_id, chunk_id, statuses, of }: DispatchFilter): RawBuilder<boolean> {
  return allOf([
    ids && isAmong("id", ids),
    task_id && sql`task_id = ${task_id}`,
    chunk_id && sql`chunk_id = ${chunk_id}`,
    statuses && isAmong("status", statuses),
    of && belongsTo(of, "control_repo_root"),
  ]);
}
