// What is tried before any executor is paid for. It costs no attempt.

import type { Reason } from "../../../shared/protocol/run.ts";
import { count, some } from "../../../shared/util/text.ts";
import { WALKTHROUGH_GATE } from "../../app/find.ts";
import type { Repo } from "../../git/repo.ts";
import type { Clock } from "../../host/clock.ts";
import { Halt } from "../../host/interruption.ts";
import type { Job } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { CardKey, RunRecord } from "../../ledger/records.ts";
import { isBrokenBase } from "../../proof/checks/vet.ts";
import type { Worker } from "../../workers/worker.ts";
import { lacksSettings } from "../../workspaces/ignored-files.ts";
import { sweepOf } from "../../workspaces/project.ts";
import { projectedTip } from "../landing/projection.ts";
import { moveCard } from "../moves.ts";
import { hasExaminer } from "../state/attempt.ts";
import { supportsFor } from "../state/footing.ts";
import { isRepair } from "../state/purpose.ts";

/** A sweep that cannot run at all mostly says so within this time. A longer one goes on beside the first cards. */
const HEAD_START_MS = 3000;

const NO_EXAMINER: Reason = {
  code: "bad_gate",
  message: "The gate `walkthrough` is written by the examiner, and this run has none. Give the card a command.",
};

interface VetParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  job: Job;
}

/** Can the sweep see a regression, and what fails already? */
export async function takeBaseline(
  { ledger, clock, repo, worker, job }: VetParts & { clock: Clock },
  run: RunRecord,
  letCardsStart: () => void,
): Promise<void> {
  if (!sweepOf(run)) {
    if (!run.settings.holdout) return letCardsStart();
    throw new Halt("sweep_failing", "Held-out tests are run by the sweep, and none is known. Name one with --sweep.");
  }
  // The tip is known to be broken.
  const cards = await ledger.transact((tx) => tx.cards.list(run.id));
  if (cards.some((card) => isRepair(card) && card.status !== "archived")) return letCardsStart();
  const tip = { commit: run.head_commit };
  const isStart = run.head_commit === run.base_commit;
  // Another machine never gets the checkout's files, and once cards have landed, the tests are known to be of use.
  const goesWithoutFiles = Boolean(run.commands?.goes_without_files || run.settings.temporal) || !isStart;
  // The tests may well need that file, which only the whole baseline can tell.
  const mustWait = !goesWithoutFiles && (await lacksSettings({ repo, copy: run.settings.copy }));
  if (!mustWait) await worker.setUp(tip, job);
  const cancel = mustWait ? undefined : clock.after(HEAD_START_MS, letCardsStart);
  const failing = await worker.baseline({ ...tip, goesWithoutFiles }, job).finally(cancel);
  if (isStart) await noteFailures(ledger, run, failing);
  letCardsStart();
}

async function noteFailures(ledger: Ledger, run: RunRecord, failing: string[]): Promise<void> {
  if (failing.length === 0 && !run.commands?.failing_at_start) return;
  await ledger.transact(async (tx) => {
    const { commands } = await tx.runs.get(run.id);
    if (commands) await tx.runs.update(run.id, { commands: { ...commands, failing_at_start: failing } });
  });
  const message = `The sweep has ${count(failing.length, "failure")} already, which no card is blamed for: ${some(failing)}.`;
  if (failing.length > 0) await ledger.notice(run.id, message);
}

/** Before a card's first attempt: is its gate a real one? */
export async function vet(parts: VetParts, run: RunRecord, card: CardKey): Promise<void> {
  const { ledger } = parts;
  const { spec } = await ledger.transact((tx) => tx.cards.get(card));
  const gate = spec.test_strategy;
  const isUnwritten = gate === WALKTHROUGH_GATE && !hasExaminer(run.settings);
  const blocked_reason = isUnwritten ? NO_EXAMINER : await faultOfGate(parts, card, gate);
  await ledger.transact(async (tx) => {
    const now = await tx.cards.get(card);
    // A person has changed it meanwhile.
    if (now.status !== "ready" || now.spec.test_strategy !== spec.test_strategy) return;
    if (blocked_reason) await moveCard(tx, card, "block", { blocked_reason, vetted: true });
    else await tx.cards.update(card, { vetted: true });
  });
}

/** A queued card may bring the gate's program. Where those cards cannot be tried together yet, the proof will tell. */
async function faultOfGate(parts: VetParts, { run_id, id }: CardKey, gate: string): Promise<Reason | null> {
  const cards = await parts.ledger.transact((tx) => tx.cards.outlines(run_id));
  const supports = cards.flatMap((card) => (card.id === id ? supportsFor(card, cards) : []));
  const base = await projectedTip(parts, run_id, supports);
  if (base === null) return null;
  return parts.worker.vet({ base, gate }, parts.job).catch((error: unknown) => {
    if (supports.length > 0 && isBrokenBase(error)) return null;
    throw error;
  });
}
