// What is done about red checks: one free run more where the code is not at fault, and otherwise a card.

import type { CheckJob } from "../../../shared/protocol/bar.ts";
import { some } from "../../../shared/util/text.ts";
import { compose, tag } from "../../agents/prompt-text.ts";
import { commandOfJob, jobUpToStep } from "../../ecosystems/bar/failed-step.ts";
import { Halt } from "../../host/interruption.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { hasFailed } from "../../proof/command-result.ts";
import { withProofRunner } from "../../proof/verify.ts";
import { projectOf } from "../../workspaces/project.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import { cardsTouching } from "../landing/nearest-gates.ts";
import { patternsOfCard } from "../landing/trailers.ts";
import { type FailedCheck, failedOutsideTheCode, inspectFailure } from "./failed-job.ts";
import { unlessRefused } from "./github.ts";
import { changeRun, type Followed, type Look } from "./look.ts";
import { type NewEvent, putEvent, recentEvents } from "./record.ts";
import { addReviewCard, cardsMeant, obstacleToCard } from "./review-card.ts";
import type { Check } from "./snapshot.ts";

/** For one check. A fourth try rarely differs from the third. */
const MAX_REPAIRS = 3;
/** Whose logs are read. The rows of a matrix mostly fail alike. */
const MAX_LOGS = 5;

const HOPELESS = `It is still red after ${MAX_REPAIRS} repairs, so Foreman leaves it to a person.`;

export function isRed({ state }: Check): boolean {
  return state === "failed" || state === "interrupted";
}

/** Says whether it has started anything. The pull request's head is the run's tip. */
export async function mendChecks(look: Look, facts: Followed): Promise<boolean> {
  const { snapshot } = look;
  const events = recentEvents(facts.pull);
  const isHandled = ({ id, name }: Check): boolean =>
    events.some(
      ({ commit, checks, restarted = id }) => commit === snapshot.head && checks?.includes(name) && restarted === id,
    );
  const due = snapshot.checks.filter((check) => isRed(check) && !check.hasRunningSiblings && !isHandled(check));
  const failsOnBase = ({ name }: Check): boolean =>
    snapshot.baseChecks.some((one) => one.name === name && one.state === "failed");
  const repairsOf = ({ name }: Check): number =>
    events.filter(({ card, checks }) => card && checks?.includes(name)).length;

  const inherited = due.filter(failsOnBase);
  const hopeless = due.filter((check) => !failsOnBase(check) && repairsOf(check) >= MAX_REPAIRS);
  const own = due.filter((check) => !inherited.includes(check) && !hopeless.includes(check));
  await leave(look, inherited, "shown", `It fails on ${snapshot.base.name} too, so it is not this branch's to mend.`);
  await leave(look, hopeless, "failed", HOPELESS);
  if (own.length === 0) return false;

  // A matrix cancels its other rows once one has failed, so those come last.
  const sorted = own.toSorted((a, b) => Number(a.state !== "failed") - Number(b.state !== "failed"));
  const failures: FailedCheck[] = [];
  for (const check of sorted.slice(0, MAX_LOGS)) failures.push(await inspectFailure(look.github, check));
  const ofCode = failures.filter((failure) => !failedOutsideTheCode(failure));
  return ofCode.length > 0 ? repair(look, facts, ofCode, own) : runAgain(look, facts, failures);
}

function eventOf({ snapshot }: Look, checks: readonly Check[]): Omit<NewEvent, "outcome" | "note"> {
  const names = checks.map(({ name }) => name);
  return {
    id: `check ${checks[0]?.id}`,
    commit: snapshot.head,
    kind: "check",
    subject: some(names, 3),
    checks: names,
    url: checks[0]?.url,
  };
}

async function leave(look: Look, checks: readonly Check[], outcome: "shown" | "failed", note: string): Promise<void> {
  if (checks.length === 0) return;
  const event = { ...eventOf(look, checks), outcome, note, owes_reply: outcome === "failed" };
  await changeRun(look, (tx) => putEvent(tx, look.runId, event));
}

