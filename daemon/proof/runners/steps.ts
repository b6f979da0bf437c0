import { readFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { clip, plain } from "../../../shared/util/text.ts";
import { matching } from "../../ecosystems/common/reader.ts";
import type { ScriptStep } from "../../ecosystems/common/report.ts";
import { listFiles } from "../../ecosystems/list-files.ts";
import { packageScriptsOf } from "../../ecosystems/scripts.ts";
import { diagnosticsIn } from "./diagnostics.ts";

const StepRecord = z.object({
  kind: z.enum(["lint", "types", "tests"]),
  name: z.string(),
  folder: z.string(),
  code: z.number(),
  output: z.string(),
});

const OUTPUT_CHARS_MAX = 16_000;

/** Whether a command calls a package's test script. Any other script is asked for its own sake, and counts as a whole. */
export function hasSteps(command: string): boolean {
  return packageScriptsOf(command).some((word) => /^(t|test(:(ci|all))?)$/.test(word));
}

/** The steps that the probe recorded in `records`, in the order in which they ended. `paths` are the workspace's files. */
export async function readSteps(records: string, root: string, paths: readonly string[]): Promise<ScriptStep[]> {
  const texts = await Promise.all((await listFiles(records)).sort().map((file) => readFile(file, "utf8")));
  return matching(StepRecord, texts.map(parseJson)).map((record) => {
    const folder = path.relative(root, record.folder);
    const output = plain(record.output).replaceAll(`${root}/`, "");
    const step: ScriptStep = { ...record, folder, output: clip(output, OUTPUT_CHARS_MAX) };
    if (step.code !== 0) step.diagnostics = diagnosticsIn(output, paths, folder);
    return step;
  });
}
