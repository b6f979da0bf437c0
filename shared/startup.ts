import type { ErrorCode } from "./errors.ts";

/** What a starting daemon tells the command that started it. `taken`: another daemon has the home. */
export type StartupMessage = { state: "ready" | "taken" } | { state: "failed"; code: ErrorCode; message: string };
