// A person overrules what a card was refused for. The rest of the proof still runs, and what it finds must be shown first.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { Evidence, ReasonCode } from "../../../shared/protocol/run.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { some } from "../../../shared/util/text.ts";
import { Repo } from "../../git/repo.ts";
import type { Acceptance } from "../../ledger/evidence-records.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import { type CardRecord, type Finding, NO_COMMIT, type RunRecord, type Submission } from "../../ledger/records.ts";
import { batchOfOne } from "../../proof/batch.ts";
import type { HeldResult } from "../../proof/checks/held-gates.ts";
import { failingIn, isAccepted, reasonOf, standing, waiversOf } from "../../proof/findings.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { attemptRef } from "../../workers/worker.ts";
import { checkAfterLanding, failuresByCard, landingOf } from "../evidence/entries.ts";
import { acceptedIn, failedExaminations, holdingCards, revisionsOf, treeOrder } from "../evidence/held.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { CHANGED_NO_FILE, inspectWork } from "../jobs/prove.ts";
import { withoutTicks } from "../jobs/ticks.ts";
import { commitCard, messageOrDefault } from "../landing/commit-message.ts";
import { earlierGatesFor, gatesHeldAtLanding } from "../landing/nearest-gates.ts";
import { claimOf } from "../landing/queue.ts";
import { advanceTip, publish } from "../landing/tip.ts";
import { holdCard, moveCard } from "../moves.ts";
import { goOn } from "../orders.ts";
import { isManual } from "../plan-edits.ts";
import { attemptLock } from "../scheduler/leases.ts";
import { blockedBy } from "../state/attempt.ts";
import { attemptsOfWork, sinceLanding, wholeHandoff } from "../state/handoff.ts";
import { firstPurposeOf, isRepair, rulesOfPurpose } from "../state/purpose.ts";
import { openCard } from "./card.ts";
import { type Checker, type CheckerFor, localChecker } from "./checker.ts";
import { giveOrder } from "./run.ts";

const HELD = { code: "stopped_by_user", message: "You stopped it, to accept its work." } as const;
/** No test can run on such a tree, so nothing more could be shown of it, or of any card after it. */
const NEVER_ACCEPTED: readonly ReasonCode[] = ["conflict", "setup_failed"];
const OF_THE_GATE: readonly ReasonCode[] = ["gate_failed", "no_tests_ran", "passes_without_change"];

export async function accept(
  services: Parts,
  runId: string,
  { caller, card: reference, reason }: Params<"run/accept">,
  signal: AbortSignal,
): Promise<void> {
  const { host, ledger } = services;
  const { run, card } = await giveOrder(services, runId, caller, () =>
    ledger.transact((tx) => holdForAcceptance(tx, runId, reference)),
  );
  await host.mutex.hold(attemptLock(card), signal, async () => {});
  const repo = new Repo(run.repo_path, caller.env);
  const parts: AcceptanceParts = {
    ledger,
    repo,
    withChecker: localChecker(host, caller, signal),
    asOrder: (work) => giveOrder(services, runId, caller, () => ledger.transact(work)),
  };
  await landAccepted(parts, card, reason);
  await publish(services, runId, repo);
}

/** Ends the card's attempt, if it has one, so that its work stays as it is. */
export async function holdForAcceptance(
  tx: Tx,
  runId: string,
  reference: string,
): Promise<{ run: RunRecord; card: CardRecord }> {
  const run = await tx.runs.get(runId);
  if (run.rebase)
    throw new ForemanError("invalid_state", `${runId} is being rebased. Wait for that, or cancel the run.`);
  const card = await openCard(tx, runId, reference);
  if (card.blocked_reason) return { run, card };
  if (run.status === "awaiting_approval")
    throw new ForemanError("invalid_state", `Nothing has been done yet: ${runId} awaits approval.`);
  await holdCard(tx, card, HELD);
  return { run, card };
}

export interface AcceptanceParts {
  ledger: Ledger;
  repo: Repo;
  withChecker: CheckerFor;
  /** A transaction after which the run may go on. */
  asOrder<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
}

