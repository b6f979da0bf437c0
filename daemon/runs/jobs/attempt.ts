// One attempt, from its claim to the landing queue. It goes on from whichever phase the ledger holds.

import type { Reason } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { Refused } from "../../agents/asking.ts";
import type { Repo } from "../../git/repo.ts";
import { WorkerLost } from "../../host/interruption.ts";
import type { WorkLog } from "../../host/work-log.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CommitMessage, Finding, Progress, Proof, Setback, Submission } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { isBrokenBase } from "../../proof/checks/vet.ts";
import { isAppealable, standing } from "../../proof/findings.ts";
import { describeReasons, subjectOf } from "../../roles/prompt.ts";
import { projectedTip } from "../landing/projection.ts";
import { enqueue } from "../landing/queue.ts";
import { tipOfRebase } from "../landing/replay.ts";
import { commitsOfCards } from "../landing/trailers.ts";
import { failAttempt, moveAttempt, withdrawAttempt } from "../moves.ts";
import type { Lease } from "../scheduler/leases.ts";
import { fenced } from "../scheduler/leases.ts";
import { honestStop, isOwedHearing, mayAppeal, refusalToRepeat, rejection } from "../state/attempt.ts";
import { footingOf } from "../state/footing.ts";
import { sinceLanding, wholeHandoff } from "../state/handoff.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { appeal } from "./appeal.ts";
import type { Case } from "./ask.ts";
import type { AttemptParts, Current } from "./current.ts";
import { currentOf } from "./current.ts";
import { execute } from "./execute.ts";
import { exhibitsOf } from "./exhibits.ts";
import { judge } from "./judge.ts";
import { settleMessage } from "./message.ts";
import { idleRefusal, inspectWork, proveWork, withLastWords } from "./prove.ts";

/** A `Proof` by itself is ready for the queue. */
type Next = Progress | Proof | Setback;

export async function carryOut(parts: AttemptParts, lease: Lease): Promise<void> {
  const { ledger } = parts;
  for (let isHeld = true; isHeld; ) {
    const current = await currentOf(ledger, lease);
    isHeld = await takeStep(parts, lease, current).catch((error: unknown) => {
      if (current.builtOn.length === 0 || !isBrokenBase(error)) throw error;
      return waitForSupports(ledger, lease);
    });
  }
}

/** Says whether the attempt still needs its worker. */
async function takeStep(parts: AttemptParts, lease: Lease, current: Current): Promise<boolean> {
  const { ledger, repo, job } = parts;
  const { run, card, builtOn } = current;
  const { submission } = current.attempt;
  // The last daemon ended between recording a remote executor's interruption and acting on it.
  if (submission?.ending === "interrupted") throw new WorkerLost("The attempt was interrupted.");
  if (!submission) {
    // A card that mends a commit works on the new branch.
    const base = run.rebase?.mending ? tipOfRebase(run.rebase) : await projectedTip(parts, run.id, builtOn);
    if (base === null) return waitForSupports(ledger, lease);
    await execute(parts, lease, current, base);
    return true;
  }
  // No ref leads to work that holds a secret, so Git may have pruned it. The next attempt starts from the rest.
  if (submission.commit !== NO_COMMIT && !(await repo.resolve(submission.commit))) {
    await fenced(ledger, lease, (tx) => withdrawAttempt(tx, lease.card));
    return false;
  }
  const next = await review(parts, lease, current, submission).catch(blockIfRefused);
  const message = "grade" in next ? await messageOf(parts, current, submission, next) : undefined;
  await fenced(ledger, lease, (tx) => {
    if ("phase" in next) return moveAttempt(tx, lease.card, next);
    return "outcome" in next ? failOrWait(tx, current, next, job.log) : enqueue(tx, card, next, message);
  });
  return "phase" in next;
}

async function waitForSupports(ledger: Ledger, lease: Lease): Promise<false> {
  await fenced(ledger, lease, (tx) => moveAttempt(tx, lease.card, { phase: "waiting" }));
  return false;
}

