// Old tests that have gained cases for new functions, such as rows of a table. Without the change their file does not
// load, which would also be so if it only imported those functions. So they are tried with the functions hollow.

import type { Filler } from "../../ecosystems/common/language.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import type { Change, Overlay } from "../../git/repo.ts";
import { hollowFiles, hollowTexts } from "../code/bodies.ts";
import type { ChangedFile, ChangedFunction } from "../code/changed-code.ts";
import { labelOf, labelsOf, testsOf } from "../command-result.ts";
import { DepthRuns } from "../depth-runs.ts";
import { type CheckInput, undoing } from "../sides.ts";
import { FILLERS } from "./mutants.ts";

/** Old tests, and the edits to their files. */
export interface EditedTests {
  tests: TestResult[];
  edits: Change[];
}

/** A run with hollow functions, and how a witness ends in it. */
interface Trial {
  filler: Filler;
  status: TestResult["status"];
  oldTests?: Overlay;
}

/**
 * Those that refuse the hollow functions, and accepted them before they were edited. Both fillers are tried here, as
 * the old assertions of such a test could later hide that its new ones are weak.
 */
export async function extendedAmong(
  input: CheckInput,
  code: readonly ChangedFile[],
  { tests, edits }: EditedTests,
): Promise<TestResult[]> {
  const lines = await Promise.all(edits.map((change) => input.runner.repo.changedLines(change)));
  const files = withNamedFunctions(code, lines.join("\n"));
  if (hollowFiles(files, "nothing").length === 0) return [];

  const trials: Trial[] = [
    { filler: "nothing", status: "failed" },
    { filler: "constant", status: "failed" },
    { filler: "nothing", status: "passed", oldTests: undoing(edits) },
  ];
  let remaining = tests;
  for (const { filler, status, oldTests } of trials) {
    const texts = hollowTexts(hollowFiles(files, filler));
    if (texts.length === 0 || remaining.length === 0) continue;
    const purpose = `${oldTests ? "old tests" : "gate"} with new functions that ${FILLERS[filler]}`;
    const { result } = await new DepthRuns(input, remaining, oldTests).gate(purpose, () => texts);
    const ending = labelsOf(result ? testsOf(result).filter((test) => test.status === status) : []);
    remaining = remaining.filter((test) => ending.has(labelOf(test)));
  }
  return remaining;
}

/** Keeps only the new functions that the text names. A new helper is left alone, as old functions may call it. */
function withNamedFunctions(code: readonly ChangedFile[], text: string): ChangedFile[] {
  const words = new Set(text.match(/[\p{ID_Continue}$]+/gu));
  const isNamed = ({ name, isNew, isMoved }: ChangedFunction): boolean =>
    isNew && !isMoved && words.has(name.split(".").at(-1) ?? "");
  return code.map((file) => ({ ...file, functions: file.functions.filter(isNamed) }));
}
