import { sql } from "kysely";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { CardState } from "../../shared/protocol/events.ts";
import { some } from "../../shared/util/text.ts";
import type { EvidenceStore } from "./evidence.ts";
import { type EvidenceAtTip, evidenceAt, shownOfCard } from "./grade.ts";
import type { CardKey, CardRecord, CardRow, OpenAttempt, Progress, RequirementRecord } from "./records.ts";
import type { RunStore } from "./runs.ts";
import { type Scope, Store, stored } from "./schema.ts";

/** What the scheduler needs of a card and its open attempt. It reads every card on every pass, so this stays small. */
export type CardOutline = CardKey &
  Pick<CardRow, "status" | "vetted" | "replanned" | "conflicts" | "blocked_reason" | "replaced_by"> &
  Pick<CardRow, "looked_behind" | "clean_start"> &
  Pick<OpenAttempt, "lease_token" | "lease_expires_ms" | "built_on"> &
  Record<"covers" | "depends_on" | "files", string[]> & {
    phase: Progress["phase"] | null;
    last_attempt: number | null;
  };

const JOINED = sql`cards LEFT JOIN open_attempts ON open_attempts.run_id = cards.run_id AND card_id = id`;

export function stateOfCard(
  card: CardRecord,
  requirements: readonly RequirementRecord[],
  evidence: EvidenceAtTip,
): CardState {
  const { status, phase, queue_position, commit, blocked_reason, replaced_by } = card;
  const covered = requirements.filter(({ id }) => card.spec.covers.includes(id));
  return {
    status,
    phase,
    queue_position,
    purpose: card.purpose.kind,
    ...shownOfCard(card, covered, evidence),
    commit,
    blocked_reason,
    replaced_by,
  };
}

export class CardStore extends Store {
  #isAnnouncingAll = false;

  constructor(
    scope: Scope,
    private readonly runs: RunStore,
    private readonly evidence: EvidenceStore,
  ) {
    super(scope);
  }

  async insert(cards: readonly CardRow[]): Promise<void> {
    for (const card of cards) await this.db.insertInto("cards").values(stored(card)).execute();
  }

  /** For a plan that is replaced before any attempt; the attempts' foreign key forbids it afterwards. */
  async clear(runId: string): Promise<void> {
    await this.db.deleteFrom("cards").where("run_id", "=", runId).execute();
  }

  async get(key: CardKey): Promise<CardRecord> {
    const [card] = await this.list(key.run_id, key.id);
    if (!card) throw new Error(`${key.run_id} has no card ${key.id}.`);
    return card;
  }

  /** The card that a user means, in any letter case. */
  async find(runId: string, reference: string): Promise<CardRecord> {
    const ids = (await this.outlines(runId)).map((card) => card.id);
    const id = ids.find((known) => known.toLowerCase() === reference.toLowerCase());
    if (id) return this.get({ run_id: runId, id });
    const known = ids.length > 0 ? `Its cards are ${some(ids, 12)}.` : "It has no plan yet.";
    throw new ForemanError("card_not_found", `${runId} has no card "${reference}". ${known}`);
  }

  /** An attempt that waits for a worker shows no phase, as nothing is being done to it. */
  async list(runId: string, id?: string): Promise<CardRecord[]> {
    const { rows } = await sql<CardRecord>`
      SELECT cards.*, progress ->> 'position' AS queue_position, CASE
          WHEN replanning THEN 'replanning'
          WHEN coalesce(lease_token, progress ->> 'position') IS NOT NULL THEN progress ->> 'phase'
        END AS phase
      FROM ${JOINED} WHERE cards.run_id = ${runId} ${id === undefined ? sql`` : sql`AND id = ${id}`}
      ORDER BY cards.rowid`.execute(this.db);
    return rows;
  }

  async outlines(runId: string): Promise<CardOutline[]> {
    const { rows } = await sql<CardOutline>`
      SELECT cards.run_id, id, status, vetted, replanned, conflicts, blocked_reason, replaced_by,
        looked_behind, clean_start, coalesce(built_on, '[]') AS built_on,
        (SELECT max(number) FROM attempts WHERE run_id = cards.run_id AND card_id = id) AS last_attempt,
        lease_token, lease_expires_ms, spec -> '$.depends_on' AS depends_on, spec -> '$.covers' AS covers,
        coalesce(spec -> '$.files', '[]') AS files, progress ->> 'phase' AS phase
      FROM ${JOINED} WHERE cards.run_id = ${runId} ORDER BY cards.rowid`.execute(this.db);
    return rows;
  }

  /** Whether a card that has yet to land depends on this one. */
  async isAwaited({ run_id, id }: CardKey): Promise<boolean> {
    const { rows } = await sql`
      SELECT 1 FROM cards, json_each(spec, '$.depends_on')
      WHERE run_id = ${run_id} AND status NOT IN ('done', 'archived') AND value = ${id} LIMIT 1`.execute(this.db);
    return rows.length > 0;
  }

  /** What the executors of the landed cards have learned, in the plan's order. */
  async gotchas(runId: string): Promise<string[]> {
    const { rows } = await sql<{ value: string }>`
      SELECT value FROM cards, json_each(handoff, '$.gotchas')
      WHERE run_id = ${runId} AND status = 'done' ORDER BY cards.rowid, key`.execute(this.db);
    return rows.map(({ value }) => value);
  }

  /** Only `moveCard` gives a status. */
  async update(
    card: CardKey,
    change: Partial<Omit<CardRow, "status">>,
    status?: CardRow["status"],
  ): Promise<CardRecord> {
    const update = this.db.updateTable("cards").set(stored({ ...change, status }));
    await this.announcing(card, () => update.where("run_id", "=", card.run_id).where("id", "=", card.id).execute());
    return this.get(card);
  }

  /** Makes a change, and emits an event if it alters what clients see of the card. */
  async announcing({ run_id, id }: CardKey, change: () => Promise<unknown>): Promise<void> {
    await (this.#isAnnouncingAll ? change() : this.#announcing(run_id, id, change));
  }

  /** The same for a change to the evidence or the tip, which may alter any card's grade. Each gets one event at most. */
  async announcingAll(runId: string, change: () => Promise<unknown>): Promise<void> {
    this.#isAnnouncingAll = true;
    await this.#announcing(runId, undefined, change);
    this.#isAnnouncingAll = false;
  }

  async #announcing(runId: string, id: string | undefined, change: () => Promise<unknown>): Promise<void> {
    const before = await this.#states(runId, id);
    await change();
    for (const [card_id, state] of await this.#states(runId, id)) {
      const old = before.get(card_id);
      if (old && JSON.stringify(state) !== JSON.stringify(old))
        await this.scope.emit(runId, { type: "card_changed", card_id, from: old.status, state });
    }
  }

  async #states(runId: string, id?: string): Promise<Map<string, CardState>> {
    // Most changes are to a card that has no evidence yet, and then the run need not be read.
    const run = id === undefined || (await this.evidence.hasAny(runId, id)) ? await this.runs.get(runId) : null;
    const evidence = run ? await this.evidence.atTip(run, id) : evidenceAt([], "");
    const requirements = run?.checklist.requirements ?? [];
    const cards = await this.list(runId, id);
    return new Map(cards.map((card) => [card.id, stateOfCard(card, requirements, evidence)]));
  }
}
