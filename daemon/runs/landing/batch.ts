// Lands what waits in a run's queue: merge, sweep once, and on a failure find the card at fault.
// Nothing here waits for a model or a person.

import { some } from "../../../shared/util/text.ts";
import { hasLanded } from "../../../shared/view/run-view.ts";
import type { Entry, Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Landing } from "../../ledger/evidence-records.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardRecord, Finding, RunRecord, Setback } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { batchOfOne } from "../../proof/batch.ts";
import type { Culprit } from "../../proof/checks/culprits.ts";
import type { HeldGate } from "../../proof/checks/held-gates.ts";
import type { Sweep } from "../../proof/checks/sweep.ts";
import { isBrokenBase } from "../../proof/checks/vet.ts";
import { failingIn, isAppealable, isExaminers, standing } from "../../proof/findings.ts";
import { conclusionOf } from "../../proof/pipeline.ts";
import type { Worker } from "../../workers/worker.ts";
import { checkAfterLanding, landingOf } from "../evidence/entries.ts";
import { acceptedIn } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";
import { endAttempt, failAttempt, moveAttempt, moveCard } from "../moves.ts";
import { endsWith } from "../scheduler/agenda.ts";
import { mayAppeal, rejection } from "../state/attempt.ts";
import { footingOf } from "../state/footing.ts";
import { firstPurposeOf, isRepair } from "../state/purpose.ts";
import { commitCard, messageOrDefault } from "./commit-message.ts";
import { earlierGatesFor, gatesHeldAtLanding } from "./nearest-gates.ts";
import { placeWork } from "./place.ts";
import type { Queued } from "./queue.ts";
import { claimOf, markBatch, queueOf, stillQueued, termsOfProof, whileQueued } from "./queue.ts";
import { workedOn } from "./replay.ts";
import { advanceTip } from "./tip.ts";

export interface LandingParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  /** A job that writes to the log of each of these cards. */
  jobFor(cardIds: readonly string[]): Job;
  publish(): Promise<void>;
}

/** With the tip and all that is before it in its batch, as one commit. */
interface Merged extends Queued {
  commit: string;
}

/** What is known before a batch is swept. */
interface Outlook {
  /** Aborts when a larger batch is to take this one's place. */
  superseded?: AbortSignal;
  /** The sweep of the batch that this is a part of. */
  failed?: { tree: string; findings: Finding[] };
}

/**
 * At least one card leaves the queue, unless a person changes the run meanwhile or the batch is superseded.
 * Others may stay for the next batch.
 */
export async function landQueue(parts: LandingParts, runId: string, superseded?: AbortSignal): Promise<void> {
  await landBatch(parts, runId, await parts.ledger.transact((tx) => queueOf(tx, runId)), { superseded });
}

/** Says whether a card was found at fault. That explains the failure, so the cards behind it join the next batch. */
async function landBatch(
  parts: LandingParts,
  runId: string,
  waiting: readonly Queued[],
  outlook: Outlook,
): Promise<boolean> {
  const { ledger, repo } = parts;
  const { superseded, failed } = outlook;
  const now = await ledger.transact((tx) => workedOn(tx, runId));
  const batch = await mergeInOrder(parts, now.run, waiting);
  const last = batch.at(-1);
  if (!last) return false;
  const ids = batch.map(({ card }) => card.id);
  await ledger.transact((tx) => markBatch(tx, runId, ids));

  // Once the first part has landed, the second gives the very tree that failed.
  const tree = last.commit === NO_COMMIT ? NO_COMMIT : await repo.treeOf(last.commit);
  const isKnown = failed?.tree === tree && failed.findings.every(({ code }) => code === "regression");
  let findings = isKnown ? failed.findings : [];
  let suspects: number[] = [];
  if (!isKnown) {
    const swept = await sweepBatch(parts, now, batch, outlook).catch((error: unknown) => {
      if (!superseded?.aborted) throw error;
    });
    if (!swept) return false;
    if (swept.culprits) return rejectCulprits(parts, batch, swept.culprits).then(() => true);
    const waivers = batch.flatMap(({ card }) => card.waivers);
    findings = standing(swept.findings, waivers);
    if (findings.length === 0) return land(parts, now, batch, swept).then(() => false);
    suspects = swept.suspects ?? [];
  }
  if (batch.length === 1) return blame(parts, now, last, findings).then(() => true);
  const [first, second] = splitBatch(batch, suspects);
  const landPart = (part: Merged[]): Promise<boolean> => landBatch(parts, runId, part, { failed: { tree, findings } });
  return (await landPart(first)) || landPart(second);
}

