import { type RawBuilder, sql } from "kysely";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Link, Prompt, Session, Tool } from "../../shared/protocol/sessions.ts";
import { grouped } from "../../shared/util/lists.ts";
import { naturally, some } from "../../shared/util/text.ts";
import { unpack } from "./call-packs.ts";
import type { Period } from "./costs.ts";
import { allOf, idStartsWith, isAmong, neighbour, shortId } from "./matching.ts";
import { Store, stored } from "./schema.ts";
import { matches } from "./session-search.ts";
import type { SessionKey, SessionRecord, SessionUsageRecord, SummaryRecord } from "./supervised-records.ts";

export interface SessionFilter extends Partial<Period> {
  ids?: readonly string[];
  project_path?: string;
  repo_key?: string;
  source?: Tool;
  unattached?: boolean;
  text?: string;
  limit?: number;
}

const SHOWN = [
  "id",
  "source",
  "source_session_id",
  "title",
  "started_at",
  "ended_at",
  "project_path",
  "repo_remote",
  "model",
  "machine",
  "user_email",
  "created_at",
] as const;

export class SessionStore extends Store {
  async insert(session: SessionRecord): Promise<void> {
    await this.db.insertInto("sessions").values(stored(session)).execute();
    this.scope.announce({ type: "sessions" });
  }

  async update(id: string, change: Partial<SessionRecord>): Promise<void> {
    await this.db.updateTable("sessions").set(stored(change)).where("id", "=", id).execute();
    this.scope.announce({ type: "sessions" });
  }

  get(id: string): Promise<SessionRecord> {
    return this.db.selectFrom("sessions").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  }

  byKey({ source, source_session_id }: SessionKey): Promise<SessionRecord | undefined> {
    const ofSource = this.db.selectFrom("sessions").selectAll().where("source", "=", source);
    return ofSource.where("source_session_id", "=", source_session_id).executeTakeFirst();
  }

  /** The id that a user means by a unique prefix. */
  async find(prefix: string): Promise<string> {
    const rows = await this.db.selectFrom("sessions").select("id").where(idStartsWith(prefix)).execute();
    const ids = rows.map(({ id }) => id);
    if (ids.length > 1)
      throw new ForemanError("ambiguous_session_prefix", `"${prefix}" could be ${some(ids, 3)}. Give more of the id.`);
    if (!ids[0])
      throw new ForemanError("session_not_found", `There is no session "${prefix}". See \`foreman session list\`.`);
    return ids[0];
  }

  awaitingSummary(): Promise<SessionRecord[]> {
    return this.db.selectFrom("sessions").selectAll().where("summary_env", "is not", null).execute();
  }

  summaryOf(id: string): Promise<SummaryRecord | undefined> {
    return this.db.selectFrom("summaries").selectAll().where("session_id", "=", id).executeTakeFirst();
  }

  async summarize(summary: SummaryRecord): Promise<void> {
    await this.db.replaceInto("summaries").values(summary).execute();
    this.scope.announce({ type: "sessions" });
  }

  async setUsage(usage: SessionUsageRecord): Promise<void> {
    await this.db.replaceInto("session_usage").values(stored(usage)).execute();
    this.scope.announce({ type: "sessions" });
  }

  /** As clients see them, newest first. */
  async list(filter: SessionFilter, full = false): Promise<Session[]> {
    const { db } = this;
    const rows = await db
      .selectFrom("sessions")
      .select([...SHOWN, neighbour("sessions", "before").as("before"), neighbour("sessions", "after").as("after")])
      .where(conditionOf(filter))
      .orderBy("started_at", "desc")
      .orderBy("id", "desc")
      .limit(filter.limit ?? -1)
      .execute();
    const theirs = isAmong(
      "session_id",
      rows.map(({ id }) => id),
    );
    const usage = bySession(await db.selectFrom("session_usage").selectAll().where(theirs).execute());
    const summaries = bySession(
      await db
        .selectFrom("summaries")
        .select(["session_id", "summary_md", "model_used", "generated_at"])
        .where(theirs)
        .execute(),
    );
    const linkColumns = ["session_id", "task_id", "chunk_id", "stage", "linked_at", "linked_by", "repo_root"] as const;
    const links = bySession(await db.selectFrom("links").select(linkColumns).where(theirs).execute());
    const inOrder = (a: Link, b: Link): number => naturally(a.task_id, b.task_id) || naturally(a.chunk_id, b.chunk_id);

    const sessions: Session[] = rows.map(({ before, after, ...row }) => ({
      ...row,
      short_id: shortId({ id: row.id, before, after }),
      usage: usage(row.id)[0] ?? null,
      summary: summaries(row.id)[0] ?? null,
      linked_chunks: links(row.id).sort(inOrder),
    }));
    if (full) for (const session of sessions) Object.assign(session, await this.#contents(session.id));
    return sessions;
  }

  async #contents(id: string): Promise<Pick<Session, "prompts" | "replies" | "tool_calls">> {
    const { db } = this;
    const messages = (table: "prompts" | "replies"): Promise<Prompt[]> => {
      const all = db.selectFrom(table).select(["id", "ts", "content", "content_hash"]);
      return all.where("session_id", "=", id).orderBy("ts").orderBy(sql`rowid`).execute();
    };
    const packs = await db
      .selectFrom("call_packs")
      .select("calls")
      .where("session_id", "=", id)
      .orderBy(sql`rowid`)
      .execute();
    return {
      prompts: await messages("prompts"),
      replies: await messages("replies"),
      tool_calls: unpack(
        id,
        packs.map(({ calls }) => calls),
      ),
    };
  }
}

function bySession<Row extends { session_id: string }>(rows: Row[]): (id: string) => Omit<Row, "session_id">[] {
  const rowsOf = grouped(rows, (row) => row.session_id);
  return (id) => (rowsOf.get(id) ?? []).map(({ session_id: _, ...row }) => row);
}

function conditionOf(filter: SessionFilter): RawBuilder<boolean> {
  const { ids, started_since, first_day, timezone, project_path, repo_key, source, unattached, text } = filter;
  return allOf([
    ids && isAmong("id", ids),
    started_since && sql`started_at >= ${started_since}`,
    first_day && sql`day_in(${timezone}, unixepoch(ended_at)) >= ${first_day}`,
    project_path && sql`project_path = ${project_path}`,
    repo_key && sql`repo_key = ${repo_key}`,
    source && sql`source = ${source}`,
    unattached && sql`id NOT IN (SELECT session_id FROM links)`,
    text && matches(text),
  ]);
}
