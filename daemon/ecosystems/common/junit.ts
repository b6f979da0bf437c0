import path from "node:path";
import { XMLParser } from "fast-xml-parser";
import * as z from "zod";
import { grouped } from "../../../shared/util/lists.ts";
import type { Worktree } from "./reader.ts";
import type { TestResult } from "./report.ts";
import { SUITE_SEPARATOR } from "./test-names.ts";

const Problem = z.object({ "@message": z.string().optional(), "#text": z.string().optional() });

const Case = z.object({
  "@name": z.string().default(""),
  "@classname": z.string().optional(),
  "@file": z.string().optional(),
  "@status": z.string().optional(),
  failure: z.array(Problem).default([]),
  error: z.array(Problem).default([]),
  skipped: z.array(Problem).default([]),
});
type Case = z.infer<typeof Case>;

const Suite = z.object({
  "@name": z.string().optional(),
  "@file": z.string().optional(),
  testcase: z.array(Case).default([]),
  get testsuite() {
    return z.array(Suite).default([]);
  },
});
type Suite = z.infer<typeof Suite>;

const Document = z.object({ testsuites: z.array(Suite).optional(), testsuite: z.array(Suite).optional() });

/** A case, with the names of what holds it. */
export interface PlacedCase {
  found: Case;
  suites: string[];
  file: string | undefined;
}

const NOT_RUN = new Set(["notrun", "disabled", "skipped"]);
/** The JVM prints a parameter that has no text of its own with an address, which differs from run to run. */
const OBJECT_ADDRESS = /(\$\d+)?(\/0x[\da-f]+)?(?<=[\w;])@[\da-f]{5,8}\b/g;

export function parseJunit(xml: string): PlacedCase[] | null {
  if (!xml.includes("<testsuite")) return null;
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    parseTagValue: false,
    alwaysCreateTextNode: true,
    htmlEntities: true,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  try {
    const { testsuites, testsuite } = Document.parse(parser.parse(xml, true));
    // The outermost name often holds a date or the tool's name, so it is no part of a test's.
    const suites = testsuites?.map((outermost) => ({ ...outermost, "@name": undefined })) ?? testsuite;
    return suites?.flatMap((suite) => casesOf(suite, [])) ?? null;
  } catch {
    // A report that was cut off shows that a runner took part, and vouches for no test.
    return [];
  }
}

function casesOf(suite: Suite, outer: string[]): PlacedCase[] {
  const suites = suite["@name"] ? [...outer, suite["@name"]] : outer;
  return [
    ...suite.testcase.map((found) => ({ found, suites, file: found["@file"] ?? suite["@file"] })),
    ...suite.testsuite.flatMap((inner) => casesOf(inner, suites)),
  ];
}

/** `report` is the file that the case was read from. */
export function resultOf({ found, suites, file }: PlacedCase, worktree: Worktree, report = ""): TestResult {
  const [problem] = [...found.failure, ...found.error];
  const isSkipped = found.skipped.length > 0 || NOT_RUN.has(found["@status"] ?? "");
  const name = [...new Set([...suites, found["@classname"], found["@name"]])].filter(Boolean).join(SUITE_SEPARATOR);
  return {
    file: locate(file ?? found["@classname"] ?? suites.at(-1), worktree, report),
    name: name.replace(OBJECT_ADDRESS, ""),
    status: problem ? "failed" : isSkipped ? "skipped" : "passed",
    message: problem?.["@message"] || problem?.["#text"] || null,
  };
}

const CLASS_FILE_ENDINGS = [".java", ".kt", ".scala", ".groovy"];
const filesByName = new WeakMap<Worktree, Map<string, string[]>>();

/** The one file that a path, or a JVM class name, stands for. Of namesakes, it is the one in the report's module. */
function locate(hint: string | undefined, worktree: Worktree, report: string): string | null {
  if (!hint) return null;
  const index = filesByName.get(worktree) ?? grouped(worktree.files, (file) => path.basename(file));
  filesByName.set(worktree, index);
  const classPath = hint.replace(/\$.*/, "").replaceAll(".", "/");
  const matches = [hint, ...CLASS_FILE_ENDINGS.map((ending) => classPath + ending)].flatMap((tail) =>
    (index.get(path.basename(tail)) ?? []).filter((file) => file.endsWith(path.join("/", tail))),
  );
  const exact = matches.find((file) => file === path.resolve(worktree.cwd ?? worktree.root, hint));
  const module = report.replace(/(.*)\/(target|build)\/.*/, "$1/src/");
  const [nearest, ...others] = matches.length > 1 ? matches.filter((file) => file.startsWith(module)) : matches;
  return exact ?? (others.length === 0 ? (nearest ?? null) : null);
}
