// Lands what waits in a run's queue: merge, sweep once, and halve on failure. Nothing here waits for a model or a person.

import type { Evidence, TestChanges } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardRecord, Finding, RunRecord } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import type { Sweep } from "../../proof/checks/sweep.ts";
import { isAppealable, standing } from "../../proof/findings.ts";
import { batchOfOne, conclusionOf } from "../../proof/pipeline.ts";
import type { Worker } from "../../workers/worker.ts";
import { endAttempt, failAttempt, moveAttempt, moveCard } from "../moves.ts";
import type { Setback } from "../state/attempt.ts";
import { mayAppeal, rejection } from "../state/attempt.ts";
import type { CardChange } from "../state/card.ts";
import { hasLanded } from "../state/card.ts";
import { commitCard, messageOrDefault } from "./commit-message.ts";
import type { Queued } from "./queue.ts";
import { claimOf, isRepair, markBatch, queueOf, stillQueued, whileQueued } from "./queue.ts";
import { workedOn } from "./replay.ts";
import { advanceTip, earlierGatesAt, unsweptGates } from "./tip.ts";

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

/** The run and its cards, as a batch found them. */
interface Snapshot {
  run: RunRecord;
  cards: CardRecord[];
}

/** The card at the front always leaves the queue, unless a person changes the run meanwhile. Others may stay for the next batch. */
export async function landQueue(parts: LandingParts, runId: string): Promise<void> {
  await landBatch(parts, runId, await parts.ledger.transact((tx) => queueOf(tx, runId)));
}

async function landBatch(parts: LandingParts, runId: string, waiting: readonly Queued[]): Promise<void> {
  const { ledger, repo, worker } = parts;
  const now = await ledger.transact((tx) => workedOn(tx, runId));
  const base = now.run.head_commit;
  const batch = await mergeInOrder(parts, base, await ledger.transact((tx) => stillQueued(tx, waiting)));
  const last = batch.at(-1);
  if (!last) return;

  const ids = batch.map(({ card }) => card.id);
  const job = parts.jobFor(ids);
  await ledger.transact((tx) => markBatch(tx, runId, ids));
  if (ids.length > 1) job.log.heading(`in one batch: ${ids.join(", ")}`);
  const earlierGates = await earlierGatesAt(repo, now.run, now.cards, base, {
    commit: last.commit,
    cards: batch.map(({ card }) => card),
  });
  const members = batch.map(({ card, submission, proof }) => ({
    claim: claimOf(card, submission, earlierGates),
    passed: proof.passed,
    witnesses: proof.witnesses,
  }));
  const isOpen = (card: CardRecord): boolean => !hasLanded(card) && !ids.includes(card.id);
  const open = new Set(now.cards.filter(isOpen).flatMap(({ spec }) => spec.covers));
  const completes = batch.flatMap(({ card }) => card.spec.covers).filter((id) => !open.has(id));
  const gates = { earlierGates, unsweptGates: await unsweptGates(repo, now.run, now.cards, last.commit) };
  const order = { base, commit: last.commit, ...gates, members, completes };
  const swept = await worker.sweep({ ...order, isRepair: batch.some(({ card }) => isRepair(card)) }, job);

  const findings = standing(
    swept.findings,
    batch.flatMap(({ card }) => card.waivers),
  );
  if (findings.length === 0) return land(parts, now, batch, swept);
  if (batch.length === 1) return blame(parts, now, last, findings);
  const half = Math.ceil(batch.length / 2);
  await landBatch(parts, runId, batch.slice(0, half));
  await landBatch(parts, runId, batch.slice(half));
}

/** A card that clashes only with the batch waits for the next, as the one that it clashes with may not land. */
async function mergeInOrder(
  { ledger, repo, jobFor }: LandingParts,
  tip: string,
  waiting: readonly Queued[],
): Promise<Merged[]> {
  const batch: Merged[] = [];
  for (const queued of waiting) {
    const { card, submission } = queued;
    const onto = batch.at(-1)?.commit ?? tip;
    const merge = submission.base_commit === onto ? null : await repo.merge(onto, submission.commit);
    if (!merge?.conflicts.length) {
      const commit = merge ? await repo.commit(merge.tree, onto, "A card, merged for its sweep") : submission.commit;
      batch.push(await withKeptExamination(repo, { ...queued, commit }, onto));
    } else if (batch.length === 0) {
      const message = `Another card changed the same lines of ${some(merge.conflicts)} meanwhile.`;
      const setback = rejection([{ code: "conflict", message }], "conflict");
      await whileQueued(ledger, [queued], (tx) => failAttempt(tx, card, setback, jobFor([card.id]).log));
    }
  }
  return batch;
}

