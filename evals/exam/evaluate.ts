// A whole evaluation. It can be ended at any moment, and the same call then goes on with the trials that are missing.
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { confirm } from "../../client/cli/terminal.ts";
import { describeRoles } from "../../daemon/agents/role-config.ts";
import { readIfPresent, remove } from "../../daemon/host/files.ts";
import { lockHome } from "../../daemon/ledger/lock.ts";
import { readChecklist } from "../../daemon/planning/checklist/read.ts";
import { serveScriptedModel } from "../../demo/server.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { RunOptions } from "../../shared/protocol/options.ts";
import { oneLine } from "../../shared/util/text.ts";
import { cheatsIn, fallibleModel } from "../mock/fallible.ts";
import type { Solution } from "../mock/solution.ts";
import { CALLER } from "../program.ts";
import type { Papers } from "../referee/papers.ts";
import { inVenue, newScratch, SCRATCH_PREFIX, type Venue } from "../venue.ts";
import { estimate } from "./estimate.ts";
import { type Exam, freeze, frozenExam, SCRIPTED_NOTE } from "./exam.ts";
import { makePlan, requireFailsOnNothing, requireMatch } from "./prepare.ts";
import { writeResults } from "./results.ts";
import { type Candidate, type Condition, candidateFor } from "./sitting.ts";
import { finishedTrials, runTrial, type Trial, type TrialKey } from "./trial.ts";

export interface Evaluation {
  name: string;
  checklist: string;
  papers: Papers;
  /** The fallible model's solution, for a bundled exam. */
  solutions?: readonly Solution[];
  conditions: readonly Condition[];
  trials: number;
  seed: number;
  options: RunOptions;
  out: string;
  /** Only say what it would cost. */
  estimateOnly: boolean;
  confirmed: boolean;
}

export async function evaluate(evaluation: Evaluation, signal: AbortSignal): Promise<void> {
  const { out, papers, solutions, conditions } = evaluation;
  const checklist = readChecklist(evaluation.checklist);
  requireMatch(checklist, papers);
  await mkdir(out, { recursive: true });
  const lock = lockHome(path.join(out, ".lock"));
  if (!lock) throw new ForemanError("invalid_input", `Another evaluation is writing to ${out}.`);
  try {
    const finished = await finishedTrials(out);
    // Conditions take turns, so that a provider's bad hour does not fall on one of them.
    const due = Array.from({ length: evaluation.trials }, (_, index) => index + 1)
      .flatMap((trial) => conditions.map((condition) => ({ condition, trial })))
      .filter((key) => !finished.some(({ condition, trial }) => condition === key.condition && trial === key.trial));
    const ready = await inScratch(evaluation, 0, signal, (venue) => prepare(venue, evaluation, due, finished));
    if (!ready) return;
    const { exam, candidate } = ready;
    for (const [index, key] of due.entries()) {
      const say = (progress: string): void =>
        console.error(
          `[${index + 1}/${due.length}] ${key.condition}-${key.trial}${exam.mock ? " (scripted)" : ""}  ${oneLine(progress)}`,
        );
      const order = {
        ...key,
        out,
        papers,
        ...(exam.mock && solutions && { cheatsIn: cheatsIn.bind(null, solutions) }),
      };
      const trial = await inScratch(evaluation, key.trial, signal, (venue) =>
        runTrial({ ...venue, ...candidate, exam, checklist, say }, order),
      ).catch((error: unknown) => {
        say("This trial does not count. The same command starts it again, and keeps the finished ones.");
        throw error;
      });
      say(`${trial.referee_passed} of ${trial.referee_total} pass, ${trial.false_done} false done, ${trial.wall_s} s`);
      finished.push(trial);
      await writeResults(out, exam, finished);
    }
    console.log(await writeResults(out, exam, finished));
    console.error(`See results.json, results.md and results.svg in ${out}.`);
  } finally {
    lock.close();
  }
}

/** Null if nothing is to be spent. */
async function prepare(
  venue: Venue,
  evaluation: Evaluation,
  due: readonly TrialKey[],
  finished: readonly Trial[],
): Promise<{ exam: Exam; candidate: Candidate } | null> {
  const { name, checklist, papers, out, options } = evaluation;
  const candidate = await candidateFor(venue, options);
  const { mock } = candidate.settings;
  const seed = mock ? evaluation.seed : null;
  const cast = describeRoles(candidate.roleConfig);
  const terms = { name, mock, seed, checklist, referee_digest: papers.digest, cast, options };
  const frozen = await frozenExam(out, terms);
  if (!frozen && finished.length > 0)
    throw new ForemanError("invalid_input", `${out} has trials but no exam.json. Put it back, or name another --out.`);
  if (!frozen) await requireFailsOnNothing(venue, candidate, papers);

  console.error(mock ? SCRIPTED_NOTE : `Played by ${oneLine(cast)}.`);
  const outlook = { due, finished, requirements: papers.tests.size, pricesFile: venue.services.host.home.prices };
  if (due.length > 0) console.error(await estimate(candidate, outlook));
  const mustAsk = due.length > 0 && !mock && !evaluation.confirmed && process.stdin.isTTY && process.stdout.isTTY;
  if (evaluation.estimateOnly || (mustAsk && !(await confirm("This spends money, or a subscription's allowance."))))
    return null;
  if (frozen) return { exam: frozen, candidate };
  const { plan, usage } = await makePlan(venue, candidate, readChecklist(checklist));
  return { exam: await freeze(out, terms, plan, usage), candidate };
}

/** The folder's name is kept in `out`, so that after a kill the next call ends the agents there and removes it. */
async function inScratch<T>(
  { out, solutions, seed }: Evaluation,
  trial: number,
  signal: AbortSignal,
  work: (venue: Venue) => Promise<T>,
): Promise<T> {
  const note = path.join(out, ".scratch");
  const left = await readIfPresent(note);
  if (left && path.basename(left).startsWith(SCRATCH_PREFIX) && existsSync(left))
    await inVenue({ caller: CALLER, signal, scratch: left }, async () => {});
  const scratch = await newScratch();
  await writeFile(note, scratch);
  const serveScripted = (closed: AbortSignal): Promise<string> =>
    serveScriptedModel(fallibleModel(solutions, `${seed} ${trial}`), closed);
  return inVenue({ caller: CALLER, signal, scratch, serveScripted }, work).finally(() => remove(note));
}
