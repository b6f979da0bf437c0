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

/** Jest gives results a file at a time, so an exit halfway shows only as a file that was opened and never closed. */
const FileRecord = z.object({ kind: z.enum(["opened", "closed"]), file: z.string() });

const Started = TestRecord.pick({ file: true, name: true }).extend({ kind: z.literal("started") });

/** What a probe writes when its runner has a plugin API that gives finished results. */
export type Outcome = z.infer<typeof TestRecord | typeof Started | typeof UnloadableRecord | typeof FileRecord>;

/** The reader of `Outcome`s. A test that started and has no result failed, whatever the exit code. */
export function readOutcomes(records: unknown[]): Findings {
  const finished = matching(TestRecord, records);
  const known = new Set(finished.map(({ file, name }) => `${file}\0${name}`));
  const unfinished = matching(Started, records)
    .filter(({ file, name }) => !known.has(`${file}\0${name}`))
    .map(({ file, name }) => ({ file, name, status: "failed" as const, message: "The run ended during this test." }));
  const lastKinds = new Map(matching(FileRecord, records).map(({ file, kind }) => [file, kind]));
  const leftOpen = [...lastKinds].flatMap(([file, kind]) =>
    kind === "opened" ? { file, message: "The run ended while this file was running." } : [],
  );
  return { tests: [...finished, ...unfinished], unloadable: [...matching(UnloadableRecord, records), ...leftOpen] };
}
