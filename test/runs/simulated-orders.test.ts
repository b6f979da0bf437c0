// A person's orders, thrown at the real scheduler, planning, attempts, landing, acceptance, rebase, merge and closing check.
// SCHEDULES=10000 runs more than the usual few, and SEED others.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Wait } from "../../daemon/host/interruption.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { runView } from "../../daemon/ledger/views.ts";
import { reworded } from "../../daemon/planning/checklist/revise.ts";
import { holdForAcceptance, landAccepted } from "../../daemon/runs/commands/accept.ts";
import { giveFreshAttempts, openCard } from "../../daemon/runs/commands/card.ts";
import { addNote, addRedo } from "../../daemon/runs/commands/notes.ts";
import { orderRebase } from "../../daemon/runs/commands/rebase.ts";
import { applyChecklist } from "../../daemon/runs/commands/revise.ts";
import { stop } from "../../daemon/runs/commands/run.ts";
import { factsOf } from "../../daemon/runs/facts.ts";
import { closeRun } from "../../daemon/runs/jobs/close.ts";
import { freeCardsBehind } from "../../daemon/runs/jobs/free.ts";
import { plan } from "../../daemon/runs/jobs/plan.ts";
import { advanceRebase } from "../../daemon/runs/jobs/rebase.ts";
import { replan } from "../../daemon/runs/jobs/replan.ts";
import { vet } from "../../daemon/runs/jobs/vet.ts";
import { landQueue } from "../../daemon/runs/landing/batch.ts";
import { checkMerge, mergeCommit } from "../../daemon/runs/landing/merge-commit.ts";
import { recordMerge } from "../../daemon/runs/landing/merged.ts";
import { publish } from "../../daemon/runs/landing/tip.ts";
import { moveRun } from "../../daemon/runs/moves.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { cardsCovering, isActive, liveCards, reduce, wantedRequirements } from "../../shared/view/run-view.ts";
import { addRun, manualClock } from "../support/ledger.ts";
import { dueIn } from "../support/model.ts";
import { gateFor, PlayedProject } from "../support/played-project.ts";
import { daemon, Fate } from "../support/simulation.ts";
import { card } from "../support/world.ts";

// Looking for a hook on the real disk would take real time, and a seed would not give the same schedule twice.
vi.mock("../../daemon/proof/commit-hook.ts", async (original) => ({ ...(await original()), hooksOf: async () => [] }));

const SCHEDULES = Number(process.env.SCHEDULES ?? 40);
const RUN = "run_a";
const TRUNK = "refs/heads/trunk";
const BRANCH = `refs/heads/foreman/${RUN}`;
const ORDERS = ["add", "edit", "edit", "drop", "note", "note now", "retry", "redo", "rebase"];
/** These wait for tests, while the run goes on. */
const COMMANDS = ["accept", "accept", "merge", "merge"];
const BY_HAND = ["commit on the branch", "amend the base"];
const NATURES = ["plain", "plain", "plain", "clashes", "breaks the sweep", "hides a witness", "breaks a witness"];

const Schedule = fc.record({
  // Each card's parent, and a second requirement that it covers.
  cards: fc.array(fc.record({ parent: fc.option(fc.nat()), also: fc.option(fc.nat(), { freq: 2 }) }), {
    minLength: 1,
    maxLength: 4,
  }),
  workers: fc.integer({ min: 1, max: 3 }),
  natures: fc.array(fc.constantFrom(...NATURES), {
    minLength: 6,
    maxLength: 6,
  }),
  fates: fc.array(Fate, { maxLength: 16, size: "max" }),
  blows: fc.array(
    fc.record({
      afterMs: fc.constantFrom(0, 500, 1000, 1500, 4000, 60_000),
      kind: fc.constantFrom(...ORDERS, ...COMMANDS, ...BY_HAND, "crash", "stop", "cancel", "resume"),
      target: fc.nat(),
    }),
    { minLength: 3, maxLength: 10, size: "max" },
  ),
});

const ORDER_WHEN_BLOCKED = {
  cards: [{ parent: null, also: null }],
  workers: 1,
  natures: [],
  fates: Array(12).fill({ ms: 0, kind: "fails" }),
  blows: [{ afterMs: 60_000, kind: "edit", target: 0 }],
};

const REDO_THEN_REBASE = {
  cards: [{ parent: null, also: null }],
  workers: 1,
  natures: ["clashes"],
  fates: [],
  blows: ["redo", "rebase"].map((kind) => ({ afterMs: 60_000, kind, target: 0 })),
};

