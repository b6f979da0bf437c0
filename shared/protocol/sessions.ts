import * as z from "zod";
import { Stage } from "./backlog.ts";

/** An agent that people drive by hand. */
export const Tool = z.enum(["claude-code", "codex"], "must be claude-code or codex");
export type Tool = z.infer<typeof Tool>;

export const Link = z.object({
  task_id: z.string(),
  chunk_id: z.string(),
  stage: Stage,
  linked_at: z.string(),
  linked_by: z.enum(["hook", "catalog", "manual"]),
  repo_root: z.string(),
});
export type Link = z.infer<typeof Link>;

export const SessionUsage = z.object({
  input_tokens: z.number().describe("Cached tokens excluded."),
  output_tokens: z.number(),
  cache_read_tokens: z.number(),
  cache_creation_tokens: z.number(),
  cost_usd: z.number().describe("An estimate, of the models that have a price."),
  priced: z.boolean().describe("False where a model has no price."),
});
export type SessionUsage = z.infer<typeof SessionUsage>;

export const Summary = z.object({ summary_md: z.string(), model_used: z.string(), generated_at: z.string() });
export type Summary = z.infer<typeof Summary>;

export const Prompt = z.object({ id: z.string(), ts: z.string(), content: z.string(), content_hash: z.string() });
export type Prompt = z.infer<typeof Prompt>;

export const ToolCall = z.object({
  id: z.string(),
  ts: z.string(),
  tool_name: z.string(),
  params_json: z.string(),
  result_json: z.string().nullable(),
  is_error: z.boolean(),
  params_hash: z.string(),
});
export type ToolCall = z.infer<typeof ToolCall>;

export const Session = z.object({
  id: z.string(),
  short_id: z.string().describe("A prefix that no other session has."),
  source: Tool,
  source_session_id: z.string(),
  title: z.string().describe("The start of the first prompt."),
  started_at: z.string(),
  ended_at: z.string(),
  project_path: z.string(),
  repo_remote: z.string().nullable(),
  model: z.string().nullable(),
  machine: z.string(),
  user_email: z.string(),
  created_at: z.string(),
  usage: SessionUsage.nullable(),
  summary: Summary.nullable(),
  linked_chunks: z.array(Link),
  prompts: z.array(Prompt).optional().describe("With `full`."),
  replies: z.array(Prompt).optional().describe("With `full`: what the agent said."),
  tool_calls: z.array(ToolCall).optional().describe("With `full`."),
});
export type Session = z.infer<typeof Session>;

export const Grouping = z.enum(
  ["source", "project", "task", "chunk", "model", "day"],
  "must be source, project, task, chunk, model or day",
);
export type Grouping = z.infer<typeof Grouping>;

const Spend = z.object({
  session_count: z.number(),
  total_cost_usd: z.number(),
  unpriced_count: z.number().describe("Sessions whose cost is unknown, in whole or in part."),
});

export const CostGroup = Spend.extend({
  source: Tool.optional(),
  project_path: z.string().optional(),
  task_id: z.string().nullable().optional(),
  chunk_id: z.string().nullable().optional(),
  repo: z.string().nullable().optional().describe("By task or chunk: its normalised origin, or else its folder."),
  model: z.string().nullable().optional(),
  day: z.string().optional(),
});
export type CostGroup = z.infer<typeof CostGroup>;

export const Cost = z.object({
  by: Grouping,
  since: z.string().nullable(),
  first_day: z.string().nullable().describe("With `days`."),
  timezone: z.string(),
  overall: Spend,
  groups: z.array(CostGroup),
});
export type Cost = z.infer<typeof Cost>;

/** What a Stop hook hands over. */
export const Stop = z.object({
  source: Tool,
  ts: z.iso.datetime(),
  payload: z.string().describe("The hook's standard input, as it came."),
  env: z.record(z.string(), z.string()),
});
export type Stop = z.infer<typeof Stop>;

/** How far the daemon's latest import of past transcripts has come. */
export const ImportProgress = z.object({
  started_at: z.string(),
  status: z.enum(["searching", "reading", "done", "failed"]),
  files: z.number().describe("Found so far."),
  files_read: z.number(),
  imported: z.number().describe("Sessions that were new, or had grown."),
  warnings: z.array(z.string()).describe("Once it has ended. After a failure, the last one is its cause."),
});
export type ImportProgress = z.infer<typeof ImportProgress>;
