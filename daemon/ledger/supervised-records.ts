// The rows that record hands-on work: sessions, dispatches, and what ties either to a chunk.
import type { Stage } from "../../shared/protocol/backlog.ts";
import type { Dispatch, DispatchAttempt } from "../../shared/protocol/dispatch.ts";
import type { ChunkProof } from "../../shared/protocol/review.ts";
import type { Verification } from "../../shared/protocol/run.ts";
import type { Link, Prompt, Session, SessionUsage, Summary } from "../../shared/protocol/sessions.ts";
import type { Env } from "../../shared/util/env.ts";
import type { Tokens } from "./tokens.ts";

/** Two checkouts are one repository if they share their normalised origin, or their folder. */
export interface RepoIdentity {
  repo_root: string;
  repo_key: string | null;
}

/** Two repositories may use the same task id. */
export interface TaskKey extends RepoIdentity {
  task_id: string;
}

export interface ChunkKey extends TaskKey {
  chunk_id: string;
}

export type SessionKey = Pick<Session, "source" | "source_session_id">;

/** Claude Code's own running totals, which also hold the calls that leave no message. */
export interface Reported {
  models: Record<string, Tokens>;
  /** In US dollars, for those of the models whose list price Claude Code knew. */
  costs?: Record<string, number>;
  /** When the session went on after these totals were written. */
  until: string | null;
  /** A fork's totals start from this session's. */
  parent: string | null;
}

export interface SessionRecord
  extends Omit<Session, "short_id" | "usage" | "summary" | "linked_chunks" | "prompts" | "replies" | "tool_calls"> {
  repo_key: string | null;
  reported: Reported | null;
  /** Its requests or the prices have changed since its usage was added up. */
  stale: boolean;
  /** While a summary is due: the hook's variables, without secrets. */
  summary_env: Env | null;
}

export interface SessionUsageRecord extends SessionUsage {
  session_id: string;
}

/** A part of a session's cost. */
export interface CostRecord extends Pick<SessionUsage, "cost_usd" | "priced"> {
  /** The start of its quarter of an hour, in seconds. Every time zone's days begin with one. */
  slot: number;
  model: string;
}

export interface SummaryRecord extends Summary {
  session_id: string;
  /** The session's end when it was summarised. */
  covers_until: string;
}

export interface PromptRecord extends Prompt {
  session_id: string;
}

/** One call to a model. */
export interface RequestRecord extends Tokens {
  session_id: string;
  id: string;
  ts: string;
  model: string;
  /** It stands in a fork's transcript, and may be the parent's. */
  copied: boolean;
}

/** How far one file has been read. */
export interface TranscriptRecord {
  path: string;
  session_id: string;
  /** False for a subagent's. */
  is_main: boolean;
  read_bytes: number;
  /** A digest of the last bytes read, which tells a file that grew from one that was replaced. */
  tail: string;
  /** What the reader must remember of earlier lines. `lacks_replies`: they were read before replies were kept. */
  memory: object;
}

export interface LinkRecord extends ChunkKey {
  session_id: string;
  stage: Stage;
  linked_at: string;
  linked_by: Link["linked_by"];
}

export interface DispatchRecord extends Omit<Dispatch, "short_id" | "attempts" | "events" | "taken_over_by"> {
  repo_key: string | null;
}

export interface DispatchAttemptRecord extends Omit<DispatchAttempt, "session"> {
  /** The branch's tip when the attempt was prepared. */
  base_commit: string | null;
}

/** A requirement that stands for a chunk. */
export interface RunChunkRecord extends ChunkKey {
  run_id: string;
  requirement_id: string;
}

/** A card's question, as it stands on a chunk. The row is written first, so the file gets the question once. */
export interface RunQuestionRecord extends ChunkKey {
  question_id: string;
  run_id: string;
  card_id: string;
  question: string;
  state: "due" | "asked" | "closed";
}

export interface ProofRecord extends ChunkKey, Pick<ChunkProof, "source" | "source_id" | "at"> {
  verification: Verification;
}