/** Suspects go last, so that one more sweep lands all the others. With none to single out, the batch is halved. */
function splitBatch(batch: readonly Merged[], suspects: readonly number[]): [Merged[], Merged[]] {
  const others = batch.filter((_, place) => !suspects.includes(place));
  const suspected = batch.filter((_, place) => suspects.includes(place));
  if (others.length > 0 && suspected.length > 0) return [others, suspected];
  const half = Math.ceil(batch.length / 2);
  return [batch.slice(0, half), batch.slice(half)];
}

async function sweepBatch(
  { ledger, repo, worker, jobFor }: LandingParts,
  now: RunFacts,
  batch: readonly Merged[],
  { superseded, failed }: Outlook,
): Promise<Sweep> {
  const { run } = now;
  const base = run.head_commit;
  const { commit } = batch.at(-1) as Merged;
  const ids = batch.map(({ card }) => card.id);
  const job = jobFor(ids);
  if (ids.length > 1) job.log.heading(`in one batch: ${ids.join(", ")}`);
  const cards = batch.map(({ card }) => card);
  const earlierGates = await earlierGatesFor(repo, now, { base, commit, cards });
  const members = batch.map(({ card, submission, proof }) => ({
    claim: claimOf(card, submission, earlierGates, proof),
    passed: proof.passed,
    witnesses: proof.witnesses,
    isBuiltOn: batch.some(({ built_on }) => built_on.some(({ id }) => id === card.id)),
  }));
  const isOpen = (card: CardRecord): boolean => !hasLanded(card) && !ids.includes(card.id);
  const open = new Set(now.cards.filter(isOpen).flatMap(({ spec }) => spec.covers));
  const completes = cards.flatMap(({ spec }) => spec.covers).filter((id) => !open.has(id));
  // In the middle of a rebase, witnesses do not yet have the names that they end with. Its last check looks for them.
  const landed = now.run.rebase?.mending ? [] : await gatesHeldAtLanding(repo, now, commit);
  const held = [...landed, ...batch.flatMap((one) => ownGateOnMerge(one, commit))];
  const isLast = await ledger.transact(async (tx) =>
    endsWith(ids, await tx.runs.get(run.id), await tx.cards.outlines(run.id)),
  );
  const order = {
    base,
    commit,
    earlierGates,
    members,
    completes,
    held,
    accepted: acceptedIn(now.evidence),
    fromNothing: cards.some(isRepair),
    // The last part of a failed batch gives the tree that failed, so it is not worth a sweep from nothing.
    isLast: isLast && !failed,
    // A card that is alone on its own base is blamed for this result, so a failure must show twice.
    knownFailures:
      batch.length === 1 && batch[0]?.submission.commit === commit ? [] : failingIn(failed?.findings ?? []),
  };
  return worker.sweep(order, superseded ? { ...job, signal: AbortSignal.any([job.signal, superseded]) } : job);
}

/** A card's witnesses passed on its own commit, and must on the tree that it is merged into. */
function ownGateOnMerge({ card, submission, proof }: Merged, commit: string): HeldGate[] {
  if (submission.commit === commit || proof.witnesses.length === 0) return [];
  const { gate } = termsOfProof(card, proof);
  return [{ card: card.id, gate, since: commit, witnesses: proof.witnesses, namesakes: [], isInBase: false }];
}

