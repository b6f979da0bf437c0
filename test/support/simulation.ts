// A daemon's scheduler, jobs and ledger on an injected clock, with Git, the executor and the models played.
import fc from "fast-check";
import { pino } from "pino";
import { Wait } from "../../daemon/host/interruption.ts";
import type { Ledger } from "../../daemon/ledger/ledger.ts";
import { carryOut } from "../../daemon/runs/jobs/attempt.ts";
import { sweepAheadOf } from "../../daemon/runs/landing/ahead.ts";
import { landQueue } from "../../daemon/runs/landing/batch.ts";
import { moveRun } from "../../daemon/runs/moves.ts";
import { Scheduler } from "../../daemon/runs/scheduler/scheduler.ts";
import type { manualClock } from "./ledger.ts";
import type { PlayedProject } from "./played-project.ts";

const NEVER = new Promise<never>(() => {});

/** What becomes of each piece of slow work, in turn. Afterwards all goes well. */
export const Fate = fc.record({
  ms: fc.constantFrom(0, 1000, 8000, 45_000),
  // A deaf worker does not notice that it has been told to stop, and reports late.
  isDeaf: fc.boolean(),
  kind: fc.constantFrom("fine", "fine", "fine", "fine", "fails", "waits", "throws"),
});

/** One daemon's life. Once it is dead, nothing that it started is heard of again. `moreJobs` replace the played ones. */
export function daemon(
  ledger: Ledger,
  clock: ReturnType<typeof manualClock>,
  fates,
  git: PlayedProject,
  moreJobs = (_) => ({}),
) {
  let isDead = false;
  const stopListening: (() => void)[] = [];
  const own = {
    transact: (work) => (isDead ? NEVER : ledger.transact(work).then((result) => (isDead ? NEVER : result))),
    notice: async () => {},
    onEvent: (listener) => stopListening[stopListening.push(ledger.onEvent(listener)) - 1],
  };
  const ownClock = { ...clock, after: (ms, callback) => clock.after(ms, () => isDead || callback()) };
  const slow = async (signal: AbortSignal) => {
    const { ms, isDeaf, kind } = fates.shift() ?? { ms: 1000, kind: "fine" };
    await new Promise<void>((resolve) => {
      ownClock.after(ms, resolve);
      if (!isDeaf) signal.addEventListener("abort", () => resolve());
    });
    if (!isDeaf) signal.throwIfAborted();
    if (kind === "waits") throw new Wait("usage_limit", "Later.", null);
    if (kind === "throws") throw new Error("A fault.");
    return kind === "fine";
  };
  const become = (move) => (run) =>
    own.transact(async (tx) => {
      const now = await tx.runs.get(run.id);
      if (now.status === run.status) await moveRun(tx, now, move);
    });
  const partsFor = (signal: AbortSignal) => playedParts(own, git, signal, (job) => slow(job?.signal ?? signal));
  const jobs = {
    baseline: async (_, letCardsStart) => letCardsStart(),
    attempt: (_, lease, signal) => carryOut(partsFor(signal), lease),
    land: (run, signal, superseded) => landQueue(partsFor(signal), run.id, superseded),
    sweepAhead: (_, card, signal) => sweepAheadOf(partsFor(signal), card),
    replan: (_, card) => own.transact((tx) => tx.cards.update(card, { replanned: true, looked_behind: true })),
    close: become("block"),
    stop: become("stop"),
    ...moreJobs(partsFor),
  };
  const scheduler = new Scheduler({ ledger: own, clock: ownClock, jobs, log: pino({ enabled: false }) } as never, 16);
  scheduler.start();
  return {
    ledger: own,
    scheduler,
    /** For a person's command, which nothing aborts. */
    parts: partsFor(new AbortController().signal),
    kill() {
      isDead = true;
      for (const stop of stopListening) stop();
    },
  };
}

function playedParts(ledger, git: PlayedProject, signal: AbortSignal, goesWell: (job?) => Promise<boolean>) {
  const job = { signal, log: { heading() {}, write() {} } };
  const worker = git.worker(goesWell);
  const replies = {
    verifier: async ({ input }) => {
      const score = (await goesWell()) ? "satisfied" : "not_satisfied";
      return {
        scores: /^Score: (.*)\.$/m
          .exec(input)![1]!
          .split(", ")
          .map((id) => ({ id, score })),
      };
    },
    executor: async ({ input }) => ({
      stance: input.includes("tests_amended") ? "dispute" : "concede",
      argument: "",
      evidence: [],
    }),
    arbiter: async () => ({ decision: (await goesWell()) ? "overturn" : "uphold", explanation: "", clarification: "" }),
  };
  const ask = (role: string, question) => replies[role](question);
  const roles = { withExecutorModel() {} };
  return {
    ledger,
    repo: git.repo,
    worker,
    roles,
    goesWell,
    ask,
    job,
    rivalLog: () => job.log,
    jobFor: () => job,
    publish: async () => {},
  } as never;
}
