// One look at a followed pull request. Every step goes by what GitHub and the ledger say now, so it can be repeated.

import { readFile } from "node:fs/promises";
import * as z from "zod";
import { digest } from "../../../shared/util/paths.ts";
import { hasLanded, isActive } from "../../../shared/view/run-view.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { reportOf } from "../evidence/report.ts";
import { recordMerge } from "../landing/merged.ts";
import { abandonRebase } from "../landing/replay.ts";
import { goOn } from "../orders.ts";
import { retire } from "../plan-edits.ts";
import { pushTip, rebaseOntoBase, takeInPush } from "./branch.ts";
import { mendChecks } from "./checks.ts";
import { readComments } from "./comments.ts";
import { aPerson, changeRun, current, type Followed, type Look, THE_CHECKS, type Waiting } from "./look.ts";
import { holdsOnBase, mergePullRequest, obstacleToMerge } from "./merge.ts";
import { sendBody } from "./open.ts";
import { postReplies, settleEvents } from "./outcomes.ts";
import { openQuestions, postQuestions } from "./questions.ts";
import { endFollowing, updatePull } from "./record.ts";

const MARK_READY = `
mutation MarkReady($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }`;

const RUNS_WORK: Waiting = { what: "the run" };

/**
 * Gives what the pull request waits for, or null once it is merged or closed. `wasReady` says that the look before
 * this one found the same commits ready to merge.
 */
export async function followPullRequest(look: Look, wasReady: boolean): Promise<Waiting | null> {
  const { state } = look.snapshot;
  if (state !== "OPEN") return end(look, state === "MERGED" ? "merged" : "closed");
  const { status } = (await current(look)).run;
  if (status === "stopping" || status === "stopped" || status === "canceled") return { what: "you to resume the run" };

  await readComments(look);
  await postQuestions(look.conversation, openQuestions(await current(look)));
  const waiting = isActive((await current(look)).run) ? RUNS_WORK : await bringInStep(look);
  await postReplies(look);
  return waiting ?? whenInStep(look, wasReady);
}

/** Null once the pull request shows the run's tip and its report. */
async function bringInStep(look: Look): Promise<Waiting | null> {
  await settleEvents(look);
  if (await takeInPush(look, await current(look)))
    return isActive((await current(look)).run)
      ? RUNS_WORK
      : { what: "you, as the run does not hold on top of what was pushed" };

  const facts = await current(look);
  const { run, pull, evidence } = facts;
  if (isActive(run)) return RUNS_WORK;
  if (run.head_commit !== pull.pushed) {
    const isProven =
      (run.status === "complete" || run.status === "blocked") &&
      evidence.check &&
      standingFailures(evidence.check).length === 0;
    if (!isProven) return { what: "you, as the run's tip fails its closing check" };
    await pushTip(look, facts);
    await settleEvents(look);
  }
  await refreshBody(look, facts);
  return look.snapshot.head === run.head_commit ? null : THE_CHECKS;
}

async function refreshBody(look: Look, { run, pull }: Followed): Promise<void> {
  const { github, snapshot } = look;
  const report = await reportOf(look.ledger, run.id);
  if (digest(report) !== pull.body_digest) {
    const { warning } = await sendBody(look, run.id, report, async (file) => {
      await github.rest("PATCH", `pulls/${pull.number}`, { body: await readFile(file, "utf8") });
      return { url: pull.url };
    });
    if (warning) await look.ledger.notice(run.id, warning);
    await changeRun(look, (tx) => updatePull(tx, run.id, { body_digest: digest(report) }));
  }
  if (!pull.is_own_draft || run.status !== "complete") return;
  if (snapshot.isDraft) await github.graphql(MARK_READY, { id: snapshot.id }, z.unknown());
  await changeRun(look, (tx) => updatePull(tx, run.id, { is_own_draft: false }));
}

async function whenInStep(look: Look, wasReady: boolean): Promise<Waiting | null> {
  const { snapshot } = look;
  if (snapshot.mergeable === "CONFLICTING" && (await rebaseOntoBase(look, await current(look)))) return RUNS_WORK;
  if (await mendChecks(look, await current(look))) return isActive((await current(look)).run) ? RUNS_WORK : THE_CHECKS;
  await postReplies(look);

  const facts = await current(look);
  const obstacle = await obstacleToMerge(look, facts);
  if (obstacle || !facts.pull.merge) return obstacle ?? aPerson("to merge it");
  if (snapshot.mergeStateStatus === "BEHIND" || !(await holdsOnBase(look, facts)))
    return (await rebaseOntoBase(look, facts))
      ? RUNS_WORK
      : aPerson(`to bring it up to date with ${snapshot.base.name}`);
  // Some checks start only once others have ended, and reviewers comment on what has just turned green.
  if (!wasReady) return { what: "a last look, before the merge", isReady: true };
  const { run, pull } = await current(look);
  // The tree check may have taken long, and the user may have changed their mind.
  if (!pull.merge || run.status !== "complete" || run.head_commit !== snapshot.head) return RUNS_WORK;
  const refusal = await mergePullRequest(look, pull.number);
  return refusal ? { ...aPerson(`to merge it. GitHub says: ${refusal}`), isReady: true } : end(look, "merged");
}

/** What was begun only for the pull request's sake is of no use now. */
async function end(look: Look, state: "merged" | "closed"): Promise<null> {
  await changeRun(look, async (tx, { run, pull, cards }) => {
    const working = pull.events.filter(({ outcome }) => outcome === "working" || outcome === "failed");
    const open = cards.filter((card) => !hasLanded(card) && working.some((event) => event.card === card.id));
    for (const card of open) await retire(tx, card);
    if (working.some(({ card, outcome }) => !card && outcome === "working"))
      await abandonRebase(tx, run.id, `The pull request is ${state}.`);
    if (open.length > 0) await goOn(tx, run.id);
    if (state === "merged") await recordMerge(tx, run.id, { into: look.snapshot.base.name, commit: pull.pushed });
    await endFollowing(tx, run.id, state);
  });
  return null;
}
