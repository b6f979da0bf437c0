import fc from "fast-check";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { Wait } from "../../daemon/host/interruption.ts";
import { endAttempt, failAttempt, moveAttempt, moveCard, moveRun } from "../../daemon/runs/moves.ts";
import { claim, fenced, LEASE_TTL_MS, type Lease, LeaseLost, release } from "../../daemon/runs/scheduler/leases.ts";
import { type Jobs, Scheduler } from "../../daemon/runs/scheduler/scheduler.ts";
import { addRun, openLedger } from "../support/ledger.ts";

const landUnder = (ledger, lease: Lease) =>
  fenced(ledger, lease, async (tx) => {
    await endAttempt(tx, lease.card, "passed");
    await moveCard(tx, await moveCard(tx, lease.card, "submit"), "land");
  });

/** The real scheduler and ledger, with attempts that last until the test ends them. */
function scheduling(maxWorkers = 16) {
  const { ledger, clock } = openLedger();
  const started: { lease: Lease; signal: AbortSignal; land(): Promise<void>; fail(error: Error): void }[] = [];
  const unexpected = () => Promise.reject(new Error("This job was not expected."));
  const jobs: Jobs = {
    plan: unexpected,
    baseline: async (_, letCardsStart) => letCardsStart(),
    land: unexpected,
    vet: unexpected,
    replan: unexpected,
    stop: unexpected,
    close: (run) => ledger.transact(async (tx) => void (await moveRun(tx, run, "complete"))),
    attempt: (_, lease, signal) =>
      new Promise((resolve, fail) => {
        const land = () => landUnder(ledger, lease).then(resolve);
        signal.addEventListener("abort", () => signal.reason instanceof LeaseLost || fail(signal.reason));
        started.push({ lease, signal, land, fail });
      }),
  };
  const scheduler = new Scheduler({ ledger, clock, jobs, log: pino({ enabled: false }) }, maxWorkers);
  onTestFinished(() => {
    for (const attempt of started) attempt.fail(new LeaseLost(attempt.lease.card));
    return scheduler.stop();
  });
  const begin = () => {
    scheduler.start();
    return clock.advance(0);
  };
  return {
    ledger,
    clock,
    scheduler,
    started,
    begin,
    names: () => started.map(({ lease }) => `${lease.card.run_id} ${lease.card.id}`),
  };
}

test("50 workers that act on stale readings, and lose their leases at any moment, land each card once", async () => {
  const { ledger } = openLedger();
  const cards = await addRun(ledger, "run_a", Array(20).fill({}));
  const draws = fc.sample(fc.nat(5), { seed: 1, numRuns: 5000 });
  let drawn = 0;
  const draw = () => draws[drawn++ % draws.length]!;
  const dawdle = async () => {
    for (let turns = draw(); turns > 0; turns--) await ledger.transact(async () => {});
  };
  const tally = { beaten: 0, late: 0, landed: [] as string[] };
  const race = async (worker: number) => {
    for (;;) {
      const ready = (await ledger.transact((tx) => tx.cards.outlines("run_a"))).filter(
        ({ status }) => status === "ready",
      );
      const card = ready[draw() % ready.length];
      if (!card) return;
      await dawdle();
      const lease = await ledger.transact((tx) => claim(tx, card, `w${worker}`, 0));
      tally.beaten += Number(!lease);
      if (!lease) continue;
      if (draw() < 2) await ledger.transact((tx) => release(tx, card));
      await dawdle();
      await landUnder(ledger, lease).then(
        () => tally.landed.push(card.id),
        (error) => expect([error instanceof LeaseLost, tally.late++][0]).toBe(true),
      );
    }
  };
  await Promise.all(Array.from({ length: 50 }, (_, worker) => race(worker)));
  expect(tally.landed.sort()).toEqual(cards.map(({ id }) => id).sort());
  // Without these, nobody raced.
  expect(Math.min(tally.beaten, tally.late)).toBeGreaterThan(3);
  const outcomes = (await ledger.transact((tx) => tx.attempts.list("run_a"))).map(({ outcome }) => outcome);
  expect(outcomes.sort()).toEqual([...Array(tally.late).fill("interrupted"), ...Array(20).fill("passed")]);
});

