import * as z from "zod";
import { LeftOutStep } from "./bar.ts";

const TriedCommand = z.object({
  command: z.string(),
  source: z.enum(["given", "found"]),
  durations_ms: z.array(z.number()).describe("One for each time that it was run."),
  failure: z.string().nullable().describe("Why no run could start with it."),
});

const TriedCheck = z.object({
  command: z.string(),
  from: z.string(),
  paths: z.array(z.string()).optional(),
  duration_ms: z.number().nullable().describe("Null for one that was not tried."),
  fails: z.boolean(),
  unheld: z.string().nullable().describe("Why its failure could hide a new one."),
});

const TriedApp = z.object({
  command: z.string(),
  from: z.string(),
  duration_ms: z.number(),
  failure: z.string().nullable().describe("Why it does not start."),
  faults: z.array(z.string()).describe("What is wrong with its first page already, and what was not tried."),
});

/** What came of trying a project's set-up, sweep and checks at its `HEAD`, with `needed_files` in place. */
export const Trial = z.object({
  repo_path: z.string(),
  commit: z.string(),
  setup: TriedCommand.nullable(),
  sweep: TriedCommand.nullable(),
  passed_tests: z.number().nullable().describe("Null where only an exit code counts."),
  failing_tests: z.array(z.string()),
  flaky_tests: z.array(z.string()),
  checks: z.array(TriedCheck),
  app: TriedApp.nullable().describe("Null for a project that has none."),
  left_out_steps: z.array(LeftOutStep).describe("What the project's CI does and Foreman does not."),
  notes: z.array(z.string()).describe("The versions that the project asks for, and that are not installed."),
  needed_files: z.array(z.string()).describe("Ignored files of the checkout without which more fails."),
  config: z.object({ path: z.string(), exists: z.boolean(), yaml: z.string() }),
});
export type Trial = z.infer<typeof Trial>;
