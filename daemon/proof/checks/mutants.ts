// Would the tests notice a wrong program? The coarsest mutant has hollow functions, and each of the others has one small
// thing changed in a line that the witnesses run.

import type { Depth, Reason } from "../../../shared/protocol/run.ts";
import { indent, some } from "../../../shared/util/text.ts";
import { placeOfSurvivor } from "../../../shared/view/depth.ts";
import { type Filler, MADE_WRONG } from "../../ecosystems/common/language.ts";
import { edited } from "../../ecosystems/common/syntax.ts";
import { OUTSIDE_TESTS } from "../../ecosystems/common/test-names.ts";
import { hollowFiles, hollowTexts } from "../code/bodies.ts";
import type { ChangedFile } from "../code/changed-code.ts";
import { diffOf, type Mutation, mutationsOf } from "../code/mutations.ts";
import type { ProbeSite } from "../code/probe-sites.ts";
import { type CommandResult, failedTests, hasFailed, labelOf, labelsOf, passedTests } from "../command-result.ts";
import type { DepthRuns } from "../depth-runs.ts";

export const FILLERS: Record<Filler, string> = { nothing: "do nothing", constant: "return a constant" };
/** Each costs a run of the gate, and a change to more is hardly the repair of one error. */
const REPAIRED_FUNCTIONS_MAX = 3;
/** Once the tests are known to be good enough, more mutants are only evidence, and get this long in all. */
const EVIDENCE_MS = 3000;
const ASSERTION = /\bassert|AssertionError|\bexpect|DID NOT RAISE/i;
/** From an assertion that only refuses one value or an error, and so says nothing of what is right. */
const ACCEPTS_ANY_OTHER =
  /unequal|not to (be|equal|strictly|deeply)\b(?! called)|to not (be|equal|throw)|\.not\.to(Be|Equal|StrictEqual|Throw)\b|^assert .* != |unwanted (exception|rejection)|not to throw|^AssertionError: .* == /im;

/**
 * Finds tests that run the new code but accept whatever it does. A broken import or a time-out rejects nothing.
 * `error_gone` is for a repair, whose test rightly asks no more than that an error is gone. `effect_gone` is for one whose
 * test asserts that something no longer happens, which holds for a hollow function by nature.
 */
export async function checkHollow(
  runs: DepthRuns,
  files: readonly ChangedFile[],
  filler: Filler,
  without: CommandResult,
): Promise<Reason | "error_gone" | "effect_gone" | null> {
  const hollow = hollowFiles(files, filler);
  if (hollow.length === 0) return null;
  const runWith = async (purpose: string, chosen: typeof hollow): Promise<CommandResult | null> =>
    (await runs.gate(purpose, () => hollowTexts(chosen), { isWhole: true })).result;
  const result = await runWith(`gate with functions that ${FILLERS[filler]}`, hollow);
  if (!runs.passes(result)) return null;

  if (filler === "nothing" && refusesOldEffect(runs, files, without)) {
    // A helper that the repair adds must still be needed.
    const withNewFunctions = files.map((file) => ({
      ...file,
      functions: file.functions.filter(({ isNew, isInner }) => isNew && !isInner),
    }));
    const added = hollowFiles(withNewFunctions, filler);
    const purpose = `gate with new functions that ${FILLERS[filler]}`;
    if (added.length === 0 || !runs.passes(await runWith(purpose, added))) return "effect_gone";
  }

  // The witnesses ran on the old source and failed, and tests that passed there refuse each hollow function. Each by
  // itself, or else an edit to a tested function would vouch for a stub beside it.
  const passedBefore = labelsOf(passedTests(without));
  const isRefused = (one: CommandResult | null): boolean =>
    one !== null && failedTests(one).some((test) => passedBefore.has(labelOf(test)));
  const singles = hollow.flatMap(({ file, edits }) => edits.map((edit) => ({ file, edits: [edit] })));
  // Tests that refused "nothing" do look at the result, and too loosely.
  let isRepair =
    filler === "nothing" &&
    mendsOldCode(runs, files, without) &&
    isRefused(result) &&
    singles.length <= REPAIRED_FUNCTIONS_MAX;
  for (const single of singles.length > 1 ? singles : [])
    isRepair &&= isRefused(await runWith("gate with one function that does nothing", [single]));
  if (isRepair) return "error_gone";
  return {
    code: "asserts_nothing",
    message:
      `The new tests still pass when the changed functions in ${some(hollow.map(({ file }) => file.path))} ${FILLERS[filler]}: ${namesOf(runs)}.\n` +
      "Assert the exact results or effects that the card asks for.",
  };
}

/** Whether a witness ran an old function that has changed, and an assertion of what it should do refused it. */
function refusesOldEffect({ witnesses }: DepthRuns, files: readonly ChangedFile[], without: CommandResult): boolean {
  const own = labelsOf(witnesses);
  const isRefusal = (message: string): boolean =>
    ASSERTION.test(message.slice(0, 300)) && !ACCEPTS_ANY_OTHER.test(message);
  return (
    files.some(({ functions }) => functions.some(({ isNew }) => !isNew)) &&
    failedTests(without).some((test) => own.has(labelOf(test)) && isRefusal(test.message ?? ""))
  );
}

