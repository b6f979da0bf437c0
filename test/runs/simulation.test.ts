// The real scheduler, attempts, landing and ledger, on an injected clock. Git, the executor and the models are played.
// SCHEDULES=10000 runs more than the usual few, and SEED others.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { stop } from "../../daemon/runs/commands/run.ts";
import { moveRun } from "../../daemon/runs/moves.ts";
import { isToBeMoved } from "../../daemon/runs/state/footing.ts";
import type { RunEvent } from "../../shared/protocol/events.ts";
import { isActive } from "../../shared/view/run-view.ts";
import { addRun, manualClock } from "../support/ledger.ts";
import { gateFor, PlayedProject } from "../support/played-project.ts";
import { daemon, Fate } from "../support/simulation.ts";

// Looking for a hook on the real disk would take real time, and a seed would not give the same schedule twice.
vi.mock("../../daemon/proof/commit-hook.ts", async (original) => ({ ...(await original()), hooksOf: async () => [] }));

const SCHEDULES = Number(process.env.SCHEDULES ?? 40);

const Schedule = fc.record({
  parents: fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1, maxLength: 7, size: "max" }),
  workers: fc.integer({ min: 1, max: 5 }),
  // What each card's work does to the others.
  natures: fc.array(
    fc.constantFrom(
      "plain",
      "plain",
      "plain",
      "breaks the sweep",
      "breaks the sweep once",
      "clashes",
      "clashes",
      "removes a test",
    ),
    {
      minLength: 7,
      maxLength: 7,
    },
  ),
  fates: fc.array(Fate, { maxLength: 24, size: "max" }),
  blows: fc.array(
    fc.record({
      afterMs: fc.constantFrom(0, 500, 4000, 20_000),
      kind: fc.constantFrom("crash", "stall", "stall", "stop", "cancel", "resume", "clock ahead", "clock back"),
    }),
    { maxLength: 6 },
  ),
});

/** The clock is set back during a wait, and a card lands afterwards. It takes thousands of draws to meet. */
const LANDING_IN_A_WAIT = {
  parents: [[], []],
  workers: 2,
  natures: [],
  fates: [
    { ms: 0, isDeaf: false, kind: "waits" },
    { ms: 0, isDeaf: false, kind: "fine" },
    { ms: 45_000, isDeaf: false, kind: "fine" },
    { ms: 8000, isDeaf: false, kind: "waits" },
  ],
  blows: [
    { afterMs: 4000, kind: "clock ahead" },
    { afterMs: 20_000, kind: "clock back" },
  ],
};

/** A chain is built on a card that will fail its sweep, and the daemon dies at another moment of that each time. */
const CRASHES_ON_A_FAILING_PARENT = Array.from({ length: 16 }, (_, step) => ({
  parents: [[], [0], [1], [2]],
  workers: 3,
  natures: [step % 2 === 0 ? "breaks the sweep once" : "breaks the sweep", "plain", "plain", "plain"],
  fates: [1000, 1000, 1000, 8000].map((ms) => ({ ms, isDeaf: false, kind: "fine" })),
  blows: [
    { afterMs: 3000 + step * 750, kind: "crash" },
    { afterMs: 2500, kind: "crash" },
  ],
}));

async function play({ parents, workers, natures, fates, blows }) {
  const clock = manualClock();
  const ledger = new Ledger(":memory:", clock);
  const events: RunEvent[] = [];
  ledger.onEvent((event) => events.push(event));
  const specs = parents.map((picks, index) => ({
    test_strategy: gateFor(`T${index + 1}`),
    depends_on: index > 0 ? [...new Set(picks.map((pick) => `T${(pick % index) + 1}`))] : [],
  }));
  await addRun(ledger, "run_a", specs, workers);
  const read = () => ledger.transact((tx) => tx.runs.get("run_a"));
  await ledger.transact(async (tx) =>
    tx.runs.update("run_a", { settings: { ...(await tx.runs.get("run_a")).settings, gates_only: false } }),
  );

  const [left, git] = [[...fates], new PlayedProject(natures)];
  let living = daemon(ledger, clock, left, git);
  const resume = () =>
    ledger.transact(async (tx) => {
      const run = await tx.runs.get("run_a");
      if (run.status !== "blocked") await moveRun(tx, run, "resume");
    });
  const strike = {
    async crash() {
      living.kill();
      await ledger.transact((tx) => tx.openAttempts.expireLeases());
      living = daemon(ledger, clock, left, git);
    },
    // The scheduler looks before any worker has renewed its lease, so those that go on are late.
    stall() {
      clock.stall(60_000);
      living.scheduler.wake();
    },
    stop: () => void stop(living.ledger as never, "run_a", false),
    cancel: () => void stop(living.ledger as never, "run_a", true),
    resume,
    "clock ahead": () => clock.jump(400 * 86_400_000),
    "clock back": () => clock.jump(-400 * 86_400_000),
  };
  for (const { afterMs, kind } of blows) {
    await clock.advance(afterMs);
    await strike[kind]();
  }
  // Each fate may stop the run once more, or put it to sleep for up to 15 minutes.
  for (let round = 0; round <= fates.length + 1; round++) {
    await clock.advance(16 * 60_000);
    const run = await read();
    if (run.status === "blocked") break;
    if (!isActive(run)) await resume();
  }
  living.kill();
  const outcome = await ledger.transact(async (tx) => ({
    cards: await tx.cards.list("run_a"),
    attempts: await tx.attempts.list("run_a"),
    evidence: await tx.evidence.atTip(await tx.runs.get("run_a")),
  }));
  const run = await read();
  await ledger.close();
  return { ...outcome, run, events, git };
}