const calmly = (natures: string[], ...kinds: string[]) => ({
  cards: natures.map((_, index) => ({ parent: index > 0 ? index - 1 : null, also: null })),
  workers: 1,
  natures,
  fates: [],
  blows: kinds.map((kind) => ({ afterMs: 60_000, kind, target: natures.length - 1 })),
});
const EXAMPLES = [
  ORDER_WHEN_BLOCKED,
  REDO_THEN_REBASE,
  calmly(["plain", "hides a witness"], "merge"),
  calmly(["plain", "breaks a witness"], "accept", "accept", "merge"),
  calmly(["plain"], "amend the base", "commit on the branch", "merge", "add", "rebase", "merge"),
];

const requirement = (n: number, text = `Item ${n}.`) => ({
  id: `R${n}`,
  text,
  details: "",
  verify: null,
  keep: false,
  manual: false,
  line: n,
});

/** The planner's one card for all that is due builds on the last card that it was told of, whatever has become of that. */
const ROLES = {
  planner({ input }) {
    const id = /Number your cards from (\w+)/.exec(input)![1];
    const last = [...input.matchAll(/^(\S+) \(.*\) /gm)].at(-1)?.[1];
    const covers = dueIn({ input }).map((n) => `R${n}`);
    return { cards: [card(0, { id, covers, test_strategy: gateFor(id), depends_on: last ?? [] })] };
  },
  replanner({ input }) {
    const waiting = [...input.matchAll(/<waiting id="([^"]+)"/g)].map(([, id]) => id);
    if (waiting.length > 0) return { free: waiting.slice(1) };
    const covers = [...input.matchAll(/<requirement id="(\w+)"/g)].map(([, id]) => id);
    const { id: _, ...part } = card(0, { covers, test_strategy: /^Gate: (.*)/m.exec(input)![1] });
    return { diagnosis: "Smaller.", cards: input.includes("[answered]") ? [part] : [part, part] };
  },
};

const moveBranch = ({ ledger, repo }) =>
  publish({ ledger, host: { mutex: { hold: (_key, _signal, work) => work() } } } as never, RUN, repo);

function realJobs(partsFor) {
  const parts = (signal) => {
    const played = partsFor(signal);
    const ask = async (role, question) => {
      await played.goesWell();
      return question.schema.parse(ROLES[role](question));
    };
    const finish = (decide) => played.ledger.transact(async (tx) => decide(tx, await tx.runs.get(RUN)));
    return { ...played, env: {}, redact: String, ask, finish, publish: () => moveBranch(played) };
  };
  return {
    plan: (_, signal) => plan(parts(signal), RUN),
    vet: (run, key, signal) => vet(parts(signal), run, key),
    replan: (run, key, signal) => replan(parts(signal), run, key).then(() => freeCardsBehind(parts(signal), run, key)),
    land: (_, signal, superseded) => landQueue(parts(signal), RUN, superseded),
    rebase: (_, signal) => advanceRebase(parts(signal), RUN),
    close: (_, signal) => moveBranch(parts(signal)).then(() => closeRun(parts(signal), RUN)),
  };
}

async function order(tx, git: PlayedProject, { kind, target }, serial: number) {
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
    rebase() {
      // What clashes with other cards clashes with a new base too.
      git.commitOn(TRUNK, { shared: `trunk ${serial}` });
      return orderRebase(tx, RUN, { onto: "trunk", base: git.refs.get(TRUNK)! });
    },
  }[kind]();
}

async function accept(parts, target: number) {
  const { ledger, worker } = parts;
  const { card: held } = await ledger.transact(async (tx) => {
    const cards = await tx.cards.list(RUN);
    return holdForAcceptance(tx, RUN, cards[target % cards.length].id);
  });
  const asOrder = (work) => ledger.transact(work);
  await landAccepted({ ...parts, asOrder, withChecker: (_, work) => work(worker) }, held, "Seen");
  await moveBranch(parts);
}

/** Gives the user's branch before and after, with the files that the run and the user had changed on the run's. */
async function merge({ ledger, worker }, git: PlayedProject) {
  const facts = await ledger.transact((tx) => factsOf(tx, RUN));
  const { base_commit, head_commit } = facts.run;
  const head = git.refs.get(TRUNK)!;
  const work = Object.fromEntries(
    (await git.repo.changes(base_commit, head_commit)).map(({ path, after }) => [path, after?.blob]),
  );
  const onBranch = git.filesOf(git.refs.get(BRANCH) ?? head_commit);
  for (const file of Object.keys(onBranch)) if (file.startsWith("mine/")) work[file] = onBranch[file];
  const made = await mergeCommit(git.repo as never, facts.run, { into: "trunk", head });
  if ("code" in made) return null;
  const { failures } = await checkMerge(worker, facts, head, made);
  if (failures.some(({ excuse }) => !excuse) || git.refs.get(TRUNK) !== head) return null;
  git.refs.set(TRUNK, made.commit);
  await ledger.transact((tx) => recordMerge(tx, RUN, { into: "trunk", commit: head_commit }));
  return { before: git.filesOf(head), after: git.filesOf(made.commit), work };
}