/** The checks are made again if a batch moves the tip meanwhile. */
export async function landAccepted(parts: AcceptanceParts, key: CardRecord, reason: string): Promise<void> {
  const { ledger, repo } = parts;
  const { run_id, id } = key;
  for (let hasLanded = false; !hasLanded; ) {
    const { facts, card } = await ledger.transact(async (tx) => ({
      facts: await factsOf(tx, run_id),
      card: await openCard(tx, run_id, id),
    }));
    const { run } = facts;
    const tip = run.head_commit;
    const { work, handoff } = await lastWork(parts, run, card);
    const evidence: Evidence = {
      witnesses: [],
      amended_tests: [],
      flaky_tests: [],
      note: `Accepted by a person: ${reason}`,
    };
    const conclusion = { proof: "accepted", evidence } as const;
    let commit = NO_COMMIT;
    if (tip !== NO_COMMIT) {
      const message = await messageOrDefault(repo, run, card, handoff?.commit_message);
      const tree = work ? await treeWith(repo, run, card, work.commit) : tip;
      commit = await commitCard(repo, tree, tip, { run, card, message, conclusion });
    }
    const found = work
      ? await parts.withChecker(run, (checker) => proveRest(repo, checker, facts, { card, work, commit }))
      : { findings: idleFindings(run, card) };
    await refuseIfUnshown(ledger, card, found.findings);

    const findings = [...new Map([...card.findings, ...found.findings].map((one) => [one.message, one])).values()];
    Object.assign(evidence, found.evidence, { accepted: findings.map(reasonOf) });
    const about = { card: id, commit, revisions: revisionsOf(facts, card) };
    const acceptance: Acceptance = { kind: "acceptance", ...about, reason, findings };
    const check = checkAfterLanding(facts.evidence, commit, [id], found.held);
    check.failures = check.failures.map((failure) =>
      isAccepted(failure.finding, failingIn(findings)) ? { ...failure, excuse: "accepted" } : failure,
    );
    const entries = [acceptance, landingOf(facts, { card, commit, handoff, conclusion }), check];
    hasLanded = await parts.asOrder(async (tx) => {
      // The replanner may have given it fresh attempts meanwhile.
      const { card: now } = await holdForAcceptance(tx, run_id, id);
      const change = {
        commit: commit || null,
        blocked_reason: null,
        findings: [],
        purpose: firstPurposeOf(now),
        handoff,
      };
      const land = (): Promise<unknown> =>
        now.status === "done" ? tx.cards.update(now, change) : moveCard(tx, now, "accept", change);
      if (!(await advanceTip(tx, run_id, { from: tip, to: commit, entries }, land))) return false;
      await goOn(tx, run_id);
      return true;
    });
  }
}

/** The work that has not landed, if it changes any file. What an executor was in the middle of counts only if there is nothing else. */
async function lastWork(
  { ledger, repo }: AcceptanceParts,
  run: RunRecord,
  card: CardRecord,
): Promise<{ work: Submission | null; handoff: CardRecord["handoff"] }> {
  const attempts = await ledger.transact((tx) => tx.attempts.list(run.id, card.id));
  const submitted = card.status === "done" ? [] : sinceLanding(attempts).filter(({ submission }) => submission);
  const last = submitted.findLast(({ submission }) => submission?.ending !== "interrupted") ?? submitted.at(-1);
  if (!last?.submission) return { work: null, handoff: card.handoff };
  const handoff = wholeHandoff(attemptsOfWork(card, attempts));
  if (last.submission.commit === NO_COMMIT) return { work: null, handoff };
  // No ref leads to work that held a secret, so Git may have pruned it.
  const commit = (await repo.resolve(last.submission.commit)) ?? (await repo.resolve(attemptRef(last)));
  const work = commit ? await withoutTicks(repo, run, { ...last.submission, commit }) : null;
  return { work: work && (await repo.changes(work.base_commit, work.commit)).length > 0 ? work : null, handoff };
}

async function treeWith(repo: Repo, run: RunRecord, card: CardRecord, work: string): Promise<string> {
  const { tree, conflicts } = await repo.pick(run.head_commit, work);
  const unresolved = conflicts.length > 0 ? conflicts : await repo.markedFiles(run.head_commit, tree);
  if (unresolved.length === 0) return tree;
  const advice = `Have it resolved first: foreman run retry ${run.id} ${card.id}`;
  throw new ForemanError(
    "invalid_state",
    `${card.id}'s work conflicts with the branch in ${some(unresolved)}. ${advice}`,
  );
}

