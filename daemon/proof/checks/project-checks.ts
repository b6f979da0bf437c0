// A change must pass the project's build, type check and linters. Where one fails already, it must add nothing to that.

import { fromFirstFailure, withoutBanners } from "../../../shared/util/output.ts";
import { oneLine, plain } from "../../../shared/util/text.ts";
import type { Overlay, Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { requireDownloads } from "../../workspaces/downloads.ts";
import type { ProjectJob } from "../check-jobs.ts";
import { foundJobs, givenJobs, jobBaseline, knownResults, runJob } from "../check-jobs.ts";
import type { CommandResult } from "../command-result.ts";
import { describeResult, hasFailed, passedTests } from "../command-result.ts";
import { isWorse } from "../comparison.ts";
import { unlessAccepted } from "../findings.ts";
import { describeDiagnostics, diagnosticNames, newDiagnostics } from "../new-diagnostics.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { newFailureNames } from "../regression.ts";
import type { Difference } from "../steps.ts";
import { brokenStep, differenceOf, failedSteps } from "../steps.ts";

const NOT_STARTED = [126, 127];

export interface CheckOrder {
  base: string;
  commit: string;
  /** Laid over the commit. */
  overlay?: Overlay;
  /** The failures that a person accepts. */
  accepted?: readonly string[];
}

export interface CheckOutcome {
  result: CommandResult;
  finding: Finding | null;
  /** Why a failure that the base has too can hide new ones, if it can. */
  unheld: string | null;
}

/** The checks that a change to the files between two commits is held to, without a plan's extra sweep. */
export async function jobsFor(runner: ProofRunner, order: CheckOrder): Promise<ProjectJob[]> {
  const { changed } = await differenceOf(runner.repo, order);
  const jobs = givenJobs(runner.project.checks);
  for (const found of await foundJobs(runner, order.base, changed))
    if (await hasBegunToHold(runner.repo, found, order.commit)) jobs.push(found);
  return jobs;
}

/** A check that has joined a run later says nothing against the commits before it, when those are proven again. */
async function hasBegunToHold(repo: Repo, { after }: ProjectJob, commit: string): Promise<boolean> {
  if (!after) return true;
  const patterns = after.lines.map((line) => `--grep=^${line}$`);
  const search = ["rev-list", "-1", "--ignore-missing", "--extended-regexp", "--all-match", ...patterns];
  return (await repo.git.run([...search, commit, `^${after.base}`])) !== "";
}

/** Runs the jobs until one has a finding. Says too which checks could not be held. */
export async function checkJobs(
  runner: ProofRunner,
  jobs: readonly ProjectJob[],
  order: CheckOrder,
  job: Job,
): Promise<{ finding: Finding | null; unheld: string[] }> {
  const unheld: string[] = [];
  for (const checks of jobs) {
    const outcomes = await checkJob(runner, checks, order, job);
    const finding = outcomes.find((one) => one.finding)?.finding;
    if (finding) return { finding, unheld };
    unheld.push(...outcomes.flatMap((one) => one.unheld ?? []));
  }
  return { finding: null, unheld };
}

interface CheckOptions {
  purpose?: string;
  /** Results of the same checks elsewhere. One that ran out of time there is not run. */
  known?: (CommandResult | null)[];
  /** Their results on the base, from a used workspace. These may excuse a failure, but blame nobody. */
  usedBaselines?: (CommandResult | null)[];
}

export async function checkJob(
  runner: ProofRunner,
  checks: ProjectJob,
  order: CheckOrder,
  job: Job,
  { purpose = "check", known, usedBaselines = [] }: CheckOptions = {},
): Promise<CheckOutcome[]> {
  const { base, commit, overlay } = order;
  const skipped = known ?? (await knownResults(runner, base, checks));
  const difference = await differenceOf(runner.repo, order);
  const run = (why: string): Promise<CommandResult[]> =>
    runJob(runner, { commit, overlay }, checks, job, { purpose: why, known: skipped });
  const judge = async (results: CommandResult[]): Promise<CheckOutcome[]> => {
    const fails = (result: CommandResult): boolean => hasFailed(result) || failedSteps(result).length > 0;
    const isSkipped = (result: CommandResult): boolean => skipped.includes(result);
    const isFailure = (result: CommandResult): boolean => fails(result) && !isSkipped(result);
    const against = (baselines: readonly (CommandResult | null)[]): CheckOutcome[] =>
      results.map((result, index) => {
        const baseline = baselines[index] ?? result;
        const finding = isFailure(result) ? findingIn(baseline, result, difference) : null;
        return { result, finding, unheld: finding || !fails(result) ? null : unheldReason(baseline) };
      });
    if (!results.some(isFailure)) return against(results);
    const hasBaselines = results.every((_, index) => usedBaselines[index]);
    const excused = hasBaselines ? against(usedBaselines) : null;
    if (excused?.every(({ finding }) => !finding)) return excused;
    return against(await jobBaseline(runner, base, checks, job));
  };

  const key = overlay ? null : `${await runner.repo.treeOf(commit)} ${JSON.stringify(checks)}`;
  const pass = key ? runner.passes.checks.get(key) : undefined;
  const isPassed = pass !== undefined && (pass.isFromNothing || !runner.isFresh);
  let outcomes = await judge(isPassed ? pass.results : await run(purpose));
  // Tests may be flaky, and a busy machine or the network may end a build. Diagnostics are steady.
  const isDoubtful = ({ finding, result }: CheckOutcome): boolean =>
    finding?.code === "regression" && (result.report !== null || (!checks.isGiven && !result.diagnostics?.length));
  if (outcomes.some(isDoubtful)) outcomes = await judge(await run(`${purpose}, once more`));
  if (key && !isPassed && outcomes.every(({ finding, result }) => !finding && !result.timedOut))
    runner.passes.checks.set(key, { results: outcomes.map(({ result }) => result), isFromNothing: runner.isFresh });
  for (const { result, finding, unheld } of outcomes) {
    if (finding && !result.report) requireDownloads(result.command, result.output);
    if (unheld && runner.isNews(result.command)) await job.notice?.(`A check cannot be held here. ${unheld}`);
    if (!overlay && !checks.isGiven) await runner.baselines.keep(commit, result);
  }
  return outcomes;
}

function findingIn(baseline: CommandResult, result: CommandResult, difference: Difference): Finding | null {
  const { changed, accepted } = difference;
  // Where the base stopped early, a step that it never reached shows nothing new.
  const hasStopped = hasFailed(baseline) && passedTests(baseline).length === 0;
  const reached = result.steps?.filter(({ name }) => !hasStopped || baseline.steps?.some((old) => old.name === name));
  const broken = brokenStep(baseline, { ...result, steps: reached }, difference);
  if (broken || !hasFailed(result)) return broken;

  if (!hasFailed(baseline) || (passedTests(baseline).length > 0 && isWorse(baseline, result))) {
    const message = `The check ${describeResult(result)}\nIt passed before this change.`;
    return unlessAccepted({ code: "regression", message, failing: newFailureNames(baseline, result) }, accepted);
  }
  if (baseline.timedOut || NOT_STARTED.includes(baseline.code)) return null;
  const added = newDiagnostics(baseline.diagnostics ?? [], result.diagnostics ?? [], changed);
  if (added.length === 0) return null;
  const message = `The check \`${result.command}\` failed before too, but these are new:\n${describeDiagnostics(added)}`;
  return unlessAccepted({ code: "check_failed", message, failing: diagnosticNames(result.command, added) }, accepted);
}

/** In a sentence, for a result on a base; null if it passes, or fails in ways that can be told from new ones. */
export function unheldReason(result: CommandResult): string | null {
  const { command, timedOut, code, output, diagnostics, denials } = result;
  const lastWords = (text: string): string =>
    oneLine(
      fromFirstFailure(withoutBanners(plain(text)).split("\n"))
        .slice(0, 2)
        .join(" "),
      200,
    );
  const blind = failedSteps(result).find((step) => !step.diagnostics?.length);
  if (timedOut) return `\`${command}\` runs out of time.`;
  if (hasFailed(result) && passedTests(result).length === 0 && !diagnostics?.length) {
    const how = NOT_STARTED.includes(code) ? "cannot start" : "fails already, and names no file";
    return `\`${command}\` ${how}: ${denials?.[0] ?? lastWords(output)}`;
  }
  return blind
    ? `In \`${command}\`, \`${blind.name}\` fails already, and names no file: ${lastWords(blind.output)}`
    : null;
}
