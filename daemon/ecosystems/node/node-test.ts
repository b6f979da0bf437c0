import * as z from "zod";
import { type Findings, matching } from "../common/reader.ts";
import type { TestResult } from "../common/report.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../common/test-names.ts";

const TestEvent = z.object({
  kind: z.enum(["test:enqueue", "test:start", "test:pass", "test:fail"]),
  file: z.string(),
  name: z.string(),
  nesting: z.number(),
  isSuite: z.boolean(),
  isSkipped: z.boolean(),
  /** Node's stand-in for a whole file, which is no test. */
  isFile: z.boolean(),
  message: z.string().nullable(),
});
type TestEvent = z.infer<typeof TestEvent>;

const Entry = z.object({ kind: z.literal("entry"), file: z.string() });
const Crash = z.object({ kind: z.literal("crash"), message: z.string() });
const Exit = z.object({ kind: z.literal("exit"), code: z.number(), wasCalled: z.boolean() });

/** What the probe writes for one process that runs tests. */
export type NodeTestRecord = TestEvent | z.infer<typeof Entry | typeof Crash | typeof Exit>;

/** The reader for node:test. */
export function readNodeTest(records: unknown[]): Findings {
  const allEvents = matching(TestEvent, records);
  const events = allEvents.filter((event) => !event.isFile);
  const [exit] = matching(Exit, records);
  const [crash] = matching(Crash, records);
  const [entry] = matching(Entry, records);
  const ending = crash?.message ?? (exit ? `The process exited with code ${exit.code}.` : "The process was killed.");
  const endedWell = exit?.code === 0;

  const tests = finishedTests(events);
  for (const { file, name } of unfinished(events)) {
    const cutShort = endedWell && exit.wasCalled ? ({ cutShort: true } as const) : {};
    tests.push({ file, name, status: endedWell ? "skipped" : "failed", message: ending, ...cutShort });
  }

  const faults = allEvents
    .filter((event) => event.isFile && event.kind === "test:fail")
    .map(({ file, message }) => ({ file, message: message ?? ending }));
  if (entry && !endedWell && faults.length === 0 && !tests.some((test) => test.status === "failed")) {
    faults.push({ file: entry.file, message: ending });
  }
  const loaded = new Set(tests.map((test) => test.file));
  for (const fault of faults.filter(({ file }) => loaded.has(file))) {
    tests.push({ ...fault, name: OUTSIDE_TESTS, status: "failed" });
  }
  return { tests, unloadable: faults.filter(({ file }) => !loaded.has(file)) };
}

/** Whether the output holds node:test's summary of an empty run, in which newer Nodes load no probe. */
export function showsEmptyNodeRun(output: string): boolean {
  return /^[#ℹ] tests 0\n[#ℹ] suites 0$/m.test(output);
}

/** Node reports depth first, whatever the order of execution: a start, the children, then the result. */
function finishedTests(events: readonly TestEvent[]): TestResult[] {
  const tests: TestResult[] = [];
  const open: { name: string; firstChild: number }[] = [];
  for (const { kind, file, name, nesting, isSuite, isSkipped, message } of events) {
    if (kind === "test:enqueue") continue;
    if (kind === "test:start") {
      open[nesting] = { name, firstChild: tests.length };
      continue;
    }
    const children = tests.slice(open[nesting]?.firstChild ?? tests.length);
    const status = isSkipped ? "skipped" : kind === "test:pass" ? "passed" : "failed";
    if (isSkipped) for (const child of children) child.status = "skipped";
    const isLeaf = !isSuite && children.length === 0;
    const failedByItself = status === "failed" && !children.some((child) => child.status === "failed");
    if (isLeaf || failedByItself) {
      const suites = open.slice(0, nesting).map((suite) => suite.name);
      tests.push({ file, name: [...suites, name].join(SUITE_SEPARATOR), status, message });
    }
    open.length = nesting;
  }
  return tests;
}

/** The top-level tests and suites that were defined, but had no result when the process ended. */
function unfinished(events: readonly TestEvent[]): TestEvent[] {
  const waiting: TestEvent[] = [];
  for (const event of events.filter(({ nesting }) => nesting === 0)) {
    if (event.kind === "test:enqueue") waiting.push(event);
    else if (event.kind !== "test:start") {
      const index = waiting.findIndex(({ name }) => name === event.name);
      if (index >= 0) waiting.splice(index, 1);
    }
  }
  return waiting;
}
