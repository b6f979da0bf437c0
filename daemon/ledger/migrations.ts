import { renameSync, rmSync } from "node:fs";
import type Database from "better-sqlite3";
import { ForemanError } from "../../shared/protocol/errors.ts";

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

const CHUNK = "repo_root TEXT NOT NULL, repo_key TEXT, task_id TEXT NOT NULL, chunk_id TEXT NOT NULL";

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
  `
  ALTER TABLE events ADD COLUMN topic TEXT NOT NULL DEFAULT 'run';
  CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, source_session_id TEXT NOT NULL,
    started_at TEXT NOT NULL, ended_at TEXT NOT NULL, project_path TEXT NOT NULL, model TEXT,
    repo_remote TEXT, repo_key TEXT, machine TEXT NOT NULL, user_email TEXT NOT NULL, created_at TEXT NOT NULL,
    title TEXT NOT NULL, stale INTEGER NOT NULL, reported TEXT, summary_env TEXT,
    UNIQUE (source, source_session_id)
  ) STRICT;
  CREATE INDEX sessions_by_start ON sessions (started_at, id);
  CREATE INDEX stale_sessions ON sessions (stale) WHERE stale = 1;

  CREATE TABLE session_usage (
    session_id TEXT PRIMARY KEY REFERENCES sessions, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL, cache_creation_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL, priced INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE summaries (
    session_id TEXT PRIMARY KEY REFERENCES sessions,
    model_used TEXT NOT NULL, generated_at TEXT NOT NULL, covers_until TEXT NOT NULL, summary_md TEXT NOT NULL
  ) STRICT;

  CREATE TABLE transcripts (
    path TEXT PRIMARY KEY, session_id TEXT NOT NULL REFERENCES sessions, is_main INTEGER NOT NULL,
    read_bytes INTEGER NOT NULL, tail TEXT NOT NULL, memory TEXT NOT NULL
  ) STRICT;
  CREATE INDEX transcripts_by_session ON transcripts (session_id);

  CREATE TABLE prompts (
    id TEXT NOT NULL, session_id TEXT NOT NULL REFERENCES sessions, ts TEXT NOT NULL,
    content_hash TEXT NOT NULL, content TEXT NOT NULL,
    UNIQUE (session_id, ts, content_hash)
  ) STRICT;

  CREATE TABLE call_packs (session_id TEXT NOT NULL REFERENCES sessions, calls BLOB NOT NULL) STRICT;
  CREATE INDEX call_packs_by_session ON call_packs (session_id);

  CREATE TABLE requests (
    session_id TEXT NOT NULL REFERENCES sessions, id TEXT NOT NULL, ts TEXT NOT NULL, model TEXT NOT NULL,
    copied INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cache_write_long INTEGER NOT NULL,
    PRIMARY KEY (session_id, id)
  ) STRICT;
  CREATE INDEX requests_by_id ON requests (id, ts);
  CREATE INDEX copied_requests ON requests (id) WHERE copied = 1;

  CREATE TABLE links (
    session_id TEXT NOT NULL REFERENCES sessions, ${CHUNK}, stage TEXT NOT NULL,
    linked_at TEXT NOT NULL, linked_by TEXT NOT NULL,
    PRIMARY KEY (session_id, task_id, chunk_id, repo_root)
  ) STRICT;
  CREATE INDEX links_by_task ON links (task_id);

  CREATE TABLE dispatches (
    id TEXT PRIMARY KEY, repo_name TEXT, control_repo_root TEXT, repo_key TEXT,
    task_id TEXT NOT NULL, chunk_id TEXT NOT NULL, requested_stage TEXT NOT NULL, status TEXT NOT NULL,
    requested_by TEXT, source TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, finished_at TEXT
  ) STRICT;

  CREATE TABLE dispatch_attempts (
    id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES dispatches, attempt_number INTEGER NOT NULL,
    status TEXT NOT NULL, tool TEXT NOT NULL, workspace_path TEXT, worktree_branch TEXT, base_commit TEXT,
    process_id INTEGER, started_at TEXT, ended_at TEXT, error_message TEXT, session_id TEXT REFERENCES sessions,
    UNIQUE (run_id, attempt_number)
  ) STRICT;
  CREATE INDEX dispatch_attempts_by_workspace ON dispatch_attempts (workspace_path);

  CREATE TABLE run_chunks (
    run_id TEXT NOT NULL REFERENCES runs, requirement_id TEXT NOT NULL, ${CHUNK},
    PRIMARY KEY (run_id, requirement_id)
  ) STRICT;

  CREATE TABLE run_questions (
    question_id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs, card_id TEXT NOT NULL, ${CHUNK},
    question TEXT NOT NULL, state TEXT NOT NULL
  ) STRICT;

  CREATE TABLE chunk_proofs (
    ${CHUNK}, source TEXT NOT NULL, source_id TEXT NOT NULL, at TEXT NOT NULL, verification TEXT NOT NULL
  ) STRICT;
  ${appendOnly("chunk_proofs")}
  `,

  attemptFact("placements", "placed_on TEXT NOT NULL"),

  // Work that was in review is proven again; its verdict and its appeal stand. An overturned code does not say what
  // the arbiter saw, so it excuses nothing, and the card may appeal anew.
  `
  CREATE TABLE open_attempts (
    run_id TEXT NOT NULL, card_id TEXT NOT NULL, number INTEGER NOT NULL,
    lease_token TEXT, lease_expires_ms INTEGER, progress TEXT NOT NULL,
    PRIMARY KEY (run_id, card_id),
    FOREIGN KEY (run_id, card_id, number) REFERENCES attempts
  ) STRICT;
  INSERT INTO open_attempts
    SELECT cards.run_id, id, max(number), lease_token, lease_expires_ms,
      json_object('phase', iif(status = 'in_progress', 'executing', 'proving'))
    FROM cards JOIN attempts ON attempts.run_id = cards.run_id AND card_id = id
    WHERE status IN ('in_progress', 'pending_review') GROUP BY cards.run_id, id;

  ALTER TABLE cards DROP COLUMN phase;
  ALTER TABLE cards DROP COLUMN lease_token;
  ALTER TABLE cards DROP COLUMN lease_expires_ms;
  ALTER TABLE cards ADD COLUMN replanning INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE cards RENAME COLUMN holds_queue TO conflicts;
  ALTER TABLE cards RENAME COLUMN overturned TO waivers;
  ALTER TABLE cards RENAME COLUMN appealed TO lost_appeal;
  UPDATE cards SET waivers = '[]';
  UPDATE cards SET lost_appeal = 0 WHERE (run_id, id) IN (
    SELECT run_id, card_id FROM disputes EXCEPT SELECT run_id, card_id FROM rulings WHERE ruling ->> 'decision' = 'uphold'
  );
  `,
  `
  ALTER TABLE runs ADD COLUMN orders TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE runs ADD COLUMN checklist_file TEXT;
  ALTER TABLE runs ADD COLUMN rebase TEXT;
  ALTER TABLE runs ADD COLUMN merged TEXT;
  ALTER TABLE cards ADD COLUMN noted INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE cards ADD COLUMN executor_model TEXT;
  `,

  // Costs are split from the requests on record. Replies need another look at the transcript, if it still exists.
  `
  CREATE TABLE session_costs (
    session_id TEXT NOT NULL REFERENCES sessions, slot INTEGER NOT NULL, model TEXT NOT NULL,
    cost_usd REAL NOT NULL, priced INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX session_costs_by_session ON session_costs (session_id);
  UPDATE sessions SET stale = 1 WHERE id NOT IN (SELECT session_id FROM session_usage WHERE NOT priced);

  CREATE TABLE replies (
    id TEXT NOT NULL, session_id TEXT NOT NULL REFERENCES sessions, ts TEXT NOT NULL,
    content_hash TEXT NOT NULL, content TEXT NOT NULL,
    UNIQUE (session_id, ts, content_hash)
  ) STRICT;
  UPDATE transcripts SET memory = json_set(memory, '$.lacks_replies', json('true')) WHERE is_main = 1;
  `,

  // Each card that has landed gets an entry with the grade that it earned, and each tip a check with what failed there.
  // Work in progress that a loose field described gets its purpose.
  `
  CREATE TABLE evidence (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, run_id TEXT NOT NULL REFERENCES runs, at TEXT NOT NULL,
    card_id TEXT, checked_commit TEXT, entry TEXT NOT NULL
  ) STRICT;
  CREATE INDEX evidence_by_card ON evidence (run_id, card_id);
  CREATE INDEX evidence_by_commit ON evidence (run_id, checked_commit);
  ${appendOnly("evidence")}

  INSERT INTO evidence (run_id, at, card_id, entry)
    SELECT runs.id, coalesce(ended_at, created_at), cards.id, json_patch(
      json_object(
        'kind', 'landing', 'card', cards.id, 'commit', coalesce("commit", ''),
        'revisions', (
          SELECT json_group_object(item.value ->> 'id', coalesce(item.value ->> 'revision', 1))
          FROM json_each(checklist, '$.requirements') AS item
          WHERE item.value ->> 'id' IN (SELECT value FROM json_each(spec, '$.covers'))
        ),
        'shows', coalesce(proof, earned, 'checked'), 'gate', spec ->> 'test_strategy',
        'evidence', json(evidence), 'namesakes', json_array()
      ),
      iif(
        settings ->> 'mock' AND handoff ->> 'summary' LIKE 'Wrote a placeholder.%', '{"is_placeholder": true}', '{}'
      )
    )
    FROM cards JOIN runs ON runs.id = run_id WHERE evidence IS NOT NULL ORDER BY cards.rowid;

  INSERT INTO evidence (run_id, at, checked_commit, entry)
    SELECT id, coalesce(ended_at, created_at), head_commit, json_object(
      'kind', 'check', 'commit', head_commit,
      'failures', (
        SELECT json_group_array(json_object('card', cards.id, 'finding', json(coalesce(
          blocked_reason, '{"code": "gate_failed", "message": "It failed the closing check."}'
        ))))
        FROM cards
        WHERE run_id = runs.id AND evidence IS NOT NULL AND proof IS NULL AND json_array_length(spec, '$.covers') > 0
      ),
      'witnesses', json_object(), 'failing_before', json_array()
    )
    FROM runs;

  ALTER TABLE cards ADD COLUMN purpose TEXT NOT NULL DEFAULT '{"kind": "build"}';
  UPDATE cards SET purpose = json_object('kind', 'redo', 'of', spec ->> 'redoes') WHERE spec ->> 'redoes' IS NOT NULL;
  UPDATE cards SET purpose = json_object('kind', 'rebase', 'of', spec ->> 'replays', 'witnesses', json_array())
    WHERE spec ->> 'replays' IS NOT NULL;
  UPDATE cards SET purpose = json_object('kind', 'repair', 'failed', json_array(), 'first', json(purpose))
    WHERE earned IS NOT NULL AND status NOT IN ('done', 'archived');
  UPDATE cards SET spec = json_remove(spec, '$.redoes', '$.replays');

  ALTER TABLE cards ADD COLUMN findings TEXT NOT NULL DEFAULT '[]';
  UPDATE cards SET findings = json_array(json(blocked_reason)) WHERE blocked_reason IS NOT NULL;
  ALTER TABLE cards DROP COLUMN proof;
  ALTER TABLE cards DROP COLUMN earned;
  ALTER TABLE cards DROP COLUMN evidence;

  ALTER TABLE runs RENAME COLUMN casting TO role_config;
  ALTER TABLE runs ADD COLUMN rebase_failure TEXT;
  UPDATE runs SET rebase_failure = reason WHERE reason ->> 'code' = 'rebase_failed';

  ALTER TABLE open_attempts ADD COLUMN built_on TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE cards ADD COLUMN clean_start INTEGER;
  ALTER TABLE cards ADD COLUMN looked_behind INTEGER NOT NULL DEFAULT 0;
  `,

  "ALTER TABLE runs ADD COLUMN pull_request TEXT",
];

export function migrate(sqlite: Database.Database): void {
  const version = Number(sqlite.pragma("user_version", { simple: true }));
  if (version > MIGRATIONS.length) {
    const found = `${sqlite.name} is at version ${version}, and this Foreman knows ${MIGRATIONS.length}`;
    throw new ForemanError("version_mismatch", `${found}. Upgrade Foreman; the ledger was left as it is.`);
  }
  if (version > 0 && version < MIGRATIONS.length) backUp(sqlite, `${sqlite.name}.v${version}.bak`);
  for (const [index, step] of MIGRATIONS.entries()) {
    if (index < version) continue;
    sqlite.transaction(() => sqlite.exec(step).pragma(`user_version = ${index + 1}`))();
  }
}

/** The earlier Foreman can open this copy. It gets its name only once it is whole. */
function backUp(sqlite: Database.Database, file: string): void {
  const draft = `${file}.draft`;
  rmSync(draft, { force: true });
  sqlite.prepare("VACUUM INTO ?").run(draft);
  renameSync(draft, file);
}
