import type Database from "better-sqlite3";
import { ForemanError } from "../../shared/errors.ts";

function appendOnly(table: string): string {
  const refuse = (verb: string): string =>
    `CREATE TRIGGER ${table}_no_${verb} BEFORE ${verb} ON ${table}
     BEGIN SELECT RAISE(ABORT, '${table} is append-only'); END;`;
  return refuse("update") + refuse("delete");
}

/** One thing that is learnt about an attempt, once. */
function attemptFact(table: string, columns: string): string {
  return `
    CREATE TABLE ${table} (
      run_id TEXT NOT NULL, card_id TEXT NOT NULL, number INTEGER NOT NULL, ${columns},
      PRIMARY KEY (run_id, card_id, number),
      FOREIGN KEY (run_id, card_id, number) REFERENCES attempts
    ) STRICT;
    ${appendOnly(table)}`;
}

/** Step N takes a ledger from version N to N + 1. A released step never changes. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE runs (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, created_at TEXT NOT NULL, ended_at TEXT,
    status TEXT NOT NULL, reason TEXT, wake_at TEXT, waits INTEGER NOT NULL, archived INTEGER NOT NULL,
    repo_path TEXT NOT NULL, new_project INTEGER NOT NULL, branch_note TEXT,
    base_branch TEXT, base_commit TEXT NOT NULL, head_commit TEXT NOT NULL, published_commit TEXT,
    "cast" TEXT NOT NULL, ceiling TEXT NOT NULL, settings TEXT NOT NULL, casting TEXT NOT NULL,
    commands TEXT, checklist TEXT NOT NULL
  ) STRICT;
  CREATE INDEX runs_by_status ON runs (status);

  CREATE TABLE cards (
    run_id TEXT NOT NULL REFERENCES runs, id TEXT NOT NULL,
    status TEXT NOT NULL, phase TEXT, lease_token TEXT, lease_expires_ms INTEGER,
    attempts_used INTEGER NOT NULL, strikes INTEGER NOT NULL, vetted INTEGER NOT NULL, holds_queue INTEGER NOT NULL,
    appealed INTEGER NOT NULL, replanned INTEGER NOT NULL, own_gate INTEGER NOT NULL,
    proof TEXT, earned TEXT, "commit" TEXT, blocked_reason TEXT, replaced_by TEXT NOT NULL,
    overturned TEXT NOT NULL, notes TEXT NOT NULL, spec TEXT NOT NULL, evidence TEXT, handoff TEXT,
    PRIMARY KEY (run_id, id)
  ) STRICT;

  CREATE TABLE attempts (
    run_id TEXT NOT NULL, card_id TEXT NOT NULL, number INTEGER NOT NULL, worker TEXT NOT NULL, started_at TEXT NOT NULL,
    PRIMARY KEY (run_id, card_id, number),
    FOREIGN KEY (run_id, card_id) REFERENCES cards
  ) STRICT;
  ${appendOnly("attempts")}
  ${attemptFact("submissions", "submission TEXT NOT NULL")}
  ${attemptFact("verdicts", "verdict TEXT NOT NULL")}
  ${attemptFact("disputes", "dispute TEXT NOT NULL")}
  ${attemptFact("rulings", "ruling TEXT NOT NULL")}
  ${attemptFact("outcomes", "outcome TEXT NOT NULL, reasons TEXT NOT NULL, ended_at TEXT NOT NULL")}

  CREATE TABLE usage (
    run_id TEXT NOT NULL, card_id TEXT, number INTEGER, role TEXT NOT NULL, model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, cache_read_tokens INTEGER NOT NULL, cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, cost_usd REAL
  ) STRICT;
  CREATE INDEX usage_by_run ON usage (run_id);
  ${appendOnly("usage")}

  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, ts TEXT NOT NULL, run_id TEXT NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX events_by_run ON events (run_id, seq);
  ${appendOnly("events")}

  CREATE TABLE spent_quotas (account TEXT, model TEXT, until TEXT NOT NULL, PRIMARY KEY (account, model)) STRICT;

  CREATE TABLE children (pid INTEGER PRIMARY KEY, start_time TEXT NOT NULL) STRICT;
  `,
];

export function migrate(sqlite: Database.Database): void {
  const version = Number(sqlite.pragma("user_version", { simple: true }));
  if (version > MIGRATIONS.length) {
    const found = `${sqlite.name} is at version ${version}, and this Foreman knows ${MIGRATIONS.length}`;
    throw new ForemanError("version_mismatch", `${found}. Upgrade Foreman; the ledger was left as it is.`);
  }
  for (const [index, step] of MIGRATIONS.entries()) {
    if (index < version) continue;
    sqlite.transaction(() => sqlite.exec(step).pragma(`user_version = ${index + 1}`))();
  }
}
