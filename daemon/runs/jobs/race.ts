// Two executors try a card's clean start at once. The first whose work is proven becomes the attempt.

import type { MeteredJob } from "../../agents/role-client.ts";
import { Canceled } from "../../host/interruption.ts";
import type { Submission } from "../../ledger/records.ts";
import { standing } from "../../proof/findings.ts";
import { attemptRef, type ExecuteOrder, type Execution } from "../../workers/worker.ts";
import { workedOn } from "../landing/replay.ts";
import { honestStop } from "../state/attempt.ts";
import type { AttemptParts, Current } from "./current.ts";
import { idleRefusal, inspectWork, proveOrderOf } from "./prove.ts";

/** If neither is proven, the first one's work is the attempt. The other's stays under a ref of its own. */
export async function race(
  parts: AttemptParts,
  current: Current,
  order: ExecuteOrder,
  start: (order: ExecuteOrder, job: MeteredJob) => Promise<Execution>,
): Promise<Execution> {
  const { repo, job } = parts;
  const rival = { ...order, attempt: { ...order.attempt, is_rival: true } };
  await job.notice?.(`Attempt ${order.attempt.number} starts clean, and an idle worker races it.`);
  const decided = new AbortController();
  const signal = AbortSignal.any([job.signal, decided.signal]);
  let winner: ExecuteOrder | undefined;
  const enter = async (own: ExecuteOrder, ownJob: MeteredJob): Promise<Execution> => {
    const execution = await start(own, ownJob);
    // Whatever keeps the work from being proven now will be met again, and told, in the attempt's own proof.
    if (await isProven({ ...parts, job: ownJob }, current, execution.submission).catch(() => false)) {
      winner ??= own;
      decided.abort(new Canceled("The other executor's work was proven first."));
    }
    return execution;
  };
  const [first, second] = await Promise.allSettled([
    enter(order, { ...job, signal }),
    enter(rival, { ...job, signal, log: parts.rivalLog() }),
  ]);
  if (winner === rival && second.status === "fulfilled") {
    job.log.heading("the other executor's work was proven first");
    const [own, other] = [attemptRef(order.attempt), attemptRef(rival.attempt)];
    const lost = await repo.resolve(own);
    await repo.setRef(own, second.value.submission.commit);
    if (lost) await repo.setRef(other, lost);
    return second.value;
  }
  if (first.status === "rejected") throw first.reason;
  return first.value;
}

async function isProven(parts: AttemptParts, { run, card }: Current, submission: Submission): Promise<boolean> {
  const { ledger, repo, worker, job } = parts;
  if (submission.ending === "interrupted" || honestStop(submission.handoff)) return false;
  const work = await inspectWork(repo, run, card, submission);
  if (idleRefusal(work)) return false;
  const order = await proveOrderOf(repo, await ledger.transact((tx) => workedOn(tx, run.id)), work);
  const { findings } = await worker.prove({ ...order, mayAppeal: false }, job);
  return standing(findings, card.waivers).length === 0;
}