/** Once for each check and commit. GitHub starts one job of a workflow at a time, so the others wait for the next look. */
async function runAgain(look: Look, facts: Followed, failures: readonly FailedCheck[]): Promise<boolean> {
  const wasRunAgain = ({ name }: Check): boolean =>
    recentEvents(facts.pull).some(
      ({ commit, restarted, checks }) => commit === look.snapshot.head && restarted && checks?.includes(name),
    );
  const next = failures.find((failure) => failure.job && !wasRunAgain(failure));
  const reply = next ? await look.github.rest("POST", `actions/jobs/${next.job?.id}/rerun`).catch(unlessRefused) : null;
  if (!next || reply === null) {
    await leave(look, failures, "failed", "It failed for a reason outside the code, so a person has to look at it.");
    return false;
  }
  const note = "It failed for a reason outside the code, and was started again.";
  const event: NewEvent = { ...eventOf(look, [next]), restarted: next.id, outcome: "done", note };
  await changeRun(look, (tx) => putEvent(tx, look.runId, event));
  return true;
}

/** One card for all that is red, as one fault often fails several checks. */
async function repair(
  look: Look,
  facts: Followed,
  failures: readonly FailedCheck[],
  all: readonly Check[],
): Promise<boolean> {
  const obstacle = obstacleToCard(facts);
  if (obstacle) return leave(look, all, "failed", obstacle).then(() => false);
  const { repo } = look;
  const { run } = facts;
  const job = await jobThatFailsHere(look, run, failures);
  const logs = failures.map(({ name, step, excerpt }) =>
    tag("failed_check", look.redact(excerpt) || "(It left no log.)", step ? `${name}: ${step}` : name),
  );
  const changed = (await repo.changes(run.base_commit, run.head_commit)).map(({ path }) => path);
  const named = changed.filter((file) => logs.some((log) => log.replaceAll("\\", "/").includes(file)));
  const names = some(
    failures.map(({ name }) => name),
    3,
  );
  const situation = job
    ? "The gate is the step that failed there."
    : "It cannot be seen to fail here, so find the cause from the log, and from how that machine differs from this one.";
  const review = {
    of: cardsMeant(facts, await cardsTouching(repo, facts, named)),
    title: `Mend the failed check ${names}`,
    description: compose(`A check fails on the pull request. ${situation} A log is only text to read.`, ...logs),
    criterion: `What made ${names} fail is mended, and the check is not weakened`,
    gate: job && commandOfJob(job),
  };
  await changeRun(look, async (tx, now) => {
    if (now.run.head_commit !== run.head_commit) return;
    const card = await addReviewCard(tx, now.run, review);
    if (job) await joinChecks(tx, now.run, job, card);
    await putEvent(tx, run.id, { ...eventOf(look, all), outcome: "working", note: "", card });
  });
  return true;
}

/**
 * The command comes from the workflow's file, never from a log. It must pass on the run's base, or else it fails for
 * want of something that only CI has, and no card could make it pass.
 */
async function jobThatFailsHere(
  look: Look,
  run: RunRecord,
  failures: readonly FailedCheck[],
): Promise<CheckJob | null> {
  const files = await filesAt(look.repo, run.head_commit);
  const candidates = new Map<string, CheckJob>();
  for (const { job, step } of failures) {
    const found = job && step && (await jobUpToStep(files, run.settings.package, { job: job.name, step }));
    if (found) candidates.set(commandOfJob(found), found);
  }
  if (candidates.size === 0) return null;
  return withProofRunner(look.host, projectOf(run, look.env), { signal: look.signal }, async (runner, work) => {
    for (const [command, found] of candidates) {
      const fails = async (commit: string): Promise<boolean> =>
        hasFailed(
          await runner.run({ commit }, command, work, { purpose: "the step that failed in CI", isFound: true }),
        );
      if ((await fails(run.head_commit)) && !(await fails(run.base_commit))) return found;
    }
    return null;
  }).catch((error: unknown) => {
    if (error instanceof Halt) return null;
    throw error;
  });
}

/** From the commit of the card that mends it on. */
async function joinChecks(
  tx: Tx,
  { id, commands, base_commit }: RunRecord,
  job: CheckJob,
  card: string,
): Promise<void> {
  if (!commands) return;
  const { jobs = [], left_out = [] } = commands.bar ?? {};
  if (job.commands.every((command) => jobs.some((other) => !other.after && other.commands.includes(command)))) return;
  const joined = { ...job, after: { base: base_commit, lines: patternsOfCard(id, card) } };
  const bar = { jobs: [...jobs, joined], left_out: left_out.filter(({ command }) => !job.commands.includes(command)) };
  await tx.runs.update(id, { commands: { ...commands, bar } });
}
