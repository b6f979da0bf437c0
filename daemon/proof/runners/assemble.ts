import path from "node:path";
import { clip, plain } from "../../../shared/util/text.ts";
import type { Findings } from "../../ecosystems/common/reader.ts";
import type { TestReport, TestResult, TestStatus, Unloadable } from "../../ecosystems/common/report.ts";

const MESSAGE_LINES_MAX = 14;
const MESSAGE_CHARS_MAX = 1_000;
const STACK_LINE = /^\s*(at \S.*(:\d+\)?|\)|\]) ?\{?|\.\.\. \d+ more|Require stack:|note: run with `RUST_BACKTRACE.*)$/;

/** When a command runs a test twice, the result that says most against "done" stands. */
const WEIGHT: Record<TestStatus, number> = { skipped: 0, passed: 1, failed: 2 };

/** Merges the findings of a command's processes into results that are the same in every worktree. */
export function assemble(root: string, all: readonly Findings[]): Omit<TestReport, "runners"> {
  const tests = new Map<string, TestResult>();
  const unloadable = new Map<string, Unloadable>();
  for (const findings of all) {
    const namesakes = new Map<string, number>();
    for (const found of findings.tests) {
      const file = found.file === null ? null : relative(root, found.file);
      const title = withoutRoot(root, found.name);
      const ordinal = (namesakes.get(`${file}\0${title}`) ?? 0) + 1;
      namesakes.set(`${file}\0${title}`, ordinal);

      const { status } = found;
      const name = ordinal === 1 ? title : `${title} #${ordinal}`;
      const message = status === "failed" && found.message ? brief(root, found.message) : null;
      const earlier = tests.get(`${file}\0${name}`);
      if (!earlier || WEIGHT[status] > WEIGHT[earlier.status]) {
        tests.set(`${file}\0${name}`, { file, name, status, message, ...(found.cutShort && { cutShort: true }) });
      }
    }
    for (const found of findings.unloadable) {
      const file = relative(root, found.file);
      if (!unloadable.has(file)) unloadable.set(file, { file, message: brief(root, found.message) });
    }
  }
  return { tests: [...tests.values()].sort(byFile), unloadable: [...unloadable.values()].sort(byFile) };
}

function byFile(a: { file: string | null }, b: { file: string | null }): number {
  return (a.file ?? "").localeCompare(b.file ?? "", "en");
}

function relative(root: string, file: string): string {
  return path.relative(root, path.resolve(root, file)) || ".";
}

function withoutRoot(root: string, text: string): string {
  return [`file://${encodeURI(root)}`, root].reduce(
    (rest, prefix) => rest.replaceAll(`${prefix}/`, "").replaceAll(prefix, "."),
    text,
  );
}

function brief(root: string, message: string): string {
  const lines = withoutRoot(root, plain(message))
    .split("\n")
    .filter((line) => line.trim() !== "" && !STACK_LINE.test(line));
  return clip(lines.slice(0, MESSAGE_LINES_MAX).join("\n").trim(), MESSAGE_CHARS_MAX);
}