/** Until the cards below it have landed, the fault may be theirs. */
async function failOrWait(tx: Tx, { run, card, builtOn }: Current, setback: Setback, log: WorkLog): Promise<void> {
  const { queued, lost } = footingOf(builtOn, builtOn.length > 0 ? await tx.cards.outlines(run.id) : []);
  const unlanded = [...queued, ...lost];
  if (unlanded.length === 0) return failAttempt(tx, card, setback, log);
  log.heading(`this counts against the card only if ${some(unlanded)} can land`);
  log.write(describeReasons(setback.reasons));
  await moveAttempt(tx, card, { phase: "waiting", setback });
}

/** A question about one card that no model will take holds up that card, and not the run. */
function blockIfRefused(error: unknown): Setback {
  if (error instanceof Refused) return rejection([error.reason]);
  throw error;
}

async function review(parts: AttemptParts, lease: Lease, current: Current, submission: Submission): Promise<Next> {
  const { ledger, repo, ask, job } = parts;
  const { run, card, progress, attempt, earlier } = current;
  const refuse = (proof: Proof, findings: Finding[]): Next =>
    (findings.every(isAppealable) && mayAppeal(run.settings, card)) || isOwedHearing(run.settings, card, findings)
      ? { phase: "appealing", proof, findings }
      : rejection(findings);

  const caseOf = async (): Promise<Case> => ({
    lease,
    attempt,
    builtOn: current.builtOn,
    subject: subjectOf(run.checklist, card),
    exhibits: exhibitsOf(repo, submission, await followedCommits(parts, current), job.log.redact),
  });
  const verify = async (proof: Proof, unwanted?: AbortSignal): Promise<Reason[]> => {
    lease.freeWorker?.();
    return judge(ledger, ask, await caseOf(), { proof, handoff: wholeHandoff([...earlier, attempt]), unwanted });
  };

  if (progress.phase === "judging") {
    const objections = await verify(progress.proof);
    return objections.length > 0 ? refuse(progress.proof, objections) : progress.proof;
  }
  if (progress.phase === "appealing") {
    const { proof, findings } = progress;
    const hearing = { findings, proof, isOwed: isOwedHearing(run.settings, card, findings) };
    return (await appeal(ledger, ask, await caseOf(), hearing)) ? { phase: "judging", proof } : rejection(findings);
  }
  const work = await inspectWork(repo, run, card, submission);
  const stop =
    honestStop(submission.handoff) ?? idleRefusal(work) ?? (await repeatedRefusal(repo, current, submission));
  if (stop) return stop;
  const proof = await proveWork(parts, lease, work, { attempts: [...earlier, attempt], verify });
  const findings = standing(proof.findings, card.waivers);
  if (findings.length > 0) return refuse(proof, withLastWords(findings, work));
  return run.settings.gates_only ? proof : { phase: "judging", proof };
}

/** The landed work that this card's is judged together with. */
async function followedCommits({ ledger, repo }: AttemptParts, { run, card }: Current): Promise<string[]> {
  const { follows } = rulesOfPurpose(card);
  if (follows.length === 0 || run.head_commit === NO_COMMIT) return [];
  const cards = (await ledger.transact((tx) => tx.cards.list(run.id))).filter(({ id }) => follows.includes(id));
  return (await commitsOfCards(repo, run, cards)).map(({ commit }) => commit);
}

async function messageOf(
  parts: AttemptParts,
  { run, card, attempt, earlier }: Current,
  { commit }: Submission,
  proof: Proof,
): Promise<CommitMessage | undefined> {
  if (commit === NO_COMMIT) return undefined;
  return settleMessage(parts, { run, card, commit, proof }, wholeHandoff([...earlier, attempt]).commit_message);
}

/** A tree that was refused gets the same answer, unless its card has been given fresh attempts since. */
async function repeatedRefusal(repo: Repo, { card, earlier }: Current, work: Submission): Promise<Setback | null> {
  const last = sinceLanding(earlier).findLast(({ outcome }) => outcome !== "interrupted");
  const refusal = last && card.attempts_used > 0 ? refusalToRepeat(card) : null;
  if (!refusal || work.commit === NO_COMMIT || last?.submission?.base_commit !== work.base_commit) return null;
  // No ref leads to work that held a secret, so Git may have pruned it.
  const refused = await repo.resolve(last.submission.commit);
  return refused && (await repo.changes(refused, work.commit)).length === 0 ? refusal : null;
}
