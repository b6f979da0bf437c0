// Depth of proof. A witness needs the change to exist; these checks ask whether it would notice the change being wrong.

import path from "node:path";
import type { Depth, Reason } from "../../shared/protocol/run.ts";
import { grouped } from "../../shared/util/lists.ts";
import { count, some } from "../../shared/util/text.ts";
import { inPackage } from "../ecosystems/common/folders.ts";
import { isOtherCode } from "../ecosystems/languages.ts";
import { checkHollow, type Mutants, mendsOldCode, survivorsOf, tryMutants, weaknessOf } from "./checks/mutants.ts";
import { checkReach, type Reach } from "./checks/reach.ts";
import { checkWithoutFunctions } from "./checks/values.ts";
import type { Showing } from "./checks/witnesses.ts";
import type { ChangedFile } from "./code/changed-code.ts";
import { type ProbeSite, probeSitesOf } from "./code/probe-sites.ts";
import { usesBrowser } from "./command-result.ts";
import { DepthRuns } from "./depth-runs.ts";
import { executesTests } from "./gate.ts";
import { type CheckInput, pathsOf } from "./sides.ts";

const SHOWN_RANGES = 30;

export interface DepthResult {
  reasons: Reason[];
  /** Why the change cannot be `proven`, although nothing is held against it. */
  doubt?: string;
  depth?: Depth;
}

export async function checkDepth(
  input: CheckInput,
  changed: readonly ChangedFile[],
  { witnesses, without }: Pick<Showing & { kind: "shown" }, "witnesses" | "without">,
): Promise<DepthResult> {
  const { claim, sides } = input;
  // A gate that counts by exit code is questioned only where it runs tests, and this change wrote some.
  const written = pathsOf(sides.tests).map((file) => inPackage(claim.package, file));
  if (witnesses.length === 0 && !executesTests(claim.gate, written)) return { reasons: [] };
  const files = changed.filter(({ functions }) => functions.length > 0);
  const unread = pathsOf(sides.source).filter(isOtherCode);
  const notTried =
    unread.length > 0 ? [`${some(unread.map((file) => path.basename(file)))}: the language is not known`] : [];
  if (files.length === 0) {
    const doubt = await checkWithoutFunctions(new DepthRuns(input, witnesses), changed);
    return { reasons: [], doubt, depth: unread.length > 0 ? depthOf(null, null, notTried) : undefined };
  }

  const runs = new DepthRuns(input, witnesses);
  const isTyped = files.some(({ language }) => language.isTyped);
  const hollow = isTyped ? null : await checkHollow(runs, files, "nothing", without);
  if (hollow === "error_gone") return ERROR_GONE;

  const steps = probeSitesOf(files);
  const limit = runs.limit();
  const reach = steps.length > 0 && !limit ? await checkReach(runs, steps) : null;
  if (steps.length > 0 && !reach)
    notTried.push(`reach and mutants: ${limit ? LIMITS[limit] : "the gate fails with probes in the source"}`);
  const unmeasured = reach ? steps.filter((step) => !reach.measured.includes(step)) : [];
  if (unmeasured.length > 0)
    notTried.push(`${some([...new Set(unmeasured.map(({ file }) => file.path))])}: no probe showed any of it to run`);
  const untested = reach?.finding ? [reach.finding] : [];
  if (hollow && hollow !== "effect_gone")
    return { reasons: [hollow, ...untested], depth: depthOf(reach, null, notTried) };

  const mutants = reach && (await tryMutants(runs, reach.byWitnesses));
  if (mutants?.untried)
    notTried.push(
      `mutants of ${count(mutants.untried, "more line")}${mutants.limit ? `: ${LIMITS[mutants.limit]}` : ""}`,
    );
  const depth = depthOf(reach, mutants, notTried);
  if (mutants?.tried.some(({ fate }) => fate === "failed_witness")) return { reasons: untested, depth };

  if (hollow) return { reasons: untested, depth, doubt: EFFECT_GONE };

  // No witness has yet been seen to assert anything. A zero may be just what it rightly expects of code that it refused.
  const refusesOldCode = mendsOldCode(runs, files, without);
  const last =
    isTyped && refusesOldCode ? null : await checkHollow(runs, files, isTyped ? "nothing" : "constant", without);
  if (last === "effect_gone") return { reasons: untested, depth, doubt: EFFECT_GONE };
  const weak = (last !== "error_gone" && last) || (mutants && weaknessOf(runs, mutants, refusesOldCode));
  // In a browser, the hollow functions that the witnesses refused are what shows that the code runs.
  const doubt =
    reach?.measured.length === 0 && !usesBrowser(input.gate) && "The gate was not seen to run any changed function.";
  return { reasons: [...(weak ? [weak] : []), ...untested], depth, ...(doubt && { doubt }) };
}

const ERROR_GONE: DepthResult = {
  reasons: [],
  doubt: "The new tests show that an error is gone, but check no result.",
};

const EFFECT_GONE = "The new tests show that an effect is gone, but would also pass if the functions did nothing.";

const LIMITS = { runs: "depth_runs is used up", time: "depth_timeout is used up" } as const;

function depthOf(reach: Reach | null, mutants: Mutants | null, not_tried: string[]): Depth {
  const linesOf = (steps: readonly ProbeSite[] = []): Set<string> =>
    new Set(steps.flatMap(({ file, lines }) => lines.map((line) => `${file.path}:${line + 1}`)));
  const all = linesOf(reach?.measured);
  const run = linesOf(reach?.run);
  const survivors = survivorsOf(mutants ?? { tried: [] });
  const tried = mutants?.tried.length ?? 0;
  return {
    lines: all.size,
    lines_run: run.size,
    not_run: rangesOf([...all].filter((line) => !run.has(line))),
    mutants: tried,
    mutants_noticed: tried - survivors.length,
    survivors,
    not_tried,
  };
}

/** `a.js:3` and `a.js:4` become `a.js:3-4`. */
function rangesOf(places: readonly string[]): string[] {
  const byFile = grouped(places, (place) => place.replace(/:\d+$/, ""));
  const ranges = [...byFile].flatMap(([file, own]) => {
    const lines = own.map((place) => Number(place.slice(file.length + 1))).sort((a, b) => a - b);
    return [...grouped(lines.entries(), ([index, line]) => line - index).values()].map(
      (run) => `${file}:${run[0]?.[1]}${run.length > 1 ? `-${run.at(-1)?.[1]}` : ""}`,
    );
  });
  return ranges.slice(0, SHOWN_RANGES);
}
