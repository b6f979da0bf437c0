// A person's orders, thrown at the real scheduler, planning, attempts, landing, rebase and closing check in every state.
// SCHEDULES=10000 runs more than the usual few, and SEED others.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { runView } from "../../daemon/ledger/views.ts";
import { reworded } from "../../daemon/planning/checklist/revise.ts";
import { giveFreshAttempts, openCard } from "../../daemon/runs/commands/card.ts";
import { addNote, addRedo } from "../../daemon/runs/commands/notes.ts";
import { orderRebase } from "../../daemon/runs/commands/rebase.ts";
import { applyChecklist } from "../../daemon/runs/commands/revise.ts";
import { stop } from "../../daemon/runs/commands/run.ts";
import { closeRun } from "../../daemon/runs/jobs/close.ts";
import { plan } from "../../daemon/runs/jobs/plan.ts";
import { advanceRebase } from "../../daemon/runs/jobs/rebase.ts";
import { replan } from "../../daemon/runs/jobs/replan.ts";
import { vet } from "../../daemon/runs/jobs/vet.ts";
import { moveRun } from "../../daemon/runs/moves.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { cardsCovering, isActive, liveCards, reduce, wantedRequirements } from "../../shared/view/run-view.ts";
import { addRun, manualClock } from "../support/ledger.ts";
import { dueIn } from "../support/model.ts";
import { daemon, Fate, PlayedGit } from "../support/simulation.ts";
import { card } from "../support/world.ts";

// Looking for a hook on the real disk would take real time, and a seed would not give the same schedule twice.
vi.mock("../../daemon/proof/commit-hook.ts", async (original) => ({ ...(await original()), hooksOf: async () => [] }));

const SCHEDULES = Number(process.env.SCHEDULES ?? 40);
const RUN = "run_a";
const ORDERS = ["add", "edit", "edit", "drop", "note", "note now", "retry", "redo", "rebase"];

const Schedule = fc.record({
  // Each card's parent, and a second requirement that it covers.
  cards: fc.array(fc.record({ parent: fc.option(fc.nat()), also: fc.option(fc.nat(), { freq: 2 }) }), {
    minLength: 1,
    maxLength: 4,
  }),
  workers: fc.integer({ min: 1, max: 3 }),
  natures: fc.array(fc.constantFrom("plain", "plain", "plain", "clashes", "breaks the sweep"), {
    minLength: 6,
    maxLength: 6,
  }),
  fates: fc.array(Fate, { maxLength: 16, size: "max" }),
  blows: fc.array(
    fc.record({
      afterMs: fc.constantFrom(0, 500, 1000, 1500, 4000, 60_000),
      kind: fc.constantFrom(...ORDERS, "crash", "stop", "cancel", "resume"),
      target: fc.nat(),
    }),
    { minLength: 3, maxLength: 10, size: "max" },
  ),
});

const ORDER_WHEN_BLOCKED = {
  ...{
    cards: [{ parent: null, also: null }],
    workers: 1,
    natures: [],
    fates: Array(12).fill({ ms: 0, kind: "fails" }),
  },
  blows: [{ afterMs: 60_000, kind: "edit", target: 0 }],
};

const REDO_THEN_REBASE = {
  ...{ cards: [{ parent: null, also: null }], workers: 1, natures: ["clashes"], fates: [] },
  blows: ["redo", "rebase"].map((kind) => ({ afterMs: 60_000, kind, target: 0 })),
};

const requirement = (n: number, text = `Item ${n}.`) => ({
  ...{ id: `R${n}`, text, details: "", verify: null, keep: false, manual: false, line: n },
});

