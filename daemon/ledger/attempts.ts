import { sql } from "kysely";
import type { EventBody } from "../../shared/protocol/events.ts";
import type { Attempt, Dispute, Outcome, Reason, Ruling, Usage, Verdict } from "../../shared/protocol/run.ts";
import { NO_USAGE } from "../../shared/view/run-view.ts";
import type { AttemptKey, AttemptRecord, CardKey, Submission } from "./records.ts";
import { Store, stored } from "./schema.ts";

/** An event, less the fields that name its attempt. */
type AboutAttempt<Body = EventBody> = Body extends Omit<AttemptKey, "run_id"> ? Omit<Body, keyof AttemptKey> : never;

export function attemptView(attempt: AttemptRecord, usage: Usage): Attempt {
  const { number, worker, started_at, ended_at, outcome, submission, verdict, dispute, ruling } = attempt;
  return {
    number,
    worker,
    started_at,
    ended_at,
    outcome,
    commit: submission?.commit || null,
    summary: submission?.handoff.summary ?? "",
    reasons: attempt.reasons ?? [],
    verdict,
    dispute,
    ruling,
    usage,
  };
}

/** The attempt trail. Nothing in it is ever changed: each step is a row of its own. */
export class AttemptStore extends Store {
  /** Oldest first: a run's attempts, or one card's. */
  async list(runId: string, cardId?: string): Promise<AttemptRecord[]> {
    const { rows } = await sql<AttemptRecord & { placed_on: string | null }>`
      SELECT * FROM attempts NATURAL LEFT JOIN placements
        NATURAL LEFT JOIN submissions NATURAL LEFT JOIN verdicts NATURAL LEFT JOIN disputes
        NATURAL LEFT JOIN rulings NATURAL LEFT JOIN outcomes
      WHERE run_id = ${runId} ${cardId === undefined ? sql`` : sql`AND card_id = ${cardId}`}
      ORDER BY card_id, number`.execute(this.db);
    return rows.map(({ placed_on, ...attempt }) => ({ ...attempt, worker: placed_on ?? attempt.worker }));
  }

  async latest(card: CardKey): Promise<AttemptRecord | null> {
    return (await this.list(card.run_id, card.id)).at(-1) ?? null;
  }

  async start(card: CardKey, worker: string): Promise<AttemptKey> {
    const key = { run_id: card.run_id, card_id: card.id, number: ((await this.latest(card))?.number ?? 0) + 1 };
    const row = { ...key, worker, started_at: this.scope.now };
    await this.db.insertInto("attempts").values(row).execute();
    const blank = { submission: null, verdict: null, dispute: null, ruling: null, outcome: null, reasons: null };
    const attempt = attemptView({ ...row, ...blank, ended_at: null }, NO_USAGE);
    await this.scope.emit(card.run_id, { type: "attempt_started", card_id: card.id, attempt });
    return key;
  }

  /** Which remote worker has an attempt is known only after its claim. */
  async place(key: AttemptKey, worker: string): Promise<void> {
    const insertion = this.db
      .insertInto("placements")
      .orIgnore()
      .values({ ...key, placed_on: worker });
    if ((await insertion.executeTakeFirst()).numInsertedOrUpdatedRows)
      await this.scope.emit(key.run_id, { type: "attempt_placed", card_id: key.card_id, number: key.number, worker });
  }

  submit(key: AttemptKey, submission: Submission): Promise<void> {
    const work = { commit: submission.commit || null, summary: submission.handoff.summary };
    return this.#append("submissions", key, { submission }, { type: "attempt_submitted", ...work });
  }

  judge(key: AttemptKey, verdict: Verdict): Promise<void> {
    return this.#append("verdicts", key, { verdict }, { type: "verdict", verdict });
  }

  dispute(key: AttemptKey, dispute: Dispute): Promise<void> {
    return this.#append("disputes", key, { dispute }, { type: "dispute", dispute });
  }

  rule(key: AttemptKey, ruling: Ruling): Promise<void> {
    return this.#append("rulings", key, { ruling }, { type: "ruling", ruling });
  }

  end(key: AttemptKey, outcome: Outcome, reasons: Reason[]): Promise<void> {
    const fact = { outcome, reasons, ended_at: this.scope.now };
    return this.#append("outcomes", key, fact, { type: "attempt_ended", outcome, reasons });
  }

  async #append(
    table: "submissions" | "verdicts" | "disputes" | "rulings" | "outcomes",
    { run_id, card_id, number }: AttemptKey,
    fact: Partial<AttemptRecord>,
    event: AboutAttempt,
  ): Promise<void> {
    const row = stored({ ...fact, run_id, card_id, number }) as AttemptKey;
    await this.db.insertInto(table).values(row).execute();
    await this.scope.emit(run_id, { ...event, card_id, number });
  }
}
