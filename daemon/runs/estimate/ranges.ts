// Scales what earlier runs took to the size and shape of new work. Pure.

import type { Range } from "../../../shared/protocol/estimate.ts";

export interface Work {
  requirements: number;
  workers: number;
  /** Null before there is a plan. `depth` is the number of cards in its longest chain. */
  plan: { cards: number; depth: number } | null;
  /** 0 where there is no project yet. */
  suiteMs: number;
}

export interface EarlierRun extends Work {
  plan: NonNullable<Work["plan"]>;
  activeMs: number;
  costUsd: number | null;
  isSameProject: boolean;
}

/** Every run sweeps its base and its last tree. */
const FIXED_SWEEPS = 2;

/** One run says little of the next, and a few say more. */
function marginFor(runs: number): number {
  return runs < 3 ? 2 : 1.5;
}

function rangeOf(guesses: readonly number[], runs: number): Range {
  return { low: Math.min(...guesses) / marginFor(runs), high: Math.max(...guesses) * marginFor(runs) };
}

/** By cards where both have a plan, and otherwise by requirements. */
function sizesOf(work: Work, earlier: EarlierRun): [now: number, then: number] {
  return work.plan ? [work.plan.cards, earlier.plan.cards] : [work.requirements, earlier.requirements];
}

/** Workers that mostly wait for a model go side by side, and those that compete for the machine do not. So both are tried. */
export function timeRangeMs(work: Work, earlier: readonly EarlierRun[]): Range {
  const guesses = earlier.flatMap((run) => {
    const [size, sizeThen] = sizesOf(work, run);
    const rounds = Math.max(Math.ceil(size / work.workers), work.plan?.depth ?? 1);
    const roundsThen = Math.max(Math.ceil(sizeThen / run.workers), work.plan ? run.plan.depth : 1);
    const ofCardsMs = Math.max(run.activeMs - FIXED_SWEEPS * run.suiteMs, 0);
    const scaled = [size / sizeThen, rounds / roundsThen].map(
      (ratio) => ofCardsMs * ratio + FIXED_SWEEPS * work.suiteMs,
    );
    // In another project the tests took another time. At worst, each card is swept by itself.
    const differenceMs = run.isSameProject ? 0 : size * (work.suiteMs - run.suiteMs);
    return [...scaled, ...scaled.map((ms) => Math.max(ms + differenceMs, FIXED_SWEEPS * work.suiteMs, ms / 4))];
  });
  return rangeOf(guesses, earlier.length);
}

/** Null unless a run has a price. */
export function costRange(work: Work, earlier: readonly EarlierRun[]): Range | null {
  const guesses = earlier.flatMap((run) => {
    const [size, sizeThen] = sizesOf(work, run);
    return run.costUsd === null ? [] : (run.costUsd * size) / sizeThen;
  });
  return guesses.length > 0 ? rangeOf(guesses, guesses.length) : null;
}