/** After a conflict the file is left out, so that it can never be what keeps its card from landing. */
async function withKeptExamination(repo: Repo, merged: Merged, onto: string): Promise<Merged> {
  const { card, proof, commit } = merged;
  const { examination } = proof;
  if (!examination?.kept) return merged;
  if (card.conflicts > 0 || (await repo.paths(commit)).includes(examination.path)) {
    const note = "The file was not kept, as it might clash with other cards.";
    return { ...merged, proof: { ...proof, examination: { ...examination, kept: false, note } } };
  }
  const tree = await repo.overlay(commit, new Map([[examination.path, await repo.store(examination.content)]]));
  return { ...merged, commit: await repo.commit(tree, onto, "A card, with the examiner's tests") };
}

/** Each card gets its own commit, and the tip moves once, to the tree that was swept. */
async function land(
  parts: LandingParts,
  { run, cards }: Snapshot,
  batch: readonly Merged[],
  swept: Sweep,
): Promise<void> {
  const landings: { card: CardRecord; heading: string; change: CardChange }[] = [];
  let tip = run.head_commit;
  for (const [index, { card, number, submission, proof, commit, handoff, message }] of batch.entries()) {
    const own = swept.findings.filter((finding) => standing([finding], card.waivers).length === 0);
    // The examiner's mistake takes nothing from what the card's own tests have shown.
    const waived = [...own, ...proof.findings].filter(({ code }) => code !== "examination_failed");
    const conclusion = conclusionOf(proof, waived, { ...swept, tests: swept.tests?.[index] });
    if (tip !== NO_COMMIT) {
      const text = message?.text ?? (await messageOrDefault(parts.repo, run, card, handoff.commit_message));
      tip = await commitCard(parts.repo, commit, tip, { run, card, message: text, conclusion, waived });
    }
    const kept = waived.length === 0 ? gradeKept(card, cards, conclusion.evidence) : null;
    const grade = kept?.earned ?? conclusion.proof;
    const { witnesses, note, depth, examination } = kept?.evidence ?? conclusion.evidence;
    const evidence = {
      ...withEarlierTests(conclusion.evidence, card.evidence),
      ...{ witnesses, note, depth, examination, left_out: submission.left_out },
      message_refusal: message?.refusal ?? card.evidence?.message_refusal,
    };
    const change = { proof: grade, earned: grade, evidence, commit: tip || null, handoff };
    landings.push({
      card,
      change,
      heading: `attempt ${number}: landed${tip && ` as ${tip.slice(0, 7)}`}, ${conclusion.proof}`,
    });
  }
  await whileQueued(parts.ledger, batch, async (tx) => {
    // A mended commit goes to the rebase that asked for it.
    if (!run.rebase?.mending && !(await advanceTip(tx, run.id, run.head_commit, tip))) return;
    for (const { card, heading, change } of landings) {
      await endAttempt(tx, card, "passed");
      await moveCard(tx, card, "land", change);
      parts.jobFor([card.id]).log.heading(heading);
    }
  });
  await parts.publish();
}

/** A repair keeps the grade and the witnesses of the work that it repairs. So does a redo, if it leaves their tests alone. */
function gradeKept(
  card: CardRecord,
  cards: readonly CardRecord[],
  own: Evidence,
): Pick<CardRecord, "earned" | "evidence"> | null {
  if (isRepair(card)) return card;
  const first = cards.find(({ id }) => id === card.spec.redoes);
  if (!first?.evidence || first.spec.test_strategy !== card.spec.test_strategy || own.amended_tests.length > 0)
    return null;
  const note = `It has the grade of ${first.id}, whose tests still pass as they were.`;
  return { earned: first.earned, evidence: { ...own, witnesses: first.evidence.witnesses, note } };
}

/** What a card's earlier commit did to tests is still on the branch. */
function withEarlierTests(evidence: Evidence, earlier: Evidence | null): Evidence {
  if (!earlier) return evidence;
  const both = (pick: (one: Evidence) => string[] | undefined): string[] => [
    ...new Set([earlier, evidence].flatMap((one) => pick(one) ?? [])),
  ];
  const named = (key: keyof TestChanges): string[] => both(({ tests }) => tests?.[key]);
  const tests = { added: named("added"), changed: named("changed"), removed: named("removed") };
  return { ...evidence, amended_tests: both(({ amended_tests }) => amended_tests), tests };
}

/** The card leaves the queue: to appeal, or to be tried again. */
async function blame(parts: LandingParts, now: Snapshot, queued: Merged, findings: Finding[]): Promise<void> {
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
  { run, cards }: Snapshot,
  { card, submission, proof }: Queued,
  findings: Finding[],
): Promise<Setback> {
  const work = { commit: submission.commit, cards: [card] };
  const claim = claimOf(card, submission, await earlierGatesAt(repo, run, cards, submission.base_commit, work));
  const alone = await worker.sweep({ ...batchOfOne(claim, proof), completes: [] }, jobFor([card.id]));
  if (!alone.findings.every(isAppealable)) return rejection(standing(alone.findings, card.waivers));
  const message = "The work passes by itself, but not together with the cards that landed meanwhile.";
  return rejection([{ code: "conflict", message }, ...findings], "conflict");
}