function byHand(git: PlayedProject, kind: string, serial: number) {
  if (kind === "commit on the branch") return git.refs.has(BRANCH) && git.commitOn(BRANCH, { [`mine/${serial}`]: "" });
  if (git.refs.get(TRUNK) === "a") git.refs.set(TRUNK, git.add({}, [], "Start, without the private file"));
}

/** What must be true of whatever a client sees. */
function expectHonest(run: Run, git: PlayedProject) {
  for (const { id, text, proof, dropped } of run.requirements) {
    if (dropped) expect(proof).toBe(null);
    if (!proof || proof === "accepted") continue;
    for (const one of cardsCovering(run.cards, id)) {
      const { witnesses } = one.evidence!;
      if (proof === "proven") expect(witnesses.filter((label) => !git.passesAt(run.head_commit!, label))).toEqual([]);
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
    test_strategy: gateFor(`T${index + 1}`),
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
  // A transaction's events come together, and a view is what they add up to.
  let [view] = views;
  ledger.onEvent((event) => {
    view = reduce(view!, event);
    queueMicrotask(() => view === views.at(-1) || views.push(view!));
  });
  const merges = [];
  const faults: unknown[] = [];
  const refused = (error) => error instanceof ForemanError || error instanceof Wait || faults.push(error);

  const [left, git] = [[...fates], new PlayedProject(natures)];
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
    else if (blow.kind === "accept") accept(living.parts, blow.target).catch(refused);
    else if (blow.kind === "merge") merge(living.parts, git).then((made) => made && merges.push(made), refused);
    else if (BY_HAND.includes(blow.kind)) byHand(git, blow.kind, serial);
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
  return { views, last, git, merges, faults };
}

test("whatever is ordered and whenever, what is proven passes at the tip, a merge adds exactly the run's work, and the run ends", {
  timeout: 0,
}, async () => {
  const met = new Set<string>();
  const property = fc.asyncProperty(Schedule, async (schedule) => {
    const { views, last, git, merges, faults } = await play(schedule, met);
    expect(faults.filter((error) => (error as Error).message !== "A fault.")).toEqual([]);
    for (const { before, after, work } of merges) {
      // The user's later change to a file that was merged before is theirs to keep.
      const expected = { ...before, ...work, ...(after.shared === before.shared && { shared: before.shared }) };
      expect(after).toEqual(expected);
      met.add(before.private === undefined ? "merged without the base" : "merged");
      if (Object.keys(work).some((file) => file.startsWith("mine/"))) met.add("merged the user's commit");
    }
    expect(views.at(-1)).toEqual(last);
    for (const view of views) {
      expectHonest(view, git);
      // Only what is played to fail may stop a run.
      if (view.reason?.code === "fault") expect(view.reason.message).toBe("A fault.");
      if (view.cards.some(({ status, proof }) => status === "done" && !proof)) met.add("a grade taken away");
    }
    const open = wantedRequirements(last).filter(({ proof }) => !proof);
    const stuck = liveCards(last.cards).filter(({ blocked_reason }) => blocked_reason);
    expect([last.status, last.rebase]).toEqual([open.length > 0 || last.reason ? "blocked" : "complete", null]);
    if (open.length > 0) expect(stuck.map(({ blocked_reason }) => blocked_reason!.code)).not.toContain("outdated");
    expect(stuck.length > 0).toBe(open.length > 0);
    // Every new tree of the branch was swept, but for the user's own and those that a rebase took along unproven.
    const isRebased = last.orders!.some(({ kind }) => kind === "rebased");
    for (const { head_commit, base_commit } of isRebased ? [] : views)
      expect([git.contentOf(base_commit!), ...git.swept]).toContain(git.contentOf(head_commit!));
    for (const { commit } of last.cards.filter(({ commit }) => commit && !last.merged))
      expect(git.ancestry(last.head_commit!)).toContain(commit);
    if (last.requirements.some(({ proof }) => proof === "accepted")) met.add("accepted");
    for (const { kind } of last.orders!) met.add(kind);
    if (last.cards.some(({ replays }) => replays)) met.add("mended");
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 7),
    numRuns: SCHEDULES,
    examples: EXAMPLES.map((one) => [one]),
  });
  const states = ["running", "waiting", "stopping", "stopped", "canceled", "complete", "blocked", "rebasing"];
  const outcomes = ["executing", "proving", "judging", "sweeping", "redo", "rebased", "rebase_failed", "mended"];
  const ends = ["accepted", "a grade taken away", "merged", "merged without the base", "merged the user's commit"];
  expect([...states, ...outcomes, ...ends].filter((one) => !met.has(one))).toEqual([]);
});
