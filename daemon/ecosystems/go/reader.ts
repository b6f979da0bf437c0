import { readFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { type Findings, matching, type Worktree } from "../common/reader.ts";
import type { TestResult, TestStatus } from "../common/report.ts";
import { OUTSIDE_TESTS } from "../common/test-names.ts";

/** An event of `go test -json`. Since Go 1.24 the compiler's output comes this way too, under `ImportPath`. */
const GoEvent = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().default(""),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
});
type GoEvent = z.infer<typeof GoEvent>;

const STATUSES: Record<string, TestStatus> = { pass: "passed", fail: "failed", skip: "skipped" };
const FRAMING = /^\s*(=== [A-Z]+ |--- [A-Z]+: |(FAIL|PASS)(\s|$))/;

/** The reader for `go test`. Its records are the lines that the command printed. */
export async function readGo(records: unknown[], worktree: Worktree): Promise<Findings> {
  const lines = matching(z.string(), records);
  const events = matching(GoEvent, lines.map(parseJson));
  const plainLines = lines.filter((line) => !line.startsWith("{"));
  // Before Go 1.24, a package that does not build is reported in plain text only.
  for (const line of plainLines) {
    const [, name] = /^FAIL\s+(\S+) \[\w+ failed\]/.exec(line) ?? [];
    if (name) events.push({ Action: "fail", Package: name, Output: "" });
  }

  const modules = await modulesOf(worktree);
  const findings: Findings = { tests: [], unloadable: [] };
  for (const name of new Set(events.flatMap((event) => event.Package ?? []))) {
    const own = events.filter((event) => event.Package === name);
    const folder = folderOf(name, modules) ?? worktree.root;
    const files = await filesByTest(folder, worktree);
    const tests = testsOf(own).map((test) => ({ ...test, file: files.get(test.name.replace(/\/.*/, "")) ?? folder }));
    findings.tests.push(...tests);

    const failure = own.find((event) => !event.Test && event.Action === "fail");
    if (!failure || tests.some((test) => test.status === "failed")) continue;
    const build = events.filter((event) => event.ImportPath && event.ImportPath === failure.FailedBuild);
    const message = outputOf([...build, ...own.filter((event) => !event.Test)]) || plainLines.join("\n");
    if (tests.length === 0) findings.unloadable.push({ file: folder, message });
    else findings.tests.push({ file: folder, name: OUTSIDE_TESTS, status: "failed", message });
  }
  return findings;
}

/** One package's tests. A parent of subtests is listed only when it failed and none of them did. */
function testsOf(events: readonly GoEvent[]): Omit<TestResult, "file">[] {
  const ofTests = events.filter(({ Test }) => Test && !Test.startsWith("Benchmark"));
  const byName = grouped(ofTests, ({ Test }) => Test ?? "");
  const tests = [...byName].map(([name, own]) => {
    // With -count there are several results. There is none after a time-out or an exit.
    const results = own.flatMap((event) => STATUSES[event.Action] ?? []);
    const status = results.includes("failed") ? "failed" : (results[0] ?? "failed");
    return { name, status, message: outputOf(own) };
  });
  const parents = new Set(tests.flatMap(({ name }) => ancestorsOf(name)));
  const excused = new Set(tests.flatMap(({ name, status }) => (status === "failed" ? ancestorsOf(name) : [])));
  return tests.filter(({ name, status }) => !parents.has(name) || (status === "failed" && !excused.has(name)));
}

function ancestorsOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map((slash) => name.slice(0, slash.index));
}

function outputOf(events: readonly GoEvent[]): string {
  const output = events.flatMap(({ Output }) => (FRAMING.test(Output) ? [] : Output)).join("");
  return output.replace(/^goroutine \d+ .*/ms, "");
}

interface GoModule {
  name: string;
  folder: string;
}

/** The worktree's modules, the most specific first. */
async function modulesOf({ files }: Worktree): Promise<GoModule[]> {
  const modules: GoModule[] = [];
  for (const file of files.filter((name) => name.endsWith("/go.mod"))) {
    const [, name] = /^module\s+"?([^\s"]+)/m.exec(await readFile(file, "utf8")) ?? [];
    if (name) modules.push({ name, folder: path.dirname(file) });
  }
  return modules.sort((a, b) => b.name.length - a.name.length || a.folder.length - b.folder.length);
}

function folderOf(packageName: string, modules: readonly GoModule[]): string | undefined {
  // A folder that holds no package yet is reported as it was typed.
  if (packageName.startsWith(".")) return packageName;
  const owner = modules.find(({ name }) => `${packageName}/`.startsWith(`${name}/`));
  return owner && path.join(owner.folder, packageName.slice(owner.name.length));
}

async function filesByTest(folder: string, { files }: Worktree): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const file of files.filter((name) => name.endsWith("_test.go") && path.dirname(name) === folder)) {
    for (const [name] of (await readFile(file, "utf8")).matchAll(/(?<=^func )[\p{L}\p{N}_]+/gmu)) found.set(name, file);
  }
  return found;
}
