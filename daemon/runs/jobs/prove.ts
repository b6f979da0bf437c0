// Proves one attempt's work, on the terms that its card's purpose sets.

import { clip } from "../../../shared/util/text.ts";
import { WALKTHROUGH_GATE } from "../../app/find.ts";
import { withPicturesSaved } from "../../app/pictures.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { EvidenceEntry } from "../../ledger/evidence-records.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type {
  AttemptRecord,
  CardRecord,
  Finding,
  Proof,
  RunRecord,
  Setback,
  Submission,
} from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { lossOf } from "../../proof/checks/held-gates.ts";
import { checkSpecialCases } from "../../proof/checks/special-cases.ts";
import { failingIn, isAppealable, standing, waiversOf } from "../../proof/findings.ts";
import type { ProveOrder } from "../../proof/pipeline.ts";
import { ofModelGate } from "../../proof/pipeline.ts";
import { sidesOf } from "../../proof/sides.ts";
import { missingAmong } from "../../proof/successors.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { describeSubject, subjectOf } from "../../roles/prompt.ts";
import type { Worker } from "../../workers/worker.ts";
import { projectOf } from "../../workspaces/project.ts";
import { failedExaminations, failedWalkthroughs, heldCards, revisionsOf, treeOrder } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";
import { earlierGatesFor, withTouchedGates } from "../landing/nearest-gates.ts";
import { claimOf } from "../landing/queue.ts";
import { workedOn } from "../landing/replay.ts";
import { fenced, type Lease } from "../scheduler/leases.ts";
import { hasExaminer, mayAppeal, rejection } from "../state/attempt.ts";
import { wholeHandoff } from "../state/handoff.ts";
import { rulesOfPurpose, type WorkSoFar } from "../state/purpose.ts";
import type { Ask } from "./ask.ts";
import { withExamination } from "./examine.ts";

interface ProofParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  ask: Ask;
  job: Job;
  /** The folder in which the run keeps them. */
  pictures: string;
}

export interface WorkToProve extends WorkSoFar {
  card: CardRecord;
  submission: Submission;
  isEmpty: boolean;
}

export async function inspectWork(
  repo: Repo,
  run: RunRecord,
  card: CardRecord,
  submission: Submission,
): Promise<WorkToProve> {
  const isJudged = !run.settings.gates_only;
  if (submission.commit === NO_COMMIT) return { card, submission, isJudged, isEmpty: false, changesSource: true };
  const sides = await sidesOf({ repo, project: projectOf(run, {}) }, claimOf(card, submission, []));
  const changesSource = sides.all.length > sides.tests.length;
  return { card, submission, isJudged, isEmpty: sides.all.length === 0, changesSource };
}

/** Why work that builds nothing is refused without a proof, if it is. */
export function idleRefusal(work: WorkToProve): Setback | null {
  const { outcome } = work.submission.handoff;
  const rule = rulesOfPurpose(work.card).ifIdle(work);
  if (rule === "prove" || (rule === "needs_word" && (outcome === "already_satisfied" || outcome === "done")))
    return null;
  const message =
    rule === "refuse"
      ? "A change was asked for."
      : 'If nothing needs to change, hand over with the outcome "already_satisfied".';
  return rejection(withLastWords([{ code: "no_change", message }], work));
}

/** An executor that wrote nothing has often asked a question instead, which someone should see. */
export function withLastWords(findings: Finding[], { isEmpty, submission }: WorkToProve): Finding[] {
  if (!isEmpty) return findings;
  const { handoff, ending } = submission;
  const said = handoff.summary && ending === "finished" ? ` It said: ${clip(handoff.summary, 600)}` : "";
  return findings.map((finding) => ({ ...finding, message: `${finding.message}\n${CHANGED_NO_FILE}${said}` }));
}

export const CHANGED_NO_FILE = "The executor changed no file.";

/** All that the pipeline is told of a card's work. */
export async function proveOrderOf(repo: Repo, facts: RunFacts, work: WorkToProve): Promise<ProveOrder> {
  const { card, submission } = work;
  const { settings } = facts.run;
  const rules = rulesOfPurpose(card);
  const { base_commit: base, commit } = submission;
  const gates = await earlierGatesFor(repo, facts, { base, commit, cards: [card] });
  const claim = { ...claimOf(card, submission, gates), kind: rules.claimKind(work) };
  if (rules.joinsTouchedGates) claim.gate = await withTouchedGates(repo, facts, claim);
  const hasNewBehaviour = claim.kind !== "keep" || rules.follows.length > 0 || claim.gate === WALKTHROUGH_GATE;
  return {
    ...claim,
    mayAppeal: mayAppeal(settings, card),
    fromNothing: rules.mustMend !== null,
    willBeWalked: hasExaminer(settings) && hasNewBehaviour && !rules.mustMend,
  };
}

interface Review {
  attempts: readonly AttemptRecord[];
  /** Gets the verifier's verdict, and records it. */
  verify(proof: Proof, unwanted: AbortSignal): Promise<unknown>;
}

