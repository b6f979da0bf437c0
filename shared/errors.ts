/** Every error code that a client can meet, with its exit status: 1 is a runtime failure, 2 bad usage, input or state. */
export const EXIT_CODES = {
  internal_error: 1,
  daemon_unreachable: 1,
  version_mismatch: 1,
  git_not_found: 1,
  git_failed: 1,
  model_failed: 1,
  pull_request_failed: 1,
  run_not_found: 1,
  ambiguous_run_prefix: 1,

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
  not_git_repository: 2,
  dirty_repository: 2,
  repository_busy: 2,
  branch_exists: 2,
  missing_origin_remote: 2,
  no_model: 2,
  inside_attempt: 2,
  confirmation_required: 2,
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
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a Node system error with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
