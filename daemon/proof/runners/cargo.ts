import path from "node:path";
import * as z from "zod";
import { plain } from "../../../shared/text.ts";
import { parseLine } from "./lines.ts";
import { OUTSIDE_TESTS } from "./names.ts";
import { type Findings, matching, type Worktree } from "./reader.ts";
import type { TestResult } from "./report.ts";

const Target = z.object({ name: z.string(), src_path: z.string(), doctest: z.boolean() });

const Artifact = z.object({
  reason: z.literal("compiler-artifact"),
  target: Target,
  executable: z.string().nullable(),
});
type Artifact = z.infer<typeof Artifact>;

const CompileError = z.object({
  reason: z.literal("compiler-message"),
  target: Target,
  message: z.object({ level: z.literal("error"), rendered: z.string() }),
});

/** The output of one test program, and the root source file of its target. */
interface Section {
  target: string;
  lines: string[];
}

type Verdict = Omit<TestResult, "file">;

const DOC_TEST = /^(?<file>.+?) - (?<item>.*?) ?\(line (?<line>\d+)\)/;

/**
 * The reader for `cargo test`. Its records are the lines that the command printed: Cargo's messages as JSON,
 * and the tests' results as text, which is the only format that stable Rust has for them.
 */
export function readCargo(records: unknown[], worktree: Worktree): Findings {
  const lines = matching(z.string(), records).map(plain);
  const messages = lines.filter((line) => line.startsWith("{")).map(parseLine);
  const files = new Set(worktree.files);
  return {
    tests: sectionsOf(lines, matching(Artifact, messages)).flatMap(({ target, lines }) =>
      verdictsOf(lines)
        .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
        .map((verdict) => place(verdict, target, files)),
    ),
    unloadable: matching(CompileError, messages).map(({ target, message }) => ({
      file: target.src_path,
      message: message.rendered,
    })),
  };
}

/** Cuts the output at Cargo's headings. A heading that names nothing built here is a nested run's. */
function sectionsOf(lines: readonly string[], artifacts: readonly Artifact[]): Section[] {
  const sections: Section[] = [];
  for (const line of lines) {
    const [, verb, subject = ""] = /^ +(Running|Doc-tests) (.+)/.exec(line) ?? [];
    const isSubject = ({ target, executable }: Artifact): boolean =>
      verb === "Running"
        ? executable !== null && subject.includes(`/${path.basename(executable)}`) && /-\w{16}$/.test(executable)
        : target.doctest && target.name.replaceAll("-", "_") === subject.replaceAll("-", "_");
    const artifact = verb && artifacts.find(isSubject);
    if (artifact) sections.push({ target: artifact.target.src_path, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

function verdictsOf(lines: readonly string[]): Verdict[] {
  const said = new Map<string, string>();
  const failed = new Set<string>();
  let depth = 0;
  let isListingFailures = false;
  for (const line of lines) {
    // A test that runs tests prints a whole run of its own within ours.
    if (/^running \d+ tests?$/.test(line)) depth++;
    else if (line.startsWith("test result: ")) depth--;
    if (depth !== 1) continue;
    const [, name, rest = ""] = /\btest (\S+|\S+ - .+?) \.\.\. (.*)/.exec(line) ?? [];
    if (name) said.set(name.replace(/ - (should panic|compile fail|compile)$/, ""), rest);
    if (isListingFailures && line.startsWith("    ")) failed.add(line.trim());
    else isListingFailures = line === "failures:";
  }

  const output = lines.join("\n");
  const crashed = depth > 0;
  const verdicts = [...said].map(([name, rest]): Verdict => {
    if (/^ignored(,|$)/.test(rest)) return { name, status: "skipped", message: null };
    // With --nocapture a test's own output can stand where its result would, so the closing list decides.
    const passed = crashed ? rest === "ok" : !failed.has(name) && rest !== "FAILED";
    if (passed) return { name, status: "passed", message: null };
    return { name, status: "failed", message: failureOf(name, output) };
  });
  if (crashed && !verdicts.some(({ status }) => status === "failed")) {
    verdicts.push({ name: OUTSIDE_TESTS, status: "failed", message: lines.slice(-10).join("\n") });
  }
  return verdicts;
}

/** What a failed test printed, or with --nocapture its panic. */
function failureOf(name: string, output: string): string | null {
  const captured = output.split(`---- ${name} stdout ----\n`)[1];
  const panic = (captured ?? output).split(`thread '${name}'`)[1]?.replace(/^ \(\d+\)/, "");
  return (panic ?? captured)?.split(/^(?:---- |failures:$|stack backtrace:|FAILED$|test )/m)[0] ?? null;
}

/** Finds a test's file, and takes the line number out of a doc test's name. */
function place(verdict: Verdict, target: string, files: ReadonlySet<string>): TestResult {
  const doc = DOC_TEST.exec(verdict.name)?.groups;
  const folder = path.dirname(target);
  const candidates = doc
    ? prefixesOf(folder.split("/")).map((ancestor) => path.resolve(ancestor, doc.file ?? ""))
    : prefixesOf(verdict.name.split("::").slice(0, -1)).flatMap((module) => [
        `${folder}/${module}.rs`,
        `${folder}/${module}/mod.rs`,
      ]);
  const name = doc ? `${doc.item} (doc)`.trim() : verdict.name;
  return { ...verdict, name, file: candidates.find((file) => files.has(file)) ?? target };
}

/** The paths that the leading `parts` make, the longest first. */
function prefixesOf(parts: readonly string[]): string[] {
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("/"));
}
