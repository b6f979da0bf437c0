import { AsyncLocalStorage } from "node:async_hooks";
import type Database from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import PQueue from "p-queue";
import type { EventBody, RunEvent } from "../../shared/protocol/events.ts";
import { dayIn } from "../../shared/util/days.ts";
import type { ChildRegistry } from "../host/children.ts";
import type { Clock } from "../host/clock.ts";
import { AttemptStore } from "./attempts.ts";
import { CardStore } from "./cards.ts";
import { ChunkStore } from "./chunks.ts";
import { CostStore } from "./costs.ts";
import { withDamageNamed } from "./damage.ts";
import { DispatchStore } from "./dispatches.ts";
import { EventStore } from "./events.ts";
import { EvidenceStore } from "./evidence.ts";
import { LinkStore } from "./links.ts";
import { MarkStore } from "./marks.ts";
import { migrate } from "./migrations.ts";
import { OpenAttemptStore } from "./open-attempts.ts";
import { RunStore } from "./runs.ts";
import { type Change, type Db, decoder, type Scope, type Tables } from "./schema.ts";
import { SessionStore } from "./sessions.ts";
import { openSqlite, reusingStatements } from "./sqlite.ts";
import { TranscriptStore } from "./transcripts.ts";
import { UsageStore } from "./usage.ts";

/** One transaction. A change and its event commit together, or not at all. */
export type Tx = Omit<Transaction, "db" | "announce" | "emitted" | "changes">;

class Transaction implements Scope {
  readonly runs = new RunStore(this);
  readonly evidence = new EvidenceStore(this);
  readonly cards = new CardStore(this, this.runs, this.evidence);
  readonly attempts = new AttemptStore(this);
  readonly openAttempts = new OpenAttemptStore(this, this.cards);
  readonly usage = new UsageStore(this);
  readonly events = new EventStore(this);
  readonly sessions = new SessionStore(this);
  readonly transcripts = new TranscriptStore(this);
  readonly links = new LinkStore(this);
  readonly costs = new CostStore(this);
  readonly dispatches = new DispatchStore(this);
  readonly chunks = new ChunkStore(this);
  readonly marks = new MarkStore(this);
  /** For the listeners, once it has committed. */
  readonly emitted: RunEvent[] = [];
  readonly changes: Change[] = [];

  constructor(
    readonly db: Db,
    readonly now: string,
  ) {}

  async emit(runId: string, body: EventBody): Promise<void> {
    this.emitted.push(await this.events.append(runId, body));
  }

  announce(change: Change): void {
    this.changes.push(change);
  }
}

export class Ledger {
  readonly #db: Db;
  readonly #sqlite: Database.Database;
  #isDurable = true;
  // Kysely's own mutex takes quadratic time in the number of waiters.
  readonly #queue = new PQueue({ concurrency: 1 });
  /** The transaction from which the running code was started. A timer or a promise can outlive it. */
  readonly #origin = new AsyncLocalStorage<{ isOpen: boolean }>();
  readonly #listeners = new Set<(event: RunEvent) => void>();
  readonly #changeListeners = new Set<(change: Change) => void>();

  constructor(
    file: string,
    private readonly clock: Clock,
  ) {
    const sqlite = openSqlite(file);
    try {
      sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
      migrate(sqlite);
      sqlite.function("day_in", { deterministic: true }, (zone: string, seconds: number) =>
        dayIn(zone, seconds * 1000),
      );
    } catch (error) {
      sqlite.close();
      throw withDamageNamed(error, file);
    }
    this.#sqlite = sqlite;
    this.#db = new Kysely<Tables>({
      dialect: new SqliteDialect({ database: reusingStatements(sqlite) }),
      plugins: [decoder],
    });
  }

  /**
   * Transactions run one at a time, so `work` must await nothing but its `tx`. One that is not `durable` may be lost
   * to a power cut until the next one that is, which suits only what can be worked out again.
   */
  async transact<T>(work: (tx: Tx) => Promise<T>, { durable = true } = {}): Promise<T> {
    const { result, emitted, changes } = await this.#alone(async (db) => {
      const tx = new Transaction(db, this.clock.now().toISOString());
      return { result: await this.#atomically(() => work(tx)), emitted: tx.emitted, changes: tx.changes };
    }, durable);
    for (const event of emitted) for (const listener of this.#listeners) listener(event);
    for (const change of changes) for (const listener of this.#changeListeners) listener(change);
    return result;
  }

  /** Calls back with each event once it is committed. Returns a way to stop. */
  onEvent(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The same for changes to sessions and dispatches. */
  onChange(listener: (change: Change) => void): () => void {
    this.#changeListeners.add(listener);
    return () => this.#changeListeners.delete(listener);
  }

  notice(runId: string, message: string, cardId: string | null = null): Promise<void> {
    return this.transact((tx) => tx.emit(runId, { type: "notice", card_id: cardId, message }));
  }

  /** Not durable, as no child survives a power cut. */
  readonly children: ChildRegistry = {
    add: (child) => this.#alone(async (db) => void (await db.replaceInto("children").values(child).execute())),
    remove: (pid) => this.#alone(async (db) => void (await db.deleteFrom("children").where("pid", "=", pid).execute())),
    list: () => this.#alone((db) => db.selectFrom("children").selectAll().execute()),
  };

  async close(): Promise<void> {
    await this.#alone((db) => db.destroy(), this.#isDurable);
    // Until then, it slows every promise of the process.
    this.#origin.disable();
  }

  async #alone<T>(work: (db: Db) => Promise<T>, durable = false): Promise<T> {
    if (this.#origin.getStore()?.isOpen) throw new Error("A transaction inside a transaction would wait for ever.");
    const named = (error: unknown): never => {
      throw withDamageNamed(error, this.#sqlite.name);
    };
    const start = (): Promise<T> => {
      if (durable !== this.#isDurable) this.#sqlite.pragma(`synchronous = ${durable ? "FULL" : "NORMAL"}`);
      this.#isDurable = durable;
      return work(this.#db);
    };
    return this.#queue.add(start).catch(named);
  }

  /** After some failures, such as a full disk, SQLite has rolled back already. Kysely would report that, and not the cause. */
  async #atomically<T>(work: () => Promise<T>): Promise<T> {
    this.#sqlite.exec("BEGIN");
    const transaction = { isOpen: true };
    try {
      const result = await this.#origin.run(transaction, work);
      this.#sqlite.exec("COMMIT");
      return result;
    } finally {
      transaction.isOpen = false;
      if (this.#sqlite.inTransaction) this.#sqlite.exec("ROLLBACK");
    }
  }
}