test("cards that conflicted are tried again one at a time, and one that conflicts twice goes alone", async () => {
  const { ledger, clock, started, begin } = scheduling();
  await addRun(ledger, "run_a", Array(7).fill({}));
  const last = (id: string) => started.findLast(({ lease }) => lease.card.id === id)!;
  const working = async () => {
    await clock.advance(0);
    return (await ledger.transact((tx) => tx.cards.outlines("run_a"))).flatMap(({ id, phase }) => (phase ? id : []));
  };
  const conflict = async (id: string) => {
    const { lease, fail } = last(id);
    await fenced(ledger, lease, async (tx) => {
      await moveAttempt(tx, await moveCard(tx, lease.card, "submit"), { phase: "proving" });
      const setback = { outcome: "conflict", reasons: [{ code: "conflict", message: "" }] };
      await failAttempt(tx, lease.card, setback as never, { heading() {}, write() {} } as never);
    });
    fail(new LeaseLost(lease.card));
    return working();
  };
  const land = (id: string) => last(id).land().then(working);
  await begin();
  expect(await conflict("T1")).toEqual(["T1", "T2", "T3"]);
  expect(await conflict("T2")).toEqual(["T1", "T3", "T4"]);
  expect(await conflict("T1")).toEqual(["T3", "T4"]);
  expect(await land("T3")).toEqual(["T4"]);
  expect(await land("T4")).toEqual(["T1"]);
  expect(await land("T1")).toEqual(["T2", "T5", "T6"]);
});

test("a worker that renews its lease keeps its card", async () => {
  const { ledger, clock, started, begin } = scheduling();
  await addRun(ledger, "run_a", [{}]);
  await begin();
  await clock.advance(10 * LEASE_TTL_MS);
  expect(started.map(({ signal }) => signal.aborted)).toEqual([false]);
});

test("a late worker is fenced off, and its card is taken up again at no cost", async () => {
  const { ledger, clock, scheduler, started, begin } = scheduling();
  const [card] = await addRun(ledger, "run_a", [{}]);
  await begin();
  clock.stall(LEASE_TTL_MS);
  scheduler.wake();
  await clock.advance(0);

  const [late, next] = started;
  expect(late!.signal.reason).toBeInstanceOf(LeaseLost);
  await expect(late!.land()).rejects.toThrow(LeaseLost);
  expect(await ledger.transact((tx) => tx.cards.get(card!))).toMatchObject({
    status: "in_progress",
    attempts_used: 0,
  });
  expect((await ledger.transact((tx) => tx.openAttempts.of(card!)))!.lease_token).toBe(next!.lease.token);
  expect((await ledger.transact((tx) => tx.attempts.list("run_a"))).map(({ outcome }) => outcome)).toEqual([
    "interrupted",
    null,
  ]);
});

test("the longest remaining chain goes first, and a card waits for its parents", async () => {
  const { ledger, clock, started, begin, names } = scheduling();
  await addRun(ledger, "run_a", [{}, {}, { depends_on: ["T2"] }, { depends_on: ["T3"] }], 1);
  await begin();
  for (let index = 0; index < 4; index++) {
    expect(started).toHaveLength(index + 1);
    await started[index]!.land();
    await clock.advance(0);
  }
  expect(names()).toEqual(["run_a T2", "run_a T3", "run_a T1", "run_a T4"]);
  expect((await ledger.transact((tx) => tx.runs.get("run_a"))).status).toBe("complete");
});

test("runs share the daemon's workers evenly, each within its own limit", async () => {
  const { ledger, begin, names } = scheduling(5);
  await addRun(ledger, "run_a", Array(9).fill({}), 9);
  await addRun(ledger, "run_b", Array(9).fill({}), 9);
  await addRun(ledger, "run_c", Array(9).fill({}), 1);
  await begin();
  expect(names().sort()).toEqual(["run_a T1", "run_a T2", "run_b T1", "run_b T2", "run_c T1"]);
});

test("a usage limit puts the run to sleep until its reset, or with back-off, and costs no attempt", async () => {
  const { ledger, clock, started, begin } = scheduling();
  const [card] = await addRun(ledger, "run_a", [{}]);
  const sleepsFor = async (ms: number, until: Date | null) => {
    const before = started.length;
    started.at(-1)!.fail(new Wait("usage_limit", "Limited.", until));
    await clock.advance(ms - 1);
    expect([(await ledger.transact((tx) => tx.runs.get("run_a"))).status, started.length]).toEqual(["waiting", before]);
    await clock.advance(1);
    expect(started).toHaveLength(before + 1);
  };
  await begin();
  await sleepsFor(15_000, null);
  await sleepsFor(30_000, null);
  await sleepsFor(3_600_000, new Date(clock.now().getTime() + 3_600_000));
  expect((await ledger.transact((tx) => tx.cards.get(card!))).attempts_used).toBe(0);
});
