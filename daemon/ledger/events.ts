import { sql } from "kysely";
import type { EventBody, RunEvent } from "../../shared/protocol/events.ts";
import { Store, stored } from "./schema.ts";

const PAGE_SIZE = 500;

export class EventStore extends Store {
  async append(runId: string, body: EventBody): Promise<RunEvent> {
    const head = { ts: this.scope.now, run_id: runId };
    const { insertId } = await this.db
      .insertInto("events")
      .values(stored({ ...head, body }))
      .executeTakeFirstOrThrow();
    return { seq: Number(insertId), ...head, ...body };
  }

  /** The next page of events, of one run or of all. */
  async after(seq: number, runId?: string): Promise<RunEvent[]> {
    let query = this.db
      .selectFrom("events")
      .select(["seq", "ts", "run_id", "body"])
      .where("topic", "=", "run")
      .where("seq", ">", seq);
    if (runId) query = query.where("run_id", "=", runId);
    const rows = await query.orderBy("seq").limit(PAGE_SIZE).execute();
    return rows.map(({ body, ...head }) => ({ ...head, ...(body as EventBody) }));
  }

  /** When the run took its present status. */
  async statusSince(runId: string): Promise<string> {
    const changes = this.db
      .selectFrom("events")
      .where("run_id", "=", runId)
      .where(sql`body ->> 'type'`, "=", "run_changed")
      .where(sql`body ->> 'from'`, "!=", sql`body ->> '$.state.status'`);
    return (await changes.select("ts").orderBy("seq", "desc").limit(1).executeTakeFirst())?.ts ?? "";
  }

  /** How long the run has planned and worked, without the time in which it waited or was at rest. */
  async activeMs(runId: string, createdAt: string): Promise<number> {
    const { rows } = await sql<{ ts: string; was: string }>`
      SELECT ts, body ->> 'from' AS was FROM events
      WHERE run_id = ${runId} AND body ->> 'type' = 'run_changed' AND body ->> 'from' != body ->> '$.state.status'
      ORDER BY seq`.execute(this.db);
    const periods = rows.map(({ ts, was }, index) =>
      was === "planning" || was === "running" ? Date.parse(ts) - Date.parse(rows[index - 1]?.ts ?? createdAt) : 0,
    );
    return periods.reduce((sum, ms) => sum + ms, 0);
  }

  /** Of one run, or of all. */
  async lastSeq(runId?: string): Promise<number> {
    let query = this.db.selectFrom("events").select("seq").where("topic", "=", "run");
    if (runId) query = query.where("run_id", "=", runId);
    return (await query.orderBy("seq", "desc").limit(1).executeTakeFirst())?.seq ?? 0;
  }
}