/** Whether the change adds no function, and a witness ran on the old code and failed. After a panic, no other gets to run. */
export function mendsOldCode({ witnesses }: DepthRuns, files: readonly ChangedFile[], without: CommandResult): boolean {
  const failed = labelsOf(failedTests(without));
  return witnesses.some((test) => failed.has(labelOf(test))) && !files.some(({ addsFunction }) => addsFunction);
}

/** A crash shows less than a failed assertion: a test that asserts nothing crashes too. */
type Fate = "failed_witness" | "failed_other" | "crashed" | "survived";

export interface Mutants {
  tried: { mutation: Mutation; fate: Fate }[];
  /** Lines that had a mutant to try, and why they were left. */
  untried: number;
  limit: "runs" | "time" | null;
}

/** One run is kept back, for a last hollow mutant. */
export async function tryMutants(runs: DepthRuns, steps: readonly ProbeSite[]): Promise<Mutants> {
  const lines = mutationsOf(steps);
  const tried: Mutants["tried"] = [];
  const startedMs = runs.spentMs;
  const isSettled = (): boolean => tried.some(({ fate }) => fate === "failed_witness");
  for (let line = lines.shift(); line; line = lines.shift()) {
    const limit = runs.limit(isSettled() ? 0 : 1);
    if (limit || (isSettled() && runs.spentMs - startedMs > EVIDENCE_MS))
      return { tried, untried: lines.length + 1, limit };
    const [mutation, ...others] = line;
    const fate = mutation && (await fateOf(runs, mutation));
    if (mutation && fate) tried.push({ mutation, fate });
    else if (others.length > 0) lines.push(others);
  }
  return { tried, untried: 0, limit: null };
}

/** Null for a mutant that shows nothing: it does not build, or the value that it was to make wrong held nothing to change. */
async function fateOf(runs: DepthRuns, mutation: Mutation): Promise<Fate | null> {
  const { file } = mutation.site;
  const { language, text, root } = file;
  const callsHelper = language.wrongCall !== undefined && mutation.text.startsWith(language.wrongCall);
  const { result, marks } = await runs.gate(`gate with a mutant of ${file.path}:${mutation.line + 1}`, (folder) => [
    [
      file,
      edited(text, [mutation, ...(callsHelper ? language.helpers(root, text, { folder, file: 0, count: 0 }) : [])]),
    ],
  ]);
  if (!result || (callsHelper && !marks.has(MADE_WRONG))) return null;
  if (result.timedOut) return "crashed";
  const isCrash = (message: string): boolean => language.crash.test(message) && !ASSERTION.test(message.slice(0, 300));
  if (!runs.input.gate.report)
    return !hasFailed(result) ? "survived" : isCrash(result.output) ? "crashed" : "failed_witness";

  const failed = failedTests(result).filter(({ name }) => name !== OUTSIDE_TESTS);
  if (failed.length === 0) return runs.passes(result) ? "survived" : null;
  const asserted = labelsOf(failed.filter(({ message }) => !isCrash(message ?? "")));
  if (runs.witnesses.some((test) => asserted.has(labelOf(test)))) return "failed_witness";
  return asserted.size > 0 ? "failed_other" : "crashed";
}

/**
 * The tests are weak if wrong programs pass them, and no assertion notices any. One survivor may be no different from
 * the right program, so it decides nothing while there are lines left to try, or where the tests refuse the old code.
 */
export function weaknessOf(runs: DepthRuns, { tried, untried }: Mutants, refusesOldCode: boolean): Reason | null {
  const survivors = survivorsOf({ tried });
  const isAsserted = tried.some(({ fate }) => fate.startsWith("failed_"));
  if (isAsserted || survivors.length < (refusesOldCode || untried > 0 ? 2 : 1)) return null;
  const shown = survivors.map(({ file, line, diff }) => `${file}:${line}\n${indent(diff)}`);
  const legend =
    shown.some((diff) => /slightly_?wrong/i.test(diff)) &&
    'There, numbers grow by 1, texts gain an "x", and true and false trade places.';
  return {
    code: "weak_tests",
    message: [
      `Each of these wrong programs still passes ${namesOf(runs)}:`,
      ...shown,
      ...(legend ? [legend] : []),
      "Assert exact results, so that a test fails for each of them.",
    ].join("\n"),
    places: survivors.map(placeOfSurvivor),
  };
}

export function survivorsOf({ tried }: Pick<Mutants, "tried">): Depth["survivors"] {
  return tried
    .filter(({ fate }) => fate === "survived")
    .map(({ mutation }) => ({ file: mutation.site.file.path, line: mutation.line + 1, diff: diffOf(mutation) }));
}

function namesOf({ witnesses, input }: DepthRuns): string {
  return some(witnesses.length > 0 ? witnesses.map(labelOf) : [input.claim.gate]);
}