/** The planner's one card for all that is due builds on the last card that it was told of, whatever has become of that. */
const ROLES = {
  planner({ input }) {
    const id = /Number your cards from (\w+)/.exec(input)![1];
    const last = [...input.matchAll(/^(\S+) \(.*\) /gm)].at(-1)?.[1];
    return { cards: [card(0, { id, covers: dueIn({ input }).map((n) => `R${n}`), depends_on: last ?? [] })] };
  },
  replanner({ input }) {
    const covers = [...input.matchAll(/<requirement id="(\w+)"/g)].map(([, id]) => id);
    const { id: _, ...part } = card(0, { covers, test_strategy: /^Gate: (.*)/m.exec(input)![1] });
    return { diagnosis: "Smaller.", cards: input.includes("[answered]") ? [part] : [part, part] };
  },
};

function realJobs(partsFor) {
  const parts = (signal) => {
    const played = partsFor(signal);
    const ask = async (role, question) => {
      await played.goesWell();
      return question.schema.parse(ROLES[role](question));
    };
    const finish = (decide) => played.ledger.transact(async (tx) => decide(tx, await tx.runs.get(RUN)));
    return { ...played, env: {}, redact: String, ask, finish };
  };
  return {
    plan: (_, signal) => plan(parts(signal), RUN),
    baseline: async (_, letCardsStart) => letCardsStart(),
    vet: (run, key, signal) => vet(parts(signal).ledger, parts(signal).worker, run, key, {} as never),
    replan: (run, key, signal) => replan(parts(signal), run, key),
    rebase: (_, signal) => advanceRebase(parts(signal), RUN),
    close: (_, signal) => closeRun(parts(signal), RUN),
  };
}

async function order(tx, git: PlayedGit, { kind, target }, serial: number) {
  const { checklist } = await tx.runs.get(RUN);
  const cards = await tx.cards.list(RUN);
  const [item, { id }] = [checklist.requirements[target % checklist.requirements.length], cards[target % cards.length]];
  const revise = (requirements) => applyChecklist(tx, RUN, { ...checklist, requirements });
  const replace = (next) => item.dropped || revise(checklist.requirements.map((old) => (old === item ? next : old)));
  await {
    add: () => revise([...checklist.requirements, requirement(checklist.requirements.length + 1)]),
    edit: () => replace(reworded(item, { ...item, text: `Wording ${serial}.` })),
    drop: () => replace({ ...item, dropped: { reason: "No longer." } }),
    note: () => addNote(tx, RUN, { text: "Mind this.", now: false }),
    "note now": () => addNote(tx, RUN, { text: "Mind this.", card: id, now: true }),
    retry: async () => giveFreshAttempts(tx, await openCard(tx, RUN, id)),
    redo: () => addRedo(tx, RUN, { card: id, note: "Better." }),
    rebase: () => orderRebase(tx, RUN, { onto: "trunk", base: git.add([]) }),
  }[kind]();
}

/** What must be true of whatever a client sees. */
function expectHonest(run: Run, git: PlayedGit) {
  for (const { id, text, proof, dropped } of run.requirements) {
    if (dropped) expect(proof).toBe(null);
    if (!proof) continue;
    for (const one of cardsCovering(run.cards, id)) {
      const { verdict, number } = one.attempts.findLast(({ outcome }) => outcome === "passed")!;
      expect(verdict).toContainEqual(expect.objectContaining({ id, text, score: "satisfied" }));
      expect(git.briefs.get(`${one.id} ${number}`)).toContain(text);
    }
  }
}

