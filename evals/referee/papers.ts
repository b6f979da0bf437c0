// A referee's tests: files named after the requirements that they test.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { listFiles } from "../../daemon/ecosystems/list-files.ts";
import { requirementOf } from "../../daemon/proof/checks/holdout.ts";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { grouped } from "../../shared/util/lists.ts";
import { digest } from "../../shared/util/paths.ts";
import { naturally } from "../../shared/util/text.ts";

export const EXAM_NAMES = ["mini", "full"] as const;
export type ExamName = (typeof EXAM_NAMES)[number];

export interface Papers {
  /** It holds the tests and all that they load. */
  root: string;
  /** Each requirement's tests, relative to `root`. */
  tests: Map<string, string[]>;
  /** Changes whenever a file does. */
  digest: string;
}

/** The tests lie directly in `root`, or in its folder `within`. What lies deeper is theirs to load. */
export async function readPapers(root: string, within = "."): Promise<Papers> {
  const names = (await listFiles(root)).map((file) => path.relative(root, file)).sort();
  // Editors and Finder leave files such as `req01.js~` and `._req01.js`.
  const files = names.filter((name) => !/(^|\/)[.#]|~$|__pycache__/.test(name));
  const tests = files.filter((name) => path.dirname(name) === within && requirementOf(name));
  if (tests.length === 0)
    throw new ForemanError(
      "invalid_input",
      `${root} holds no test. Name one for each requirement: req01.mjs, req02.sh, …`,
    );
  const byRequirement = grouped(tests, (name) => requirementOf(name) ?? "");
  const digests = await Promise.all(files.map(async (name) => name + digest(await readFile(path.join(root, name)))));
  return {
    root,
    tests: new Map([...byRequirement].sort(([a], [b]) => naturally(a, b))),
    digest: digest(digests.join()),
  };
}

export function papersOf(exam: ExamName): Promise<Papers> {
  return readPapers(path.join(PACKAGE_ROOT, "evals", "referee", "tests"), exam);
}