/** Nothing is expected of a manual card, of one whose work has landed, or of one in computer mode. */
function idleFindings(run: RunRecord, card: CardRecord): Finding[] {
  if (isManual(run, card) || card.status === "done" || isRepair(card) || run.head_commit === NO_COMMIT) return [];
  if (card.findings.some(({ message }) => message.includes(CHANGED_NO_FILE))) return [];
  return [{ code: "no_change", message: `${card.id} has changed no file, so nothing of it would be built.` }];
}

interface Found {
  findings: Finding[];
  held?: HeldResult;
  evidence?: Partial<Evidence>;
}

/** Each step takes what the earlier ones found as accepted, so that it goes on to what lies behind. */
async function proveRest(
  repo: Repo,
  checker: Checker,
  facts: RunFacts,
  { card, work, commit }: { card: CardRecord; work: Submission; commit: string },
): Promise<Found> {
  const tip = facts.run.head_commit;
  const earlierGates = await earlierGatesFor(repo, facts, { base: tip, commit, cards: [card] });
  const kind = rulesOfPurpose(card).claimKind(await inspectWork(repo, facts.run, card, work));
  const claim = { ...claimOf(card, work, earlierGates), base: tip, commit, kind };
  const proof = await checker.prove({ ...claim, mayAppeal: true, isForAcceptance: true });
  const findings = standing(proof.findings, card.waivers);
  if (findings.some(({ code }) => NEVER_ACCEPTED.includes(code))) return { findings };

  const accepted = (): string[] => [...acceptedIn(facts.evidence), ...failingIn([...card.findings, ...findings])];
  const held = await gatesHeldAtLanding(repo, facts, commit);
  const swept = await checker.sweep({ ...batchOfOne(claim, proof), held, accepted: accepted() });
  findings.push(...standing(swept.findings, card.waivers));

  const cards = facts.cards.map((one): CardRecord => (one.id === card.id ? { ...one, status: "done" } : one));
  const landed = { ...facts, cards };
  const others = holdingCards(facts).filter((one) => one.card.id !== card.id);
  const order = treeOrder(landed, { base: tip, commit, held: others, isInBase: () => true });
  const own = failedExaminations(facts, card).map((examination) => ({ card: card.id, examination }));
  const examinations = [...order.examinations, ...own];
  const result = await checker.checkTree({ ...order, examinations, amendable: claim.amendable, accepted: accepted() });
  findings.push(...standingFailures(result).map(({ finding }) => finding));

  const failures = failuresByCard(landed, result).filter((failure) => failure.card !== card.id);
  const [tests] = swept.tests ?? [];
  const evidence = { amended_tests: tests?.amended ?? proof.amended_tests, left_out: work.left_out };
  return { findings, evidence, held: { failures, witnesses: result.witnesses } };
}

function wasShown(finding: Finding, shown: readonly Finding[]): boolean {
  const { code, message, about, failing } = finding;
  if (shown.some((one) => one.code === code && one.message.includes(message))) return true;
  if (OF_THE_GATE.includes(code) && shown.some((one) => one.code === "bad_gate")) return true;
  if (about) return waiversOf(shown).includes(about.waiver);
  return failing !== undefined && isAccepted(finding, failingIn(shown));
}

/** The refusal shows them, and so does the card in every view, so the next `accept` covers them too. */
async function refuseIfUnshown(ledger: Ledger, card: CardRecord, found: readonly Finding[]): Promise<void> {
  const { run_id, id } = card;
  const retry = `foreman run retry ${run_id} ${id}`;
  const fatal = found.find(({ code }) => NEVER_ACCEPTED.includes(code));
  if (fatal)
    throw new ForemanError("invalid_state", `${id} cannot be accepted. ${fatal.message}\nHave it mended: ${retry}`);
  const unshown = found.filter((finding) => !wasShown(finding, card.findings));
  if (unshown.length === 0) return;
  const listed = bullets(unshown.map(({ code, message }) => `[${code}] ${message.replaceAll("\n", "\n  ")}`));
  const message = `${id} was not accepted, as it has more than you were shown:\n${listed}`;
  await ledger.transact(async (tx) => {
    const { findings, blocked_reason } = await tx.cards.get(card);
    await tx.cards.update(card, {
      findings: [...findings, ...unshown],
      blocked_reason: blocked_reason && blockedBy([blocked_reason, ...unshown]),
    });
    await tx.emit(run_id, { type: "notice", card_id: id, message });
  });
  const advice = `To overrule this too, accept it again. To have it mended: ${retry}`;
  throw new ForemanError("invalid_state", `${message}\n${advice}`, { reasons: unshown.map(reasonOf) });
}
