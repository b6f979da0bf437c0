import * as z from "zod";
import { type Findings, matching } from "./reader.ts";

const TestRecord = z.object({
  kind: z.literal("test"),
  file: z.string().nullable(),
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().nullable(),
});

const UnloadableRecord = z.object({ kind: z.literal("unloadable"), file: z.string(), message: z.string() });

/** What a probe writes when its runner has a plugin API that gives finished results. */
export type Outcome = z.infer<typeof TestRecord> | z.infer<typeof UnloadableRecord>;

/** The reader for Vitest, Jest and pytest. */
export function readOutcomes(records: unknown[]): Findings {
  return { tests: matching(TestRecord, records), unloadable: matching(UnloadableRecord, records) };
}
