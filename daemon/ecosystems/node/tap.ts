import * as z from "zod";
import { type Findings, matching } from "../common/reader.ts";
import type { TestResult, TestStatus } from "../common/report.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../common/test-names.ts";

const TapRecord = z.object({ kind: z.enum(["entry", "output", "crash", "exit"]), text: z.string() });
export type TapRecord = z.infer<typeof TapRecord>;

/** An `ok` or `not ok` line: an assertion, or the end of a subtest. */
interface Point {
  name: string;
  status: TestStatus;
  isSubtest: boolean;
  children: Point[];
  diagnostics: string[];
}

const POINT =
  /^(?<indent> *)(?<not>not )?ok \d+(?: - )?(?<name>.*?)(?: # (?<directive>SKIP|TODO|time=).*?)?(?<opens> \{)?$/;
const INDENT = 4;

/** The reader for node-tap. Its records are what one test file printed. */
export function readTap(records: unknown[]): Findings {
  const all = matching(TapRecord, records);
  const textOf = (wanted: TapRecord["kind"]): string =>
    all.flatMap(({ kind, text }) => (kind === wanted ? text : [])).join("");
  const file = textOf("entry");
  const output = textOf("output");
  const crash = textOf("crash");
  const tests = pointsOf(output).flatMap((point) => testsOf(point, [], file));
  const hasEnded = textOf("exit") === "0" && (tests.length === 0 || /^1\.\.\d+/m.test(output));
  if (hasEnded || tests.some(({ status }) => status === "failed")) return { tests, unloadable: [] };
  const message = crash || "The file ended early, or with an error.";
  if (tests.length === 0) return { tests, unloadable: [{ file, message }] };
  return { tests: [...tests, { file, name: OUTSIDE_TESTS, status: "failed", message }], unloadable: [] };
}

/** A subtest's points are indented, and come before its own, or after it between braces. */
function pointsOf(output: string): Point[] {
  const levels: Point[][] = [];
  let last: Point | undefined;
  let diagnosticsEnd: string | null = null;
  for (const line of output.split("\n")) {
    if (diagnosticsEnd !== null) {
      if (line === diagnosticsEnd) diagnosticsEnd = null;
      else last?.diagnostics.push(line.slice(diagnosticsEnd.indexOf(".")));
      continue;
    }
    if (last && /^ +---$/.test(line)) diagnosticsEnd = line.replace("---", "...");
    const found = POINT.exec(line)?.groups;
    if (!found) continue;
    const depth = Math.floor((found.indent ?? "").length / INDENT);
    const [inner = []] = levels.splice(depth + 1);
    const previous = levels[depth]?.at(-1);
    const children = inner === previous?.children ? [] : inner;
    const isSkipped = found.directive === "SKIP" || found.directive === "TODO";
    last = {
      name: (found.name ?? "").replace(/\\([\\#])/g, "$1").trim(),
      status: isSkipped ? "skipped" : found.not ? "failed" : "passed",
      isSubtest: children.length > 0 || Boolean(found.directive || found.opens),
      children,
      diagnostics: [],
    };
    levels[depth] ??= [];
    levels[depth].push(last);
    if (found.opens) levels[depth + 1] = last.children;
  }
  return levels[0] ?? [];
}

/** A subtest is a test, and its assertions are not. One that only holds subtests is a suite. */
function testsOf(point: Point, suites: string[], file: string): TestResult[] {
  const names = [...suites, point.name];
  const inner = point.children.filter((child) => child.isSubtest).flatMap((child) => testsOf(child, names, file));
  const assertions = point.children.filter((child) => !child.isSubtest);
  const failure = assertions.find(({ status }) => status === "failed");
  const failsForInner = !failure && inner.some(({ status }) => status === "failed");
  const status = point.status === "failed" && failsForInner ? "passed" : point.status;
  if (inner.length > 0 && assertions.length === 0 && status !== "failed") return inner;
  const { name, diagnostics } = failure ?? point;
  // Tap puts the place and the source before what was found.
  const findings = diagnostics.join("\n").replace(/^(at|stack|source):.*(\n( .*)?$)*/gm, "");
  return [...inner, { file, name: names.join(SUITE_SEPARATOR), status, message: `${name}\n${findings}` }];
}