/**
 * A card joins only behind those that it is built on. One that clashes only with the batch waits for the next, as the
 * card that it clashes with may not land.
 */
async function mergeInOrder(parts: LandingParts, run: RunRecord, waiting: readonly Queued[]): Promise<Merged[]> {
  const { ledger, repo, worker, jobFor } = parts;
  const [queue, cards] = await ledger.transact(
    async (tx) => [await stillQueued(tx, waiting), await tx.cards.outlines(run.id)] as const,
  );
  const batch: Merged[] = [];
  for (const queued of queue) {
    const { card, submission } = queued;
    const footing = footingOf(queued.built_on, cards);
    const isInBatch = (id: string): boolean => batch.some((member) => member.card.id === id);
    if (footing.lost.length > 0 || !footing.queued.every(isInBatch)) continue;

    const onto = batch.at(-1)?.commit ?? run.head_commit;
    const job = jobFor([card.id]);
    const { base_commit: base } = submission;
    const isOnOwnBase = base === onto || (await repo.treeOf(base)) === (await repo.treeOf(onto));
    const { commit, conflicts } = isOnOwnBase
      ? { commit: submission.commit, conflicts: [] }
      : await placeWork({ repo, worker, job }, onto, submission.commit);
    if (conflicts.length === 0) batch.push(await withKeptFiles(repo, { ...queued, commit }, onto));
    else if (batch.length === 0) {
      const message = `Another card changed the same lines of ${some(conflicts)} meanwhile.`;
      const setback = rejection([{ code: "conflict", message }], "conflict");
      await whileQueued(ledger, [queued], (tx) => failAttempt(tx, card, setback, job.log));
    }
  }
  return batch;
}

/** After a conflict the examiner's files are left out, so that they can never be what keeps their card from landing. */
async function withKeptFiles(repo: Repo, merged: Merged, onto: string): Promise<Merged> {
  const { card, proof, commit } = merged;
  const { examination, walkthrough } = proof;
  const files = new Map<string, string>();
  if (examination?.kept) files.set(examination.path, examination.content);
  if (walkthrough?.kept) files.set(walkthrough.kept, walkthrough.content);
  if (files.size === 0) return merged;
  if (card.conflicts > 0 || (await repo.paths(commit)).some((file) => files.has(file))) {
    const note = "The file was not kept, as it might clash with other cards.";
    const unkept = { ...proof };
    if (examination?.kept) unkept.examination = { ...examination, kept: false, note };
    if (walkthrough?.kept) unkept.walkthrough = { ...walkthrough, kept: undefined, note };
    return { ...merged, proof: unkept };
  }
  const overlay = new Map<string, Entry>();
  for (const [file, content] of files) overlay.set(file, await repo.store(content));
  return {
    ...merged,
    commit: await repo.commit(await repo.overlay(commit, overlay), onto, "A card, with the examiner's tests"),
  };
}