async function play({ cards, workers, natures, fates, blows }, met: Set<string>) {
  const clock = manualClock();
  const ledger = new Ledger(":memory:", clock);
  const specs = cards.map(({ parent, also }, index) => ({
    ...(index > 0 && parent !== null && { depends_on: [`T${(parent % index) + 1}`] }),
    covers: [...new Set([`R${index + 1}`, `R${((also ?? index) % cards.length) + 1}`])],
  }));
  await addRun(ledger, RUN, specs, workers);
  const snapshot = () => ledger.transact(async (tx) => runView(tx, await tx.runs.get(RUN)));
  await ledger.transact(async (tx) => {
    const { settings, checklist } = await tx.runs.get(RUN);
    const requirements = cards.map((_, index) => requirement(index + 1));
    await tx.runs.update(RUN, {
      settings: { ...settings, gates_only: false, max_attempts: 2 },
      checklist: { ...checklist, requirements },
    });
  });
  const views = [await snapshot()];
  ledger.onEvent((event) => views.push(reduce(views.at(-1)!, event)));

  const [left, git] = [[...fates], new PlayedGit(natures)];
  let living = daemon(ledger, clock, left, git, realJobs);
  const resume = () =>
    ledger.transact(async (tx) => {
      const run = await tx.runs.get(RUN);
      if (run.status !== "blocked" && run.status !== "complete") await moveRun(tx, run, "resume");
    });
  for (const [serial, blow] of blows.entries()) {
    await clock.advance(blow.afterMs);
    const { status, cards: now, rebase } = views.at(-1)!;
    if (blow.kind === "crash") {
      living.kill();
      await ledger.transact((tx) => tx.openAttempts.expireLeases());
      living = daemon(ledger, clock, left, git, realJobs);
    } else if (blow.kind === "resume") await resume();
    else if (!ORDERS.includes(blow.kind)) void stop(living.ledger as never, RUN, blow.kind === "cancel");
    else {
      for (const state of [status, ...now.map(({ phase }) => phase), rebase && "rebasing"]) met.add(`${state}`);
      await ledger
        .transact((tx) => order(tx, git, blow, serial))
        .catch((error) => expect(error).toBeInstanceOf(ForemanError));
    }
  }
  for (let round = 0; round <= fates.length + 1; round++) {
    await clock.advance(16 * 60_000);
    const run = views.at(-1)!;
    if (run.status === "blocked" || run.status === "complete") break;
    if (!isActive(run)) await resume();
  }
  living.kill();
  const last = await snapshot();
  await ledger.close();
  return { views, last, git };
}

test("whatever is ordered and whenever, no grade outlives its words, nothing unswept lands, and the run ends", {
  timeout: 0,
}, async () => {
  const met = new Set<string>();
  const property = fc.asyncProperty(Schedule, async (schedule) => {
    const { views, last, git } = await play(schedule, met);
    expect(views.at(-1)).toEqual(last);
    for (const view of views) {
      expectHonest(view, git);
      // Only what is played to fail may stop a run.
      if (view.reason?.code === "fault") expect(view.reason.message).toBe("A fault.");
      if (view.head_commit !== view.base_commit) expect(git.swept).toContain(git.treeOf(view.head_commit!));
    }
    const open = wantedRequirements(last).filter(({ proof }) => !proof);
    const stuck = liveCards(last.cards).filter(({ status }) => status === "blocked");
    expect([last.status, last.rebase]).toEqual([open.length > 0 || last.reason ? "blocked" : "complete", null]);
    if (open.length > 0) expect(stuck.map(({ blocked_reason }) => blocked_reason!.code)).not.toContain("outdated");
    expect(stuck.length > 0).toBe(open.length > 0);
    // The branch has one commit for each card that has landed, on whichever base.
    const commits = await git.repo.git.fields([`${last.base_commit}..${last.head_commit}`]);
    expect(commits.map((text) => text.split(" ")[0]).sort()).toEqual(
      last.cards.flatMap(({ commit }) => commit ?? []).sort(),
    );
    for (const { kind } of last.orders!) met.add(kind);
    if (last.cards.some(({ replays }) => replays)) met.add("mended");
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 7),
    numRuns: SCHEDULES,
    examples: [[ORDER_WHEN_BLOCKED], [REDO_THEN_REBASE]],
  });
  const states = ["running", "waiting", "stopping", "stopped", "canceled", "complete", "blocked", "rebasing"];
  const outcomes = ["executing", "proving", "judging", "sweeping", "redo", "rebased", "rebase_failed", "mended"];
  expect([...states, ...outcomes].filter((one) => !met.has(one))).toEqual([]);
});
