// What runs and proofs have done for the backlog's chunks.
import { sql } from "kysely";
import { belongsTo } from "./matching.ts";
import { Store, stored } from "./schema.ts";
import type { ChunkKey, ProofRecord, RunChunkRecord, RunQuestionRecord, TaskKey } from "./supervised-records.ts";

export class ChunkStore extends Store {
  async addToRun(chunks: readonly RunChunkRecord[]): Promise<void> {
    for (const chunk of chunks) await this.db.insertInto("run_chunks").values(chunk).execute();
  }

  async moveRepository(runId: string, from: string, to: string): Promise<void> {
    for (const table of ["run_chunks", "run_questions"] as const) {
      const update = this.db.updateTable(table).set({ repo_root: to });
      await update.where("run_id", "=", runId).where("repo_root", "=", from).execute();
    }
  }

  ofRun(runId: string): Promise<RunChunkRecord[]> {
    return this.db.selectFrom("run_chunks").selectAll().where("run_id", "=", runId).execute();
  }

  /** Oldest first. */
  inRuns(task: TaskKey): Promise<RunChunkRecord[]> {
    return this.db.selectFrom("run_chunks").selectAll().where(belongsTo(task)).orderBy(sql`rowid`).execute();
  }

  /** The runs that have a blocked card, or a question that is not closed. */
  async runsInQuestion(): Promise<string[]> {
    const { rows } = await sql<{ run_id: string }>`
      SELECT run_id FROM run_chunks JOIN cards USING (run_id) WHERE cards.status = 'blocked'
      UNION SELECT run_id FROM run_questions WHERE state != 'closed'`.execute(this.db);
    return rows.map(({ run_id }) => run_id);
  }

  async putQuestion(question: RunQuestionRecord): Promise<void> {
    await this.db.replaceInto("run_questions").values(question).execute();
  }

  /** Those that are not closed. */
  questions(column: "run_id" | "question_id", id: string): Promise<RunQuestionRecord[]> {
    const open = this.db.selectFrom("run_questions").selectAll().where("state", "!=", "closed");
    return open.where(column, "=", id).execute();
  }

  async addProof(proof: ProofRecord): Promise<void> {
    await this.db.insertInto("chunk_proofs").values(stored(proof)).execute();
    this.scope.announce({ type: "sessions" });
  }

  /** Oldest first. */
  proofs(key: TaskKey | ChunkKey): Promise<ProofRecord[]> {
    return this.db.selectFrom("chunk_proofs").selectAll().where(belongsTo(key)).orderBy(sql`rowid`).execute();
  }
}