/** Each card gets its own commit, and the tip moves once, to the tree that was swept. */
async function land(parts: LandingParts, facts: RunFacts, batch: readonly Merged[], swept: Sweep): Promise<void> {
  const { run } = facts;
  const landings: Landing[] = [];
  let tip = run.head_commit;
  for (const [index, { card, submission, proof, commit, handoff, message }] of batch.entries()) {
    const own = swept.findings.filter((finding) => standing([finding], card.waivers).length === 0);
    // The examiner's mistake takes nothing from what the card's own tests have shown.
    const waived = [...own, ...proof.findings].filter((finding) => !isExaminers(finding));
    const conclusion = conclusionOf(proof, waived, { ...swept, tests: swept.tests?.[index] });
    conclusion.evidence.left_out = submission.left_out;
    conclusion.evidence.message_refusal = message?.refusal;
    if (tip !== NO_COMMIT) {
      const text = message?.text ?? (await messageOrDefault(parts.repo, run, card, handoff.commit_message));
      tip = await commitCard(parts.repo, commit, tip, { run, card, message: text, conclusion, proven: proof, waived });
    }
    landings.push(landingOf(facts, { card, commit: tip, handoff, conclusion, proof, isWaived: waived.length > 0 }));
  }
  const ids = batch.map(({ card }) => card.id);
  const entries = [...landings, checkAfterLanding(facts.evidence, tip, ids, swept.held)];

  await whileQueued(parts.ledger, batch, async (tx) => {
    const moveCards = async (): Promise<void> => {
      for (const [index, { card, number, handoff }] of batch.entries()) {
        const { commit, shows } = landings[index] as Landing;
        await endAttempt(tx, card, "passed");
        await moveCard(tx, card, "land", {
          commit: commit || null,
          handoff,
          findings: [],
          purpose: firstPurposeOf(card),
        });
        parts
          .jobFor([card.id])
          .log.heading(`attempt ${number}: landed${commit && ` as ${commit.slice(0, 7)}`}, ${shows}`);
      }
    };
    if (!run.rebase?.mending) {
      await advanceTip(tx, run.id, { from: run.head_commit, to: tip, entries }, moveCards);
      return;
    }
    // A mended commit goes to the rebase that asked for it, and the tip stays.
    await tx.cards.announcingAll(run.id, () => tx.evidence.append(run.id, landings).then(moveCards));
  });
  await parts.publish();
}

async function rejectCulprits(parts: LandingParts, batch: readonly Merged[], culprits: Culprit[]): Promise<void> {
  for (const { member, finding } of culprits) {
    const queued = batch[member] as Merged;
    const { log } = parts.jobFor([queued.card.id]);
    await whileQueued(parts.ledger, [queued], (tx) => failAttempt(tx, queued.card, rejection([finding]), log));
  }
}

/** The card leaves the queue: to appeal, or to be tried again. */
async function blame(parts: LandingParts, now: RunFacts, queued: Merged, findings: Finding[]): Promise<void> {
  const { card, proof, submission, commit } = queued;
  const job = parts.jobFor([card.id]);
  const isOwn =
    commit === submission.commit || findings.every((one) => isAppealable(one) || one.code === "holdout_failed");
  const setback = isOwn ? rejection(findings) : await blameOnOwnBase(parts, now, queued, findings);
  await whileQueued(parts.ledger, [queued], (tx) =>
    findings.every(isAppealable) && mayAppeal(now.run.settings, card)
      ? moveAttempt(tx, card, { phase: "appealing", proof, findings })
      : failAttempt(tx, card, setback, job.log),
  );
}

/** A failure that only the merge shows is nobody's fault, and counts as a conflict. */
async function blameOnOwnBase(
  { repo, worker, jobFor }: LandingParts,
  facts: RunFacts,
  { card, submission, proof, built_on }: Queued,
  findings: Finding[],
): Promise<Setback> {
  const { base_commit: base, commit } = submission;
  const claim = claimOf(card, submission, await earlierGatesFor(repo, facts, { base, commit, cards: [card] }), proof);
  // On its own base, it can have broken only the cards that had landed there.
  const later = await repo.git.run(["rev-list", `${base}..${facts.run.head_commit}`]);
  const held = (await gatesHeldAtLanding(repo, facts, commit)).filter(({ since }) => !later.includes(since));
  const order = {
    ...batchOfOne(claim, proof),
    held,
    accepted: acceptedIn(facts.evidence),
    completes: [],
    knownFailures: failingIn(findings),
  };
  const alone = await worker.sweep(order, jobFor([card.id])).catch((error: unknown) => {
    if (built_on.length === 0 || !isBrokenBase(error)) throw error;
  });
  if (alone && !alone.findings.every(isAppealable)) return rejection(standing(alone.findings, card.waivers));
  const message = "The work passes by itself, but not together with the cards that landed meanwhile.";
  return rejection([{ code: "conflict", message }, ...findings], "conflict");
}
