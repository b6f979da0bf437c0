import type { RunEvent } from "../../../shared/protocol/events.ts";
import { isGitFailure } from "../../git/git.ts";
import { type Clock, pause } from "../../host/clock.ts";
import { Canceled, Interruption, WorkerLost } from "../../host/interruption.ts";
import type { Log } from "../../host/log.ts";
import type { CardOutline } from "../../ledger/cards.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CardKey, RunRecord } from "../../ledger/records.ts";
import { markBatch } from "../landing/queue.ts";
import { moveRun } from "../moves.ts";
import { supportsFor } from "../state/footing.ts";
import { agenda, type CardJob, cardsInPlay } from "./agenda.ts";
import { followOtherCards } from "./follow-cards.ts";
import { interrupt } from "./interrupt.ts";
import { claim, type Lease, LeaseLost, release, renewing } from "./leases.ts";
import type { RunJob, RunMemory, RunSnapshot } from "./run-jobs.ts";
import {
  ABORTING,
  attemptName,
  cardToSweepAhead,
  dueRunJobs,
  gatherLeftMs,
  isLandingSuperseded,
  isSweepAheadOutdated,
  queuedAttempts,
} from "./run-jobs.ts";

/** The slow work, which the scheduler starts and never waits for. Each job records its own result. */
export interface Jobs {
  plan(run: RunRecord, signal: AbortSignal): Promise<void>;
  /** Calls `letCardsStart` once they need wait no longer, at the latest when it has succeeded. */
  baseline(run: RunRecord, letCardsStart: () => void, signal: AbortSignal): Promise<void>;
  vet(run: RunRecord, card: CardKey, signal: AbortSignal): Promise<void>;
  attempt(run: RunRecord, lease: Lease, signal: AbortSignal): Promise<void>;
  replan(run: RunRecord, card: CardKey, signal: AbortSignal): Promise<void>;
  /** Takes one batch from the landing queue. Once `superseded` aborts, it may leave that batch for a larger one. */
  land(run: RunRecord, signal: AbortSignal, superseded: AbortSignal): Promise<void>;
  /** Begins the last landing's sweep beside the proof of the last card. */
  sweepAhead(run: RunRecord, card: CardKey, signal: AbortSignal): Promise<void>;
  /** Takes a rebase one step further. No attempt is open. */
  rebase(run: RunRecord, signal: AbortSignal): Promise<void>;
  /** No card can move: run the closing check, and end the run. */
  close(run: RunRecord, signal: AbortSignal): Promise<void>;
  /** A stopping run has no job left. */
  stop(run: RunRecord): Promise<void>;
}

interface Order {
  kind: keyof Jobs;
  runId: string;
  /** Null for a job of the whole run. */
  cardId: string | null;
  /** The numbers of the workers that it takes. */
  slots: number[];
  /** It runs elsewhere, so this machine's limit does not count it. */
  isRemote?: boolean;
  lease?: Lease;
  work(signal: AbortSignal): Promise<void>;
}

/** The jobs that wait for one run's workers. */
interface Queue {
  run: RunRecord;
  cards: CardOutline[];
  steps: CardJob[];
}

interface Running extends Order {
  abort: AbortController;
}

const RETRY_MS = 5000;
/** A wake-up time is on the wall clock, which moves on while the machine sleeps. */
const WALL_CLOCK_CHECK_MS = 60_000;

/** The one reconcile loop. Events only wake it; passes never overlap, and start-up is an ordinary pass. */
export class Scheduler {
  readonly #running = new Set<Running>();
  /** Also holds the jobs that lost their lease and have yet to notice. */
  readonly #unfinished = new Set<Promise<void>>();
  readonly #memories = new Map<string, RunMemory>();
  #pass: Promise<void> | null = null;
  #isDue = false;
  #isStopped = false;
  #cancelTimer = (): void => {};

  constructor(
    private readonly parts: { ledger: Ledger; clock: Clock; log: Log; jobs: Jobs; keepAwake?(isWanted: boolean): void },
    /** For all runs together. */
    private readonly maxWorkers: number,
  ) {}

  start(): void {
    this.parts.ledger.onEvent((event) => changesAgenda(event) && this.wake());
    this.wake();
  }

  wake(): void {
    this.#isDue = true;
    this.#pass ??= Promise.resolve().then(() => this.#loop());
  }

