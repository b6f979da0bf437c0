// What was read from transcripts. Every write can be repeated, so reading a file again duplicates nothing.
import { sql } from "kysely";
import type { Prompt } from "../../shared/protocol/sessions.ts";
import { Store, stored } from "./schema.ts";
import type { CostRecord, RequestRecord, SessionKey, TranscriptRecord } from "./supervised-records.ts";
import { TOKEN_KINDS, type Tokens } from "./tokens.ts";

const SLOT_SECONDS = 900;

/** Requests of one slot that are priced alike. */
export interface RequestSum extends Tokens, Pick<CostRecord, "slot" | "model"> {
  requests: number;
  /** They are the session's own, from before the given time. */
  listed: boolean;
  counted: boolean;
}

export class TranscriptStore extends Store {
  get(path: string): Promise<TranscriptRecord | undefined> {
    return this.db.selectFrom("transcripts").selectAll().where("path", "=", path).executeTakeFirst();
  }

  async put(transcript: TranscriptRecord): Promise<void> {
    await this.db.replaceInto("transcripts").values(stored(transcript)).execute();
  }

  /** The file that was last read, of those that are not a subagent's. */
  async mainOf(sessionId: string): Promise<string | null> {
    const theirs = this.db.selectFrom("transcripts").select("path").where("session_id", "=", sessionId);
    return (await theirs.where(sql`is_main`, "=", 1).orderBy(sql`rowid`, "desc").executeTakeFirst())?.path ?? null;
  }

  /** The main file, if it was read before replies were kept. */
  async lackingReplies(sessionId: string): Promise<string | null> {
    const theirs = this.db.selectFrom("transcripts").select("path").where("session_id", "=", sessionId);
    return (await theirs.where(sql<boolean>`memory ->> 'lacks_replies'`).executeTakeFirst())?.path ?? null;
  }

  /** The main files of the sessions that were last heard from. */
  recent(since: string, limit: number): Promise<(SessionKey & { path: string })[]> {
    const files = this.db.selectFrom("transcripts").innerJoin("sessions", "sessions.id", "session_id");
    const recent = files.where(sql`is_main`, "=", 1).where("ended_at", ">=", since).orderBy("ended_at", "desc");
    return recent.select(["source", "source_session_id", "path"]).limit(limit).execute();
  }

  async addMessages(table: "prompts" | "replies", session_id: string, messages: readonly Prompt[]): Promise<void> {
    await sql`
      INSERT OR IGNORE INTO ${sql.table(table)} (session_id, id, ts, content_hash, content)
      SELECT ${session_id}, value ->> 'id', value ->> 'ts', value ->> 'content_hash', value ->> 'content'
      FROM jsonb_each(${JSON.stringify(messages)})`.execute(this.db);
  }

  async addCalls(session_id: string, calls: Uint8Array | null): Promise<void> {
    if (calls) await this.db.insertInto("call_packs").values({ session_id, calls }).execute();
  }

  /** A message's lines repeat its usage, and its output grows from one to the next. */
  async addRequests(sessionId: string, requests: readonly Omit<RequestRecord, "session_id">[]): Promise<void> {
    const columns = ["id", "ts", "model", "copied", ...TOKEN_KINDS];
    const rows = JSON.stringify(requests);
    await sql`
      INSERT INTO requests (session_id, ${sql.raw(columns.join())})
      SELECT ${sessionId}, ${sql.raw(columns.map((column) => `value ->> '${column}'`).join())} FROM jsonb_each(${rows}) WHERE true
      ON CONFLICT DO UPDATE SET ${sql.raw(TOKEN_KINDS.map((count) => `${count} = max(${count}, excluded.${count})`).join())}
    `.execute(this.db);
    // Forks that were read before their parent have been counting these. The last test spares the work if there are none.
    await sql`
      UPDATE sessions SET stale = 1 WHERE id IN (
        SELECT session_id FROM requests WHERE copied = 1 AND id IN (SELECT value ->> 'id' FROM jsonb_each(${rows}))
      ) AND EXISTS (SELECT 1 FROM requests WHERE copied = 1)
    `.execute(this.db);
  }

  /**
   * A session's requests, added up for each slot and tier. One that several sessions hold is counted for one: the original, or
   * else the first read. An id alone does not make two requests one, as a local server may give out the same id twice.
   */
  async sumsOf(sessionId: string, tierStarts: readonly number[], until: string | null): Promise<RequestSum[]> {
    const tier = tierStarts.map((start) => sql`(input + cache_read + cache_write > ${start})`);
    const { rows } = await sql<RequestSum>`
      SELECT model, count(*) AS requests, unixepoch(ts) / ${sql.lit(SLOT_SECONDS)} * ${sql.lit(SLOT_SECONDS)} AS slot,
        NOT copied AND coalesce(ts < ${until}, true) AS listed,
        NOT iif(copied,
          EXISTS (SELECT 1 FROM requests other WHERE other.id = own.id AND (NOT other.copied OR other.rowid < own.rowid)),
          EXISTS (SELECT 1 FROM requests other
            WHERE other.id = own.id AND other.ts = own.ts AND other.rowid < own.rowid
              AND other.input = own.input AND other.cache_read = own.cache_read AND NOT other.copied)
        ) AS counted,
        ${sql.raw(TOKEN_KINDS.map((count) => `sum(${count}) AS ${count}`).join())}
      FROM requests own WHERE session_id = ${sessionId} GROUP BY slot, model, listed, counted, ${sql.join(tier, sql` + `)}`.execute(
      this.db,
    );
    return rows;
  }
}
