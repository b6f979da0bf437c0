import type { Generated, Kysely, KyselyPlugin } from "kysely";
import type { DispatchEvent } from "../../shared/protocol/dispatch.ts";
import type { EventBody } from "../../shared/protocol/events.ts";
import type { Dispute, Outcome, Reason, Ruling, Verdict } from "../../shared/protocol/run.ts";
import type { ChildRecord } from "../host/children.ts";
import type { EvidenceEntry } from "./evidence-records.ts";
import type { AttemptKey, CardRow, OpenAttempt, RunRecord, Submission, UsageRecord } from "./records.ts";
import type * as supervised from "./supervised-records.ts";

/** The tables, typed as they are read. `stored` and `decoder` translate to and from what SQLite holds. */
export interface Tables {
  runs: RunRecord;
  cards: CardRow;
  open_attempts: OpenAttempt;
  attempts: AttemptKey & { worker: string; started_at: string };
  placements: AttemptKey & { placed_on: string };
  submissions: AttemptKey & { submission: Submission };
  verdicts: AttemptKey & { verdict: Verdict };
  disputes: AttemptKey & { dispute: Dispute };
  rulings: AttemptKey & { ruling: Ruling };
  outcomes: AttemptKey & { outcome: Outcome; reasons: Reason[]; ended_at: string };
  evidence: {
    seq: Generated<number>;
    run_id: string;
    at: string;
    card_id: string | null;
    checked_commit: string | null;
    entry: EvidenceEntry;
  };
  usage: UsageRecord;
  /** One log for runs and dispatches. */
  events: {
    seq: Generated<number>;
    topic: Generated<"run" | "dispatch">;
    ts: string;
    run_id: string;
    body: EventBody | Omit<DispatchEvent, "run_id" | "ts">;
  };
  spent_quotas: { account: string; model: string; until: string };
  children: ChildRecord;
  marks: { name: string; value: string };
  sessions: supervised.SessionRecord;
  session_usage: supervised.SessionUsageRecord;
  summaries: supervised.SummaryRecord;
  transcripts: supervised.TranscriptRecord;
  session_costs: supervised.CostRecord & { session_id: string };
  prompts: supervised.PromptRecord;
  replies: supervised.PromptRecord;
  call_packs: { session_id: string; calls: Uint8Array };
  requests: supervised.RequestRecord;
  links: supervised.LinkRecord;
  dispatches: supervised.DispatchRecord;
  dispatch_attempts: supervised.DispatchAttemptRecord;
  run_chunks: supervised.RunChunkRecord;
  run_questions: supervised.RunQuestionRecord;
  chunk_proofs: supervised.ProofRecord;
}

export type Db = Kysely<Tables>;

/** What a transaction changed outside any run. Views read the rest for themselves. */
export type Change = { type: "sessions" } | { type: "dispatch"; id: string };

/** What each store gets: the open transaction, its time, and a way to add an event to it. */
export interface Scope {
  db: Db;
  now: string;
  emit(runId: string, body: EventBody): Promise<void>;
  announce(change: Change): void;
}

export abstract class Store {
  constructor(protected readonly scope: Scope) {}

  protected get db(): Db {
    return this.scope.db;
  }
}

const JSON_COLUMNS = new Set([
  "blocked_reason",
  "body",
  "built_on",
  "ceiling",
  "checklist",
  "commands",
  "covers",
  "depends_on",
  "dispute",
  "entry",
  "files",
  "findings",
  "handoff",
  "memory",
  "merged",
  "notes",
  "orders",
  "progress",
  "pull_request",
  "purpose",
  "reason",
  "reasons",
  "rebase",
  "rebase_failure",
  "replaced_by",
  "reported",
  "role_config",
  "ruling",
  "settings",
  "spec",
  "submission",
  "summary_env",
  "verdict",
  "verification",
  "waivers",
]);
const BOOLEAN_COLUMNS = new Set([
  "archived",
  "copied",
  "counted",
  "is_main",
  "listed",
  "looked_behind",
  "lost_appeal",
  "new_project",
  "noted",
  "own_gate",
  "priced",
  "replanned",
  "replanning",
  "stale",
  "vetted",
]);

/** A row for writing: objects become JSON, and booleans 0 or 1. */
export function stored<Row extends object>(row: Row): Row {
  const encode = (value: unknown): unknown => {
    if (typeof value === "boolean") return Number(value);
    return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
  };
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [column, encode(value)])) as Row;
}

export const decoder: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    for (const row of result.rows) {
      for (const [column, value] of Object.entries(row)) {
        if (typeof value === "string" && JSON_COLUMNS.has(column)) row[column] = JSON.parse(value);
        else if (BOOLEAN_COLUMNS.has(column)) row[column] = value === 1;
      }
    }
    return result;
  },
};

/** The fields of `row` that a shape names. */
export function pick<Row, Key extends keyof Row>(row: Row, shape: Record<Key, unknown>): Pick<Row, Key> {
  return Object.fromEntries(Object.keys(shape).map((key) => [key, row[key as Key]])) as Pick<Row, Key>;
}
