import * as z from "zod";

/** Checks that run in order in one workspace, as the steps of a CI job do. */
export const CheckJob = z.object({
  commands: z.array(z.string()),
  from: z.string().describe("The file that they were found in, or what else they are for."),
  tools: z.array(z.string()).optional().describe("Install what only these commands need."),
  env: z.record(z.string(), z.string()).optional(),
  paths: z.array(z.string()).optional().describe("They run only for a change to a file that these globs match."),
  database: z.enum(["file", "postgres"]).optional().describe("They get an empty one, and no grant."),
  after: z
    .object({ base: z.string(), lines: z.array(z.string()) })
    .optional()
    .describe("They hold only once a commit since `base` has message lines that match these patterns."),
});
export type CheckJob = z.infer<typeof CheckJob>;

/** A step of the project's CI, or a script, that Foreman does not run. */
export const LeftOutStep = z.object({ command: z.string(), reason: z.string() });
export type LeftOutStep = z.infer<typeof LeftOutStep>;

/** What a project asks of a change beside its tests. */
export const Bar = z.object({ jobs: z.array(CheckJob), left_out: z.array(LeftOutStep) });
export type Bar = z.infer<typeof Bar>;
