import * as z from "zod";
import { Session, Tool } from "./sessions.ts";

export const DispatchStatus = z.enum(
  ["queued", "claimed", "running", "succeeded", "failed", "canceled"],
  "must be queued, claimed, running, succeeded, failed or canceled",
);
export type DispatchStatus = z.infer<typeof DispatchStatus>;

export const DispatchStage = z.enum(["plan", "implement", "review"], "must be plan, implement or review");
export type DispatchStage = z.infer<typeof DispatchStage>;

export const DispatchAttempt = z.object({
  id: z.string(),
  run_id: z.string(),
  attempt_number: z.number(),
  status: z.enum(["preparing_workspace", "building_prompt", "launching_agent", "succeeded", "failed"]),
  tool: Tool,
  workspace_path: z.string().nullable(),
  worktree_branch: z.string().nullable(),
  process_id: z.number().nullable(),
  started_at: z.string().nullable(),
  ended_at: z.string().nullable(),
  error_message: z.string().nullable(),
  session_id: z.string().nullable(),
  session: Session.nullable(),
});
export type DispatchAttempt = z.infer<typeof DispatchAttempt>;

export type DispatchEventType =
  | `${"merge" | "cleanup"}_started`
  | `agent_${"launched" | "exited"}`
  | ("queued" | "claimed" | "canceled" | "attempt_prepared" | "prompt_built" | "launch_failed" | "session_attached")
  | ("start_failed" | "nothing_to_merge" | "rebased")
  | ("succeeded" | "failed" | "committed" | "verified" | "merged" | "cleaned_up" | "reconciled_failed");

export const DispatchEvent = z.object({
  id: z.string(),
  run_id: z.string(),
  attempt_id: z.string().nullable(),
  ts: z.string(),
  type: z.string(),
  message: z.string(),
  data_json: z.string(),
});
export type DispatchEvent = z.infer<typeof DispatchEvent>;

export const Dispatch = z.object({
  id: z.string(),
  short_id: z.string().describe("A prefix that no other dispatch has."),
  repo_name: z.string().nullable(),
  control_repo_root: z.string().nullable(),
  task_id: z.string(),
  chunk_id: z.string(),
  requested_stage: z.string(),
  status: DispatchStatus,
  requested_by: z.string().nullable(),
  source: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
  finished_at: z.string().nullable(),
  attempts: z.array(DispatchAttempt),
  events: z.array(DispatchEvent),
  taken_over_by: z.string().optional().describe("The later dispatch whose work is in its worktree now."),
  warnings: z
    .array(z.string())
    .optional()
    .describe("How the user's stash or Git settings changed while the agent ran."),
});
export type Dispatch = z.infer<typeof Dispatch>;

const ofAttempt = { run_id: z.string(), attempt_id: z.string() };

export const Place = z.object({
  repo_remote: z.string(),
  repo_name: z.string(),
  workspace_path: z.string(),
  worktree_branch: z.string(),
  created: z.boolean(),
});
export type Place = z.infer<typeof Place>;

export const DispatchPrompt = z.object({
  ...ofAttempt,
  repo_name: z.string(),
  task_id: z.string(),
  task_title: z.string(),
  chunk_id: z.string(),
  chunk_title: z.string(),
  requested_stage: z.string(),
  chunk_stage: z.string(),
  chunk_status: z.string(),
  tool: Tool,
  workspace_path: z.string(),
  worktree_branch: z.string().nullable(),
  prompt: z.string(),
});
export type DispatchPrompt = z.infer<typeof DispatchPrompt>;

export const Launch = z.object({
  ...ofAttempt,
  tool: Tool,
  command: z.string(),
  args: z.array(z.string()),
  cwd: z.string(),
  process_id: z.number(),
  prompt_chars: z.number(),
  prompt_sha256: z.string(),
  launched_at: z.string(),
});
export type Launch = z.infer<typeof Launch>;

export const Workspace = z.object({
  ...ofAttempt,
  attempt_number: z.number(),
  workspace_path: z.string(),
  expected_branch: z.string(),
  git_root: z.string(),
  branch: z.string().nullable(),
  branch_matches: z.boolean(),
  dirty: z.boolean(),
  changed_files: z.array(
    z.object({
      path: z.string(),
      index_status: z.string(),
      worktree_status: z.string(),
      original_path: z.string().nullable(),
    }),
  ),
  loose_files: z
    .array(z.string())
    .describe("The changed files that count as work: no untracked `.env`, dependency or cache."),
  untracked_files: z.array(z.string()),
  upstream: z.string().nullable(),
  ahead: z.number().nullable(),
  behind: z.number().nullable(),
  recent_commits: z.array(
    z.object({ hash: z.string(), short_hash: z.string(), subject: z.string(), committed_at: z.string() }),
  ),
});
export type Workspace = z.infer<typeof Workspace>;

const GitStep = z.object({
  ...ofAttempt,
  control_repo_root: z.string(),
  control_branch: z.string().nullable(),
  workspace_path: z.string(),
  worktree_branch: z.string(),
  changed: z.boolean().describe("Whether this call changed anything in Git."),
  audit_recovered: z.boolean(),
  audit_recovery_reason: z.string().nullable(),
});

export const Merge = GitStep.extend({
  outcome: z
    .enum(["merged", "already_merged", "nothing", "mergeable"])
    .describe("`nothing`: the agent committed nothing. `mergeable` comes only from a dry run."),
  previous_head: z.string(),
  new_head: z.string(),
  merged_sha: z.string(),
  fast_forward: z.boolean(),
  merged_at: z.string().nullable(),
});
export type Merge = z.infer<typeof Merge>;

export const Cleanup = GitStep.extend({
  force: z.boolean(),
  workspace_removed: z.boolean(),
  branch_deleted: z.boolean(),
  branch_delete_skipped_reason: z.string().nullable(),
  saved_files: z
    .array(z.string())
    .describe("What no commit holds, ignored files included, but no dependency or cache."),
  saved_in: z.string().nullable().describe("The folder with their copies, which lasts until `foreman gc`."),
  cleaned_at: z.string().nullable(),
});
export type Cleanup = z.infer<typeof Cleanup>;

export const Reconciliation = z.object({
  run_id: z.string(),
  attempt_id: z.string().nullable(),
  previous_run_status: DispatchStatus,
  previous_attempt_status: z.string().nullable(),
  status: DispatchStatus,
  attempt_status: z.string().nullable(),
  reason: z.string(),
  changed: z.boolean(),
  process_id: z.number().nullable(),
  stale_reference_at: z.string().nullable(),
  stale_after_ms: z.number(),
  checked_at: z.string(),
  reconciled_at: z.string().nullable(),
});
export type Reconciliation = z.infer<typeof Reconciliation>;
