import { type RawBuilder, sql } from "kysely";
import type { Cost, CostGroup, Grouping } from "../../shared/protocol/sessions.ts";
import { Store } from "./schema.ts";
import type { CostRecord, SessionRecord } from "./supervised-records.ts";

export interface Period {
  /** Of sessions that started then or later. */
  started_since?: string;
  /** Of requests that were made on that day or later. */
  first_day?: string;
  timezone: string;
}

const SPEND = sql`
  count(DISTINCT id) AS session_count, round(total(cost_usd), 6) AS total_cost_usd,
  count(DISTINCT iif(priced, NULL, id)) AS unpriced_count`;
const REPO = "coalesce(repo_key, repo_root) AS repo";

/** For each grouping, its keys, and the links' columns that they come from. */
const GROUPS: Record<Grouping, { keys: string; ofLinks?: string }> = {
  source: { keys: "source" },
  project: { keys: "project_path" },
  model: { keys: "model" },
  day: { keys: "day" },
  task: { keys: "task_id, repo", ofLinks: `task_id, ${REPO}` },
  chunk: { keys: "task_id, chunk_id, repo", ofLinks: `task_id, chunk_id, ${REPO}` },
};

export class CostStore extends Store {
  async overall(period: Period): Promise<Cost["overall"]> {
    const { rows } = await sql<Cost["overall"]>`SELECT ${SPEND} FROM ${spentIn(period)}`.execute(this.db);
    return rows[0] as Cost["overall"];
  }

  /** A session counts in full in every group that it is linked to. */
  async groups(by: Grouping, period: Period): Promise<CostGroup[]> {
    const { keys, ofLinks } = GROUPS[by];
    const links = ofLinks ? `LEFT JOIN (SELECT DISTINCT session_id AS id, ${ofLinks} FROM links) USING (id)` : "";
    const { rows } = await sql<CostGroup>`
      SELECT ${sql.raw(keys)}, ${SPEND} FROM ${spentIn(period, by === "model" || by === "day")} ${sql.raw(links)}
      GROUP BY ${sql.raw(keys)} ORDER BY ${sql.raw(keys)}`.execute(this.db);
    return rows;
  }

  async replace(sessionId: string, costs: readonly CostRecord[]): Promise<void> {
    await this.db.deleteFrom("session_costs").where("session_id", "=", sessionId).execute();
    await sql`
      INSERT INTO session_costs (session_id, slot, model, cost_usd, priced)
      SELECT ${sessionId}, value ->> 'slot', value ->> 'model', value ->> 'cost_usd', value ->> 'priced'
      FROM jsonb_each(${JSON.stringify(costs)})`.execute(this.db);
  }

  stale(limit: number): Promise<SessionRecord[]> {
    return this.db.selectFrom("sessions").selectAll().where(sql<boolean>`stale = 1`).limit(limit).execute();
  }

  async setAllStale(): Promise<void> {
    await sql`UPDATE sessions SET stale = 1`.execute(this.db);
  }

  async setUnpricedStale(): Promise<void> {
    await sql`UPDATE sessions SET stale = 1 WHERE id IN (SELECT session_id FROM session_usage WHERE NOT priced)`.execute(
      this.db,
    );
  }

  async setFresh(id: string): Promise<void> {
    await sql`UPDATE sessions SET stale = 0 WHERE id = ${id}`.execute(this.db);
  }
}

/**
 * One row for each session or, where the model or the day matters, for each of its parts, which is slower.
 * A session with no request on record has no parts, and stands under its last model and its start.
 */
function spentIn({ started_since = "", first_day, timezone }: Period, inParts = false): RawBuilder<unknown> {
  const wholes = sql`(
    SELECT id, source, project_path, model, started_at, cost_usd, priced
    FROM sessions LEFT JOIN session_usage ON session_id = id WHERE +started_at >= ${started_since})`;
  if (!inParts && !first_day) return wholes;
  return sql`(
    SELECT id, source, project_path, coalesce(nullif(part.model, ''), whole.model) AS model,
      day_in(${timezone}, coalesce(slot, unixepoch(started_at))) AS day,
      coalesce(part.cost_usd, whole.cost_usd) AS cost_usd, coalesce(part.priced, whole.priced) AS priced
    FROM ${wholes} whole LEFT JOIN session_costs part ON session_id = id
    ${first_day ? sql`WHERE day >= ${first_day}` : sql``})`;
}
