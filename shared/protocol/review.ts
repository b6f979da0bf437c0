import * as z from "zod";
import { Chunk, Stage, Task } from "./backlog.ts";
import { Dispatch } from "./dispatch.ts";
import { Grade, Reason, RunStatus } from "./run.ts";
import { Link, Session } from "./sessions.ts";

/** The last time that a chunk was put to the proof. */
export const ChunkProof = z.object({
  grade: Grade.nullable().describe("Null where the proof failed."),
  source: z.enum(["run", "dispatch", "guard"]),
  source_id: z.string().describe("The run, the dispatch, or the agent's own id of its session."),
  at: z.string(),
  stale: z.boolean().describe("The work that was proven is gone or, for the guard's proof, has changed since."),
  witnesses: z.array(z.string()),
  reasons: z.array(Reason),
});
export type ChunkProof = z.infer<typeof ChunkProof>;

const Linked = z.object({ link: Link, session: Session });

const total = {
  total_cost_usd: z.number().describe("Sessions and runs, each once. A dispatch costs what its session does."),
  priced: z.boolean().describe("False where a part of the cost is unknown."),
};

const ChunkRun = z.object({
  run_id: z.string(),
  status: RunStatus,
  proof: Grade.nullable(),
  cost_usd: z.number(),
  priced: z.boolean(),
});

export const ChunkReview = z.object({
  type: z.literal("chunk"),
  task: Task,
  chunk: Chunk,
  proof: ChunkProof.nullable(),
  ...total,
  linked_sessions_by_stage: z.array(z.object({ stage: Stage, total_cost_usd: z.number(), sessions: z.array(Linked) })),
  runs: z.array(ChunkRun),
  dispatch_runs: z.array(Dispatch),
});
export type ChunkReview = z.infer<typeof ChunkReview>;

export const TaskReview = z.object({
  type: z.literal("task"),
  task: Task,
  chunk_rollups: z.array(
    z.object({
      chunk: Chunk,
      proof: ChunkProof.nullable(),
      linked_session_count: z.number(),
      run_count: z.number(),
      dispatch_count: z.number(),
      ...total,
    }),
  ),
  linked_sessions: z.array(Linked),
  total_linked_sessions: z.number(),
  ...total,
});
export type TaskReview = z.infer<typeof TaskReview>;
