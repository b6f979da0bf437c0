// A daemon's scheduler, jobs and ledger on an injected clock, with Git, the executor and the models played.
import fc from "fast-check";
import { pino } from "pino";
import { Wait } from "../../daemon/host/interruption.ts";
import type { Ledger } from "../../daemon/ledger/ledger.ts";
import { carryOut } from "../../daemon/runs/jobs/attempt.ts";
import { landQueue } from "../../daemon/runs/landing/batch.ts";
import { moveRun } from "../../daemon/runs/moves.ts";
import { Scheduler } from "../../daemon/runs/scheduler/scheduler.ts";
import { handoffSaying } from "../../shared/protocol/handoff.ts";
import type { manualClock } from "./ledger.ts";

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
  git: PlayedGit,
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
  const partsFor = (signal: AbortSignal) => playedParts(own, git, () => slow(signal));
  const jobs = {
    attempt: (_, lease, signal) => carryOut(partsFor(signal), lease),
    land: (run, signal) => landQueue(partsFor(signal), run.id),
    replan: (_, card) => own.transact((tx) => tx.cards.update(card, { replanned: true })),
    close: become("block"),
    stop: become("stop"),
    ...moreJobs(partsFor),
  };
  const scheduler = new Scheduler({ ledger: own, clock: ownClock, jobs, log: pino({ enabled: false }) } as never, 16);
  scheduler.start();
  return {
    ledger: own,
    scheduler,
    kill() {
      isDead = true;
      for (const stop of stopListening) stop();
    },
  };
}

/** A commit is the list of the cards whose work it holds. */
export class PlayedGit {
  holds = new Map<string, string[]>([["a", []]]);
  /** The trees that passed a sweep, and the size of each batch. */
  swept = new Set<string>();
  batches: number[] = [];
  made = new Map<string, { parent?: string; message?: string }>();
  /** What each attempt's executor was told. */
  briefs = new Map<string, string>();

  constructor(private natures: string[]) {}

  natureOf = (id: string) => this.natures[Number(id.slice(1)) - 1];
  treeOf = (commit: string) => this.holds.get(commit)!.toSorted().join();
  add(cards: string[], parent?: string, message?: string) {
    const id = `c${this.holds.size}_`;
    this.made.set(id, { parent, message });
    this.holds.set(id, cards);
    return id;
  }

  #log(base?: string, head?: string): string[] {
    if (head === base) return [];
    const { parent, message } = this.made.get(head!)!;
    return [...(base === `${head}^` ? [] : this.#log(base, parent)), `${head} ${parent}\n${message}`];
  }

  repo = {
    ...{ changes: async () => [{ path: "file" }], diff: async () => "", read: async () => "", setRef: async () => {} },
    git: { run: async () => "", fields: async (args: string[]) => this.#log(...args.at(-1)!.split("..")) },
    ...{ root: "/nowhere", paths: async () => [], subjects: async () => [], userSetting: async () => "hooks" },
    resolve: async (commit: string) => commit,
    commit: async (tree: string, parent: string, message: string) => this.add(this.holds.get(tree)!, parent, message),
    // What clashes with other cards clashes with a new base too.
    pick: async (onto: string, commit: string) => {
      const own = this.holds.get(commit)!.at(-1)!;
      return {
        tree: this.add([...this.holds.get(onto)!, own]),
        conflicts: this.natureOf(own) === "clashes" ? ["file"] : [],
      };
    },
    // Two cards that clash conflict, unless one was made on top of the other.
    merge: async (ours: string, theirs: string) => {
      const [here, there] = [this.holds.get(ours)!, this.holds.get(theirs)!];
      const clashes = (id: string) => this.natureOf(id) === "clashes";
      const isConflict = clashes(there.at(-1)!) && here.some((id) => clashes(id) && !there.includes(id));
      return { tree: this.add([...here, there.at(-1)!]), conflicts: isConflict ? ["file"] : [] };
    },
  };
}

function playedParts(ledger, git: PlayedGit, goesWell: () => Promise<boolean>) {
  const job = { log: { heading() {}, write() {} } };
  const worker = {
    async execute({ base, attempt, brief }) {
      git.briefs.set(`${attempt.card_id} ${attempt.number}`, brief);
      const ending = (await goesWell()) ? "finished" : "crashed";
      const commit = git.add([...git.holds.get(base)!, attempt.card_id]);
      return { submission: { base_commit: base, commit, ending, handoff: handoffSaying("") } };
    },
    prove: async () => ({
      findings: (await goesWell()) ? [] : [{ code: "gate_failed", message: "" }],
      ...{ grade: "proven", witnesses: [], passed: [], amended_tests: [], note: "" },
    }),
    vet: () => goesWell().then(() => null),
    closingCheck: () => goesWell().then(() => ({ gates: [], sweep: null, cause: null, holdout: [] })),
    async sweep({ base, commit, members }) {
      git.batches.push(members.length);
      await goesWell();
      const added = git.holds.get(commit)!.filter((id) => !git.holds.get(base)!.includes(id));
      if (added.some((id) => git.natureOf(id) === "breaks the sweep"))
        return { findings: [{ code: "regression", message: "" }], flaky_tests: [] };
      git.swept.add(git.treeOf(commit));
      const removal = (id: string) => ({ code: "tests_amended", message: id, about: { tests: [], waiver: id } });
      return { findings: added.filter((id) => git.natureOf(id) === "removes a test").map(removal), flaky_tests: [] };
    },
  };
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
    arbiter: async () => ({ decision: (await goesWell()) ? "overturn" : "uphold", reasoning: "", clarification: "" }),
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
    jobFor: () => job,
    publish: async () => {},
  } as never;
}
