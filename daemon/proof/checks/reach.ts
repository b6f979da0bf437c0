// Which of the changed code the tests run. A probe before each step leaves a mark, in whatever process, build or
// transform the step runs, so this needs no coverage tool in the project.

import type { Reason } from "../../../shared/protocol/run.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { some } from "../../../shared/util/text.ts";
import type { ChangedFunction } from "../code/changed-code.ts";
import { isGenerated } from "../code/changed-code.ts";
import { type ProbeSite, withProbes } from "../code/probe-sites.ts";
import { hasPassed, passedTests, usesBrowser } from "../command-result.ts";
import type { Alteration, DepthRuns } from "../depth-runs.ts";
import { gatesToMeet } from "../earlier-gates.ts";
import { sweepsOf } from "../sides.ts";

/** What is not the product, and what a program wrote. */
const NOT_THE_PRODUCT =
  /(^|\/)(_?examples?|bench(es|marks?)?|perf\w*|docs?|scripts?|tools?|demos?|website|migrations?|fuzz\w*|dist|vendor|\.\w+)\/|\.config\.\w+$|\.min\.js$|(^|\/)(setup|noxfile|gulpfile|build)\.\w+$/;
const STUB = /not.?(yet.)?implemented|unimplemented|\btodo\b/i;

export interface Reach {
  /** By the gate as mutants meet it. */
  byWitnesses: ProbeSite[];
  /** By any test that was run with probes. */
  run: ProbeSite[];
  /** The steps of the languages in which probes were seen to work. */
  measured: ProbeSite[];
  /** For a function that neither the gate nor the sweep runs. */
  finding: Reason | null;
}

/** Null if the gate does not pass with probes in the source. */
export async function checkReach(runs: DepthRuns, steps: readonly ProbeSite[]): Promise<Reach | null> {
  const { runner, claim, sides, gate } = runs.input;
  const files = [...new Set(steps.map(({ file }) => file))];
  const probed: Alteration = (folder) =>
    files.map((file, index) => [file, withProbes(file, steps, { folder, file: index, count: steps.length })]);

  await runs.narrow();
  let first = await runs.gate("gate with probes", probed);
  if (runs.isNarrowed && !runs.passes(first.result) && !runs.limit()) {
    runs.isNarrowed = false;
    first = await runs.gate("gate with probes", probed);
  }
  if (!runs.passes(first.result)) return null;

  const marks = new Set(first.marks);
  const ran = (): ProbeSite[] => steps.filter(({ id }) => marks.has(String(id)));
  const byWitnesses = ran();
  // Code that runs in a browser can leave no mark, although that of its server does.
  const isMeasured = ({ file }: ProbeSite): boolean =>
    byWitnesses.some((step) => (usesBrowser(gate) ? step.file === file : step.file.language === file.language));
  const measured = steps.filter(isMeasured);
  const untested = (): ProbeSite[] => {
    const reached = new Set(ran().map(({ fn }) => fn));
    return [...grouped(measured, ({ fn }) => fn).values()].flatMap(([step]) =>
      step && !reached.has(step.fn) && needsTest(step) ? step : [],
    );
  };

  let isSure = true;
  const wider = [...(runs.isNarrowed ? [claim.gate] : []), ...sweepsOf(runner, gatesToMeet(claim.earlierGates, sides))];
  for (const command of new Set(wider)) {
    if (untested().length === 0) break;
    const isGate = command === claim.gate;
    if (isGate && !runs.isNarrowed) continue;
    const { result, marks: more } = await (isGate
      ? runs.gate("whole gate with probes", probed, { isWhole: true })
      : runs.command(command, { purpose: "sweep with probes" }, probed));
    for (const mark of more) marks.add(mark);
    isSure &&= result !== null && !result.timedOut && (hasPassed(result) || passedTests(result).length > 0);
  }
  return { byWitnesses, run: ran(), measured, finding: isSure ? findingFor(untested()) : null };
}

/** A function inside another is like a branch of it, unless it says that it is unfinished. */
function needsTest({ file, fn }: ProbeSite): boolean {
  if (NOT_THE_PRODUCT.test(file.path) || isGenerated(file.path, file.text)) return false;
  return (!fn.isInner || isStub(fn)) && !file.language.needsNoTest(fn.node, file);
}

function isStub({ body }: ChangedFunction): boolean {
  return body.text().length < 120 && STUB.test(body.text());
}

function findingFor(untested: readonly ProbeSite[]): Reason | null {
  if (untested.length === 0) return null;
  const names = untested.map(({ file, fn }) => `${fn.name} (${file.path}:${fn.node.range().start.line + 1})`);
  return {
    code: "untested_change",
    message: `No test runs these new or changed functions: ${some(names, 10)}.\nTest each, or take out what the card does not need.`,
    places: untested.map(({ file, fn }) => ({
      file: file.path,
      line: fn.node.range().start.line + 1,
      message: `No test runs ${fn.name}.`,
    })),
  };
}
