// How far a card's tests go, in the same words in every view.

import type { Depth, Evidence, Place } from "../protocol/run.ts";
import { count, indent, oneLine, plain, some } from "../util/text.ts";

type Shown = Pick<Evidence, "depth" | "examination">;

/** A line each. */
export function describeDepth({ depth, examination }: Shown): string[] {
  const { lines = 0, lines_run, not_run = [], mutants = 0, mutants_noticed, not_tried = [] } = depth ?? {};
  return [
    lines > 0 && `Changed lines run: ${lines_run} of ${lines}${not_run.length > 0 ? `; not ${some(not_run, 8)}` : ""}`,
    mutants > 0 && `Mutants noticed: ${mutants_noticed} of ${mutants}`,
    ...not_tried.map((what) => `Not tried: ${what}`),
    examination && `Examination: ${describeExamination(examination)}`,
  ].flatMap((line) => (line ? oneLine(line) : []));
}

function describeExamination({ outcome, tests, note, path, kept }: NonNullable<Evidence["examination"]>): string {
  const hidden = count(tests.length, "hidden test");
  if (outcome === "failed") return `${hidden} failed, and the arbiter ruled the examiner wrong.`;
  return outcome === "void" ? `void. ${note}` : `${hidden} passed${kept ? `, kept as ${path}` : ""}. ${note}`;
}

/** Each mutant that no test noticed: its place, and its diff below. */
export function describeSurvivors({ depth }: Shown): string[] {
  return depth?.survivors.map(({ file, line, diff }) => plain(`${oneLine(file)}:${line}\n${indent(diff)}`)) ?? [];
}

export function placeOfSurvivor({ file, line, diff }: Depth["survivors"][number]): Place {
  return { file, line, message: `No test notices this change:\n${diff}` };
}
