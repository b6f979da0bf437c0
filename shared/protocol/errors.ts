/** Every error code that a client can meet, with its exit status: 1 is a runtime failure, 2 bad usage, input or state. */
export const EXIT_CODES = {
  internal_error: 1,
  daemon_unreachable: 1,
  version_mismatch: 1,
  ledger_corrupt: 1,
  git_not_found: 1,
  git_failed: 1,
  model_failed: 1,
  pull_request_failed: 1,
  run_not_found: 1,
  ambiguous_run_prefix: 1,
  session_not_found: 1,
  ambiguous_session_prefix: 1,
  dispatch_run_not_found: 1,
  ambiguous_dispatch_run_prefix: 1,
  dispatch_launch_failed: 1,
  invalid_hook_config: 1,

  unknown_command: 2,
  unknown_option: 2,
  missing_command: 2,
  missing_argument: 2,
  option_missing_argument: 2,
  missing_mandatory_option_value: 2,
  invalid_input: 2,
  invalid_config: 2,
  invalid_plan: 2,
  invalid_state: 2,
  invalid_tool: 2,
  empty_checklist: 2,
  card_not_found: 2,
  requirement_not_found: 2,
  not_git_repository: 2,
  dirty_repository: 2,
  repository_busy: 2,
  branch_exists: 2,
  missing_origin_remote: 2,
  no_model: 2,
  sandbox_unavailable: 2,
  temporal_unavailable: 2,
  inside_attempt: 2,
  confirmation_required: 2,

  not_initialized: 2,
  task_exists: 2,
  chunk_exists: 2,
  task_not_found: 2,
  chunk_not_found: 2,
  question_not_found: 2,
  question_already_answered: 2,
  edit_clash: 2,
  spec_file_read_failed: 2,
  missing_chunk_ref: 2,
  invalid_task_id: 2,
  invalid_chunk_id: 2,
  invalid_chunk_ref: 2,
  invalid_question_id: 2,
  invalid_decision_id: 2,
  invalid_status: 2,
  invalid_stage: 2,
  invalid_task_yaml: 2,
  invalid_since: 2,
  invalid_source: 2,
  invalid_cost_group: 2,
  invalid_catalog_command: 2,
  invalid_origin_remote: 2,
  invalid_ui_host: 2,
  invalid_ui_port: 2,

  invalid_dispatch_stage: 2,
  invalid_dispatch_diff_options: 2,
  invalid_dispatch_finish_status: 2,
  invalid_dispatch_finish_missing_session: 2,
  invalid_dispatch_older_than: 2,
  invalid_dispatch_reconcile_target: 2,
  dispatch_not_ready: 2,
  dispatch_repo_mismatch: 2,
  dispatch_workspace_conflict: 2,
  dispatch_worktree_failed: 2,
  dispatch_merge_failed: 2,
  dispatch_workspace_git_failed: 2,
  dispatch_merge_git_failed: 2,
  dispatch_cleanup_git_failed: 2,
  dispatch_run_not_claimable: 2,
  dispatch_run_not_cancelable: 2,
  dispatch_run_not_preparable: 2,
  dispatch_prompt_unavailable: 2,
  dispatch_run_not_launchable: 2,
  dispatch_workspace_uninspectable: 2,
  dispatch_run_not_finishable: 2,
  dispatch_run_not_mergeable: 2,
  dispatch_run_not_rebasable: 2,
  dispatch_run_not_cleanupable: 2,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

/** The exit status of a run or a verification that ended without being complete. */
export const EXIT_INCOMPLETE = 3;

/** The JSON-RPC error code that carries a `ForemanError`; its `data.code` is one of the above. */
export const RPC_FOREMAN_ERROR = -32000;

/** A failure that a user can act on. The message says what to do. */
export class ForemanError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details?: unknown,
  ) {
    super(message);
  }

  static from(error: unknown): ForemanError {
    return error instanceof ForemanError ? error : new ForemanError("internal_error", messageOf(error));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a Node system error with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
