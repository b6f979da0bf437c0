import { readFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { plain } from "../../../shared/util/text.ts";
import { type Findings, matching, type Worktree } from "../common/reader.ts";
import type { TestResult } from "../common/report.ts";
import { OUTSIDE_TESTS } from "../common/test-names.ts";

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

const IGNORED = /^ignored(,|$)/;
const MODE = / - (should panic|compile fail|compile)$/;
const DOC_TEST = /^(?<file>.+?) - (?<item>.*?) ?\(line (?<line>\d+)\)/;

/**
 * The reader for `cargo test`. Its records are the lines that the command printed: Cargo's messages as JSON,
 * and the tests' results as text, which is the only format that stable Rust has for them.
 */
export async function readCargo(records: unknown[], worktree: Worktree): Promise<Findings> {
  const lines = matching(z.string(), records).map(plain);
  const messages = lines.filter((line) => line.startsWith("{")).map(parseJson);
  const files = new Set(worktree.files);
  const sections = sectionsOf(lines, matching(Artifact, messages));
  return {
    tests: (await Promise.all(sections.map((section) => testsOf(section, files)))).flat(),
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

async function testsOf({ target, lines }: Section, files: ReadonlySet<string>): Promise<TestResult[]> {
  const { announced, said, saidWhileNested, failed, crashed } = transcriptOf(lines);
  // A result that came while a nested run was printing is ours if this target defines that test.
  for (const [name, rest] of said.size < announced ? saidWhileNested : []) {
    const source = await readFile(place(name, target, files).file, "utf8").catch(() => "");
    const isOurs = failed.has(name) || source.includes(`fn ${name.split("::").at(-1)}(`);
    if (isOurs && !said.has(name)) said.set(name, rest);
  }

  const output = lines.join("\n");
  // Doc tests of one item differ only in their lines, and are numbered in that order.
  const inOrder = [...said].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  const tests = inOrder.map(([name, rest]): TestResult => {
    // With --nocapture a test's own output can stand where its result would, so the closing list decides.
    const passed = crashed ? rest === "ok" : !failed.has(name);
    const status = IGNORED.test(rest) ? "skipped" : passed ? "passed" : "failed";
    return { ...place(name, target, files), status, message: status === "failed" ? failureOf(name, output) : null };
  });
  if (crashed && !tests.some(({ status }) => status === "failed")) {
    tests.push({ file: target, name: OUTSIDE_TESTS, status: "failed", message: lines.slice(-10).join("\n") });
  }
  return tests;
}

/** What one test program printed. The maps hold what followed each test's name. */
interface Transcript {
  announced: number;
  said: Map<string, string>;
  saidWhileNested: Map<string, string>;
  failed: Set<string>;
  crashed: boolean;
}

function transcriptOf(lines: readonly string[]): Transcript {
  const said = new Map<string, string>();
  const saidWhileNested = new Map<string, string>();
  const failed = new Set<string>();
  let announced = 0;
  let depth = 0;
  let isListingFailures = false;
  for (const line of lines) {
    // A test that runs tests prints a whole run of its own within ours.
    const [, count] = /^running (\d+) tests?$/.exec(line) ?? [];
    if (count && ++depth === 1) announced += Number(count);
    if (line.startsWith("test result: ")) depth--;

    const [, title, rest = ""] = /\btest (\S+|\S+ - .+?) \.\.\. (.*)/.exec(line) ?? [];
    const name = title?.replace(MODE, "");
    if (name && depth === 1) said.set(name, rest);
    if (name && depth > 1 && !IGNORED.test(saidWhileNested.get(name) ?? "")) saidWhileNested.set(name, rest);
    if (name && depth === 1 && rest === "FAILED") failed.add(name);

    if (isListingFailures && line.startsWith("    ")) failed.add(line.trim().replace(MODE, ""));
    else isListingFailures = depth === 1 && line === "failures:";
  }
  return { announced, said, saidWhileNested, failed, crashed: depth > 0 };
}

/** What a failed test printed, or with --nocapture its panic. */
function failureOf(name: string, output: string): string | null {
  const captured = output.split(`---- ${name} stdout ----\n`)[1];
  const panic = (captured ?? output).split(`thread '${name}'`)[1]?.replace(/^ \(\d+\)/, "");
  return (panic ?? captured)?.split(/^(?:---- |failures:$|stack backtrace:|FAILED$|test )/m)[0] ?? null;
}

/** Finds a test's file, and takes the line number out of a doc test's name. */
function place(printed: string, target: string, files: ReadonlySet<string>): { file: string; name: string } {
  const doc = DOC_TEST.exec(printed)?.groups;
  const folder = path.dirname(target);
  const candidates = doc
    ? prefixesOf(folder.split("/")).map((ancestor) => path.resolve(ancestor, doc.file ?? ""))
    : prefixesOf(printed.split("::").slice(0, -1)).flatMap((module) => [
        `${folder}/${module}.rs`,
        `${folder}/${module}/mod.rs`,
      ]);
  const name = doc ? `${doc.item} (doc)`.trim() : printed;
  return { name, file: candidates.find((file) => files.has(file)) ?? target };
}

/** The paths that the leading `parts` make, the longest first. */
function prefixesOf(parts: readonly string[]): string[] {
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("/"));
}
