// What many methods' parameters have in common.

import * as z from "zod";
import type { ErrorCode } from "../errors.ts";
import { Run } from "../run.ts";

export const Path = z.string().startsWith("/", "must be an absolute path");
export const Words = z.string().trim().min(1, "must not be blank");
export const Into = Words.optional().describe(
  "The branch that the user has agreed to. If another is checked out, nothing is merged.",
);

export const Nothing = z.object({});

/** The daemon starts with a bare environment, so a client sends its own with any work that it asks for. */
export const Caller = z.object({ cwd: Path, env: z.record(z.string(), z.string()) });
export type Caller = z.infer<typeof Caller>;

/** For an order that needs nothing of its caller. */
export const WhoAsks = z.object({
  caller: Caller.optional().describe("Tells an agent, who is refused, from a person."),
});

/** A file's text, with where it came from. */
export const Document = z.object({ text: z.string(), path: Path.optional() });
export type Document = z.infer<typeof Document>;

export const RunRef = z.object({ run: Words.describe("An id, a unique prefix, or `last`.") });
export const RunQuery = RunRef.extend({ caller: Caller.optional().describe("Finds a repository that has moved.") });
export const RunOrder = RunRef.extend({ caller: Caller });
export const CardOrder = RunOrder.extend({ card: Words });
export const OneRun = z.object({ run: Run });

/** The caller's folder decides which repository is meant. */
export const InRepo = z.object({ caller: Caller });
export const OfChunk = InRepo.extend({ ref: z.string().describe("TASK/CHUNK") });

export const Age = z.string().regex(/^[1-9]\d{0,5}[mhdw]$/, "must be a duration, such as 30m, 12h, 7d or 2w");

export const Subscription = z.object({
  subscription: z.string().default("default").describe("A name of the client's choice, repeated in each notification."),
});

export const LogOffset = z.number().int().min(0).default(0);
export const LogPage = z.object({ text: z.string(), offset: z.number() });
export type LogPage = z.infer<typeof LogPage>;

/** The error code for a bad parameter, by its name. A method's `codes` beat these. Any other is `invalid_input`. */
export const PARAM_CODES: Partial<Record<string, ErrorCode>> = {
  task: "invalid_task_id",
  chunk: "invalid_chunk_id",
  question: "invalid_question_id",
  status: "invalid_status",
  stage: "invalid_stage",
  tool: "invalid_tool",
  source: "invalid_source",
  since: "invalid_since",
  by: "invalid_cost_group",
  older_than: "invalid_dispatch_older_than",
};