export async function proveWork(parts: ProofParts, lease: Lease, work: WorkToProve, review: Review): Promise<Proof> {
  const { ledger, repo } = parts;
  const { card, submission } = work;
  const proof = await proveAndExamine(parts, lease, work, review);
  const isRefused = !standing(proof.findings, card.waivers).every(isAppealable);
  if (!work.isJudged || submission.commit === NO_COMMIT || isRefused) return proof;

  // Unlike the pipeline's checks, this one needs the requirement's words.
  const run = await ledger.transact((tx) => tx.runs.get(card.run_id));
  const project = { ...projectOf(run, {}), repo };
  const sides = await sidesOf({ repo, project }, claimOf(card, submission, []));
  const special = await checkSpecialCases(project, sides, {
    base: submission.base_commit,
    asked: describeSubject(subjectOf(run.checklist, card)),
    examination: proof.examination?.outcome === "passed" ? proof.examination.content : undefined,
  });
  return { ...proof, findings: [...proof.findings, ...special] };
}

async function proveAndExamine(
  parts: ProofParts,
  lease: Lease,
  work: WorkToProve,
  { attempts, verify }: Review,
): Promise<Proof> {
  const { ledger, repo, worker, job } = parts;
  const { card, submission } = work;
  const facts = await ledger.transact((tx) => workedOn(tx, card.run_id));
  const { run } = facts;
  const rules = rulesOfPurpose(card);
  const { commit } = submission;
  const order = await proveOrderOf(repo, facts, work);
  const { mayAppeal: _mayAppeal, fromNothing: _fromNothing, willBeWalked: isExamined, ...claim } = order;
  const proving = worker.prove(order, job).then((proof) => onOwnTerms(withPicturesSaved(proof, parts.pictures), work));
  // A finding that is overturned must not let the work past a check that never took place.
  const mayLand = ({ findings }: Proof): boolean =>
    standing(findings, card.waivers).every((finding) => order.mayAppeal && isAppealable(finding));

  if (rules.mustMend) {
    const proof = await proving;
    return mayLand(proof) ? withTreeCheck(parts, facts, work, proof) : proof;
  }
  if (!isExamined) return proving;
  const { interfaces, gotchas } = wholeHandoff(attempts);
  const examined = {
    run,
    subject: subjectOf(run.checklist, card),
    claim,
    interfaces,
    learned: [...(await ledger.transact((tx) => tx.cards.gotchas(run.id))), ...gotchas],
    failedBefore: failedExaminations(facts, card),
    failedWalkthroughs: failedWalkthroughs(facts, card),
  };
  // Where there is an app, the verifier waits for the walkthrough's pictures.
  const alongside = async (proven: Proof, unwanted: AbortSignal): Promise<unknown> =>
    standing(proven.findings, card.waivers).length === 0 &&
    !proven.first_page &&
    claim.gate !== WALKTHROUGH_GATE &&
    verify(proven, unwanted);
  const examining = withExamination(parts, examined, { proving, mayLand, alongside });
  const proof = withPicturesSaved(await examining, parts.pictures);
  const about = { card: card.id, commit, revisions: revisionsOf(facts, card) };
  const failures: EvidenceEntry[] = [];
  const { outcome, path = "", content = "", command = "", tests = [] } = proof.examination ?? {};
  if (outcome === "failed")
    failures.push({ kind: "examination", ...about, examination: { path, content, command, tests } });
  if (proof.walkthrough?.outcome === "failed")
    failures.push({ kind: "walkthrough", ...about, content: proof.walkthrough.content });
  if (failures.length > 0) await fenced(ledger, lease, (tx) => tx.evidence.append(run.id, failures));
  return proof;
}

/** What the card's own gate and purpose add to the pipeline's result. */
function onOwnTerms(given: Proof, work: WorkToProve): Proof {
  const { card } = work;
  const rules = rulesOfPurpose(card);
  const proof = card.own_gate ? given : ofModelGate(given);
  const lost = proof.claim && lossOf(card.id, missingAmong(rules.requiredWitnesses, proof.passed));
  return {
    ...proof,
    findings: lost ? [...proof.findings, lost] : proof.findings,
    is_doubted: proof.is_doubted || !rules.keepsGrade(work),
  };
}

/** A repair must mend what the tree check found, and only another one can show that. */
async function withTreeCheck(
  { worker, job }: ProofParts,
  facts: RunFacts,
  { card, submission }: WorkToProve,
  proof: Proof,
): Promise<Proof> {
  const failed = rulesOfPurpose(card).mustMend ?? [];
  const namesOf = (findings: readonly Finding[]): string[] => [...failingIn(findings), ...waiversOf(findings)];
  const isToMend = (finding: Finding): boolean => namesOf([finding]).some((name) => namesOf(failed).includes(name));
  // Its requirement's held-out tests are due, as they will be once it has landed.
  const cards = facts.cards.map((one): CardRecord => (one.id === card.id ? { ...one, status: "done" } : one));
  const held = heldCards(facts).filter(
    (one) => one.card.id === card.id || one.failures.some(({ finding }) => isToMend(finding)),
  );
  const tree = { base: facts.run.base_commit, commit: submission.commit, held };
  const result = await worker.checkTree(treeOrder({ ...facts, cards }, tree), job);
  const failures = standingFailures(result).filter((failure) => failure.card !== null || isToMend(failure.finding));
  return {
    ...proof,
    findings: [...proof.findings, ...failures.map(({ finding }) => finding)],
    examination: failures.find(({ examination }) => examination)?.examination,
  };
}
