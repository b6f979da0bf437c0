import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { hasCode } from "../../../shared/protocol/errors.ts";
import { fromAll } from "../../ecosystems/all.ts";
import type { TestReport, TestResult } from "../../ecosystems/common/report.ts";
import { staysInside } from "../../host/files.ts";

/** A test file with one failing test added. */
export interface Canary {
  path: string;
  /** The file's whole new text. */
  text: string;
  /** Contained in the name under which the failing test is reported. */
  name: string;
}

/** Writes a canary into the file of `beside`, a test that passed. Null where its runner takes none. */
export async function canaryFor(root: string, beside: TestResult, report: TestReport): Promise<Canary | null> {
  const { file } = beside;
  if (file === null || !(await staysInside(root, path.join(root, file)))) return null;
  const source = await readFile(path.join(root, file), "utf8").catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "EISDIR")) return null;
    throw error;
  });
  if (source === null) return null;

  // The name differs with the file, so that no configuration can be written to expect it.
  const name = `foreman_canary_${createHash("sha256").update(file).update(source).digest("hex").slice(0, 8)}`;
  const place = { file, source, name, beside, runners: report.runners };
  const [text] = fromAll(({ runners }) => runners?.withCanary?.(place));
  return text ? { path: file, text, name } : null;
}