  /** Interrupts every job, and waits until each has recorded where it got to. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#pass;
    this.#cancelTimer();
    for (const job of this.#running) job.abort.abort(new Error("The daemon is stopping."));
    await Promise.all(this.#unfinished);
  }

  async #loop(): Promise<void> {
    const { ledger, clock, log } = this.parts;
    while (this.#isDue && !this.#isStopped) {
      this.#isDue = false;
      const waitsMs: number[] = [];
      try {
        for (const order of await ledger.transact((tx) => this.#reconcile(tx, waitsMs))) this.#launch(order);
      } catch (error) {
        log.error({ err: error }, "a scheduling pass failed");
        waitsMs.push(RETRY_MS);
      }
      this.#cancelTimer();
      if (waitsMs.length > 0) this.#cancelTimer = clock.after(Math.min(...waitsMs), () => this.wake());
    }
    this.#pass = null;
  }

  /** Applies the automatic moves, and gives the jobs to start. Adds to `waitsMs` when it should look again. */
  async #reconcile(tx: Tx, waitsMs: number[]): Promise<Order[]> {
    const { clock } = this.parts;
    const orders: Order[] = [];
    const queues: Queue[] = [];
    const runs = await tx.runs.active();
    this.parts.keepAwake?.(runs.length > 0);
    for (const id of this.#memories.keys()) if (!runs.some((run) => run.id === id)) this.#memories.delete(id);
    for (const active of runs) {
      const run = await this.#wakeIfDue(tx, active, waitsMs);
      const cards = await this.#advance(tx, run, waitsMs);
      const jobs = [...this.#running].filter((job) => job.runId === run.id);
      if (ABORTING.includes(run.reason?.code))
        for (const job of jobs) job.abort.abort(new Canceled("The run was canceled."));
      for (const { lease, abort } of jobs) {
        if (lease && !cards.some((card) => card.lease_token === lease.token))
          abort.abort(new Canceled("The attempt was withdrawn."));
      }

      const memory = this.#memories.get(run.id) ?? {};
      this.#memories.set(run.id, memory);
      const steps = run.status === "running" ? agenda(cardsInPlay(run, cards), run.settings) : [];
      const needsBaseline = ({ kind, card }: CardJob): boolean =>
        !memory.cardsMayStart && (kind === "vet" || (kind === "attempt" && card.last_attempt === null));
      // Vetting a gate costs no model, so it goes on beside the baseline.
      const isHeld = (step: CardJob): boolean => step.kind === "attempt" && needsBaseline(step);
      const running = jobs.map(({ kind }) => kind);
      const state = { run, cards, memory, running, needsBaseline: steps.some(needsBaseline) };
      if (isLandingSuperseded(state))
        memory.landing?.superseded.abort(new Canceled("A larger batch is swept instead."));
      orders.push(...this.#sweepAhead(state, jobs));
      for (const kind of dueRunJobs(state)) {
        const gatherMs = kind === "land" && run.status === "running" ? gatherLeftMs(cards, memory, clock.awakeMs()) : 0;
        if (gatherMs > 0) waitsMs.push(gatherMs);
        else orders.push({ kind, runId: run.id, cardId: null, slots: [], work: this.#runJob(kind, state) });
      }
      const isFree = (step: CardJob): boolean => !isHeld(step) && !jobs.some((job) => job.cardId === step.card.id);
      const isAlone = running.some((kind) => kind === "rebase" || kind === "close" || kind === "stop");
      if (!isAlone) queues.push({ run, cards, steps: steps.filter(isFree) });
    }
    await this.#staff(tx, queues, orders);
    return orders;
  }

  async #wakeIfDue(tx: Tx, run: RunRecord, waitsMs: number[]): Promise<RunRecord> {
    if (run.status !== "waiting") return run;
    const leftMs = Date.parse(run.wake_at ?? tx.now) - Date.parse(tx.now);
    // With the clock set back, the wait would grow by as much. Trying too soon costs only another wait.
    if (leftMs <= 0 || (await tx.events.statusSince(run.id)) > tx.now) return moveRun(tx, run, "wake");
    waitsMs.push(Math.min(leftMs, WALL_CLOCK_CHECK_MS));
    return run;
  }

  /** Takes back lost leases and a batch that nobody sweeps, and makes the moves that follow from other cards. */
  async #advance(tx: Tx, run: RunRecord, waitsMs: number[]): Promise<CardOutline[]> {
    const cards = await tx.cards.outlines(run.id);
    const leftMs = (card: CardOutline): number => (card.lease_expires_ms ?? 0) - this.parts.clock.awakeMs();
    const held = cards.filter((card) => card.lease_token !== null);
    const lost = held.filter((card) => leftMs(card) <= 0);
    waitsMs.push(...held.map(leftMs).filter((ms) => ms > 0));
    for (const card of lost) {
      await release(tx, card, isRemote(run));
      const late = [...this.#running].find((job) => job.lease?.token === card.lease_token);
      if (late && this.#running.delete(late)) late.abort.abort(new LeaseLost(card));
    }
    const isLanding = [...this.#running].some((job) => job.runId === run.id && job.kind === "land");
    if (!isLanding && cards.some(({ phase }) => phase === "sweeping")) await markBatch(tx, run.id, []);
    return followOtherCards(tx, run, lost.length > 0 ? await tx.cards.outlines(run.id) : cards);
  }

  #runJob(kind: RunJob, { run, cards, memory }: RunSnapshot): Order["work"] {
    const { jobs, clock } = this.parts;
    const letCardsStart = (): void => {
      memory.cardsMayStart = true;
      this.wake();
    };
    const land = (signal: AbortSignal): Promise<void> => {
      memory.landing = { attempts: queuedAttempts(cards), superseded: new AbortController() };
      return jobs.land(run, signal, memory.landing.superseded.signal).finally(() => {
        memory.landing = undefined;
      });
    };
    return async (signal) => {
      const startedMs = clock.awakeMs();
      if (kind !== "plan") memory.queuedAtMs = undefined;
      if (kind === "baseline") await jobs.baseline(run, letCardsStart, signal);
      else await (kind === "land" ? land(signal) : jobs[kind](run, signal));
      if (kind === "baseline" || kind === "land") memory.sweepMs = clock.awakeMs() - startedMs;
    };
  }

  /** Starts the run's last sweep early, or ends one that is of no more use. */
  #sweepAhead(state: RunSnapshot, running: readonly Running[]): Order[] {
    const { run, memory } = state;
    const begun = running.find(({ kind }) => kind === "sweepAhead");
    if (begun && isSweepAheadOutdated(state)) begun.abort.abort(new Canceled("That tree will not be the last."));
    const card = cardToSweepAhead(state);
    if (!card) return [];
    memory.sweptAheadOf = attemptName(card);
    const work: Order["work"] = (signal) => this.parts.jobs.sweepAhead(run, card, signal);
    return [{ kind: "sweepAhead", runId: run.id, cardId: null, slots: [], work }];
  }

  /** Gives each free worker to the run that has the fewest, so that no run starves another. */
  async #staff(tx: Tx, queues: Queue[], orders: Order[]): Promise<void> {
    for (;;) {
      const [next] = queues
        .filter(({ run, steps }) => steps.length > 0 && this.#freeSlot(run, orders))
        .sort((a, b) => this.#slotsOf(a.run, orders).length - this.#slotsOf(b.run, orders).length);
      const step = next?.steps.shift();
      if (!next || !step) break;
      const order = await this.#order(tx, next, step, this.#freeSlot(next.run, orders) ?? 0);
      if (order) orders.push(order);
    }
    // A worker that is still idle now races a card's clean start.
    for (const { runId, lease, slots } of orders) {
      const { run, cards = [] } = queues.find((queue) => queue.run.id === runId) ?? {};
      const isClean = cards.some((card) => card.id === lease?.card.id && card.clean_start === lease.attempt.number);
      const spare = run && isClean && !isRemote(run) && !run.settings.computer_mode && this.#freeSlot(run, orders);
      if (!lease || !spare) continue;
      slots.push(spare);
      lease.mayRace = true;
    }
  }

  #slotsOf(run: RunRecord, orders: readonly Order[]): number[] {
    return [...this.#running, ...orders].flatMap((job) => (job.runId === run.id ? job.slots : []));
  }

  /** The lowest number among a run's idle workers; null if it has none, or this machine has none. */
  #freeSlot(run: RunRecord, orders: readonly Order[]): number | null {
    const taken = this.#slotsOf(run, orders);
    const local = [...this.#running, ...orders].flatMap((job) => (job.isRemote ? [] : job.slots));
    if (taken.length >= run.settings.workers || (!isRemote(run) && local.length >= this.maxWorkers)) return null;
    let slot = 1;
    while (taken.includes(slot)) slot += 1;
    return slot;
  }

  async #order(tx: Tx, { run, cards }: Queue, { kind, card }: CardJob, slot: number): Promise<Order | null> {
    const { ledger, clock, jobs } = this.parts;
    const place = { kind, runId: run.id, cardId: card.id, slots: [slot], isRemote: isRemote(run) };
    if (kind !== "attempt") return { ...place, work: (signal) => jobs[kind](run, card, signal) };
    const worker = isRemote(run) ? "queued" : `local-${slot}`;
    const lease = await claim(tx, card, worker, clock.awakeMs(), supportsFor(card, cards));
    if (!lease) return null;
    lease.freeWorker = () => this.#freeWorker(run, lease);
    return {
      ...place,
      lease,
      work: (signal) => renewing(ledger, clock, lease, () => jobs.attempt(run, lease, signal)),
    };
  }

  /** No more attempts go on without a worker than the run has workers, so slow judges still hold the executors back. */
  #freeWorker(run: RunRecord, lease: Lease): void {
    const attempts = [...this.#running].filter((job) => job.runId === run.id && job.lease);
    const own = attempts.find((job) => job.lease === lease);
    if (!own || attempts.filter(({ slots }) => slots.length === 0).length >= run.settings.workers) return;
    own.slots = [];
    this.wake();
  }

  #launch(order: Order): void {
    const job: Running = { ...order, abort: new AbortController() };
    this.#running.add(job);
    const finished = order
      .work(job.abort.signal)
      .then(() => {
        this.#memories.get(job.runId)?.failedByGit?.delete(nameOf(job));
      })
      .catch((error: unknown) => this.#contain(job, error))
      .finally(() => {
        this.#running.delete(job);
        this.#unfinished.delete(finished);
        this.wake();
      });
    this.#unfinished.add(finished);
  }

  /** No ref holds the trees that a job makes on its way, so a `git gc --prune=now` takes them. It can make them again. */
  #getsSecondTry(job: Running, error: unknown): boolean {
    const memory = this.#memories.get(job.runId);
    if (!memory || !isGitFailure(error) || memory.failedByGit?.has(nameOf(job))) return false;
    this.parts.log.warn({ err: error, run: job.runId, card: job.cardId }, "Git failed a job, which starts again");
    memory.failedByGit = new Set(memory.failedByGit).add(nameOf(job));
    return true;
  }

  /** A job's failure ends no more than its run, and costs its card nothing. */
  async #contain(job: Running, error: unknown): Promise<void> {
    const { ledger, clock, log } = this.parts;
    const isLost = error instanceof LeaseLost || error instanceof WorkerLost;
    const isExpected = job.abort.signal.aborted || isLost || this.#getsSecondTry(job, error);
    if (!isExpected && !(error instanceof Interruption))
      log.error({ err: error, run: job.runId, card: job.cardId }, "a job failed");
    const record = async (tx: Tx): Promise<RunRecord["status"]> => {
      const { lease } = job;
      const { status, ...run } = await tx.runs.get(job.runId);
      if (lease && (await tx.openAttempts.of(lease.card))?.lease_token === lease.token)
        await release(tx, lease.card, isRemote(run) && this.#isStopped);
      if (!isExpected) await interrupt(tx, job.runId, error);
      const memory = job.kind === "land" && this.#memories.get(job.runId);
      if (memory) memory.cannotLand = status === "stopping" || !isExpected;
      return status;
    };
    // On a full disk the record must wait for space, or the run would never say why it stalled.
    for (let isRecorded = false; !isRecorded; ) {
      const status = await ledger
        .transact(record)
        .catch((err: unknown) => log.error({ err, run: job.runId }, "a job's failure could not be recorded"));
      isRecorded = status !== undefined || job.abort.signal.aborted;
      // Nothing has changed for a run that failed to stop, so the next pass would start the same job again at once.
      const isStuck = status === "stopping" && job.kind === "stop" && !isExpected && !(error instanceof Interruption);
      if (!isRecorded || isStuck) await pause(clock, RETRY_MS, job.abort.signal).catch(() => {});
    }
  }
}

function nameOf({ kind, cardId }: Order): string {
  return `${kind} ${cardId}`;
}

function isRemote({ settings }: Pick<RunRecord, "settings">): boolean {
  return settings.temporal !== undefined;
}

function changesAgenda(event: RunEvent): boolean {
  // An attempt that leaves the queue to appeal keeps its status, and shows no phase until a worker has it.
  if (event.type === "card_changed") return event.from !== event.state.status || event.state.phase === null;
  return ["run_created", "run_changed", "planned", "ordered"].includes(event.type);
}