test("under any schedule, no card is done without a verdict and a sweep, held twice or landed twice, and the run ends", {
  timeout: 0,
}, async () => {
  let largestBatch = 0;
  let movedAndLanded = 0;
  const property = fc.asyncProperty(Schedule, async (schedule) => {
    const { run, cards, attempts, evidence, events, git } = await play(schedule);
    // The played closing check calls every end "blocked".
    expect(run.status).toBe("blocked");
    const landed = cards.filter(({ status }) => status === "done");
    for (const card of cards) {
      const own = attempts.filter(({ card_id }) => card_id === card.id);
      const passed = own.filter(({ outcome }) => outcome === "passed");
      expect(passed.map(({ verdict }) => verdict?.map(({ score }) => score))).toEqual(
        card.status === "done" ? [["satisfied"]] : [],
      );
      const marks = events.filter((event) => /^attempt_(started|ended)$/.test(event.type) && event.card_id === card.id);
      expect(marks.map(({ type }) => type)).toEqual(own.flatMap(() => ["attempt_started", "attempt_ended"]));
      expect(card.attempts_used).toBe(
        own.filter(({ outcome }) => outcome === "rejected" || outcome === "crashed").length,
      );
      // Only the card at fault is blamed, and none is overtaken for ever.
      const nature = git.natureOf(card.id);
      const codes = own.flatMap(({ reasons }) => reasons!.map(({ code }) => code));
      if (!nature?.startsWith("breaks the sweep")) expect(codes).not.toContain("regression");
      if (nature === "breaks the sweep") expect(card.status).not.toBe("done");
      for (const [index, { outcome, submission }] of own.entries()) {
        // What counts against a card was found on its parents' work as it landed.
        const isBlamed = outcome === "rejected" || outcome === "crashed";
        for (const parent of isBlamed ? card.spec.depends_on : [])
          expect(git.filesOf(submission!.base_commit)[`work/${parent}`]).toBe(
            git.filesOf(run.head_commit)[`work/${parent}`],
          );
        // Finished work whose base is lost is moved as it is, or an executor goes on from it.
        const next = own.slice(index + 1).find((one) => one.submission);
        if (!isToBeMoved(own[index]!) || submission?.ending !== "finished" || !next) continue;
        const carried = next.submission!.is_moved
          ? next.submission!.commit
          : git.carried.get(`${card.id} ${next.number}`);
        expect(git.filesOf(carried!)[`work/${card.id}`]).toBe(git.filesOf(submission.commit)[`work/${card.id}`]);
        if (next.outcome === "passed") movedAndLanded += 1;
      }
      if (nature === "removes a test" && card.status === "done")
        expect([
          evidence.cards.get(card.id)!.landing.shows,
          own.some(({ ruling }) => ruling?.decision === "overturn"),
        ]).toEqual(["checked", true]);
      const history = own.flatMap(({ outcome }) => (outcome === "interrupted" ? [] : outcome));
      expect(history.join()).not.toContain("conflict,conflict,conflict");
      const isFree = card.spec.depends_on.every((id) => landed.some((parent) => parent.id === id));
      expect(isFree ? ["done", "blocked"] : ["pending"]).toContain(card.status);
    }
    // The tip moves only to a tree that was swept, and ends with exactly the cards that are done.
    const tips = new Set(events.flatMap((event) => (event.type === "run_changed" ? event.state.head_commit : [])));
    expect([...tips].filter((tip) => tip !== "a" && !git.swept.has(git.contentOf(tip!)))).toEqual([]);
    expect(git.cardsIn(run.head_commit).sort()).toEqual(landed.map(({ id }) => id));
    largestBatch = Math.max(largestBatch, ...git.batches);
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 7),
    numRuns: SCHEDULES + CRASHES_ON_A_FAILING_PARENT.length,
    examples: [LANDING_IN_A_WAIT, ...CRASHES_ON_A_FAILING_PARENT].map((schedule) => [schedule]),
  });
  expect(largestBatch).toBeGreaterThan(2);
  expect(movedAndLanded).toBeGreaterThan(4);
});
