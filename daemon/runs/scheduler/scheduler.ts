import type { RunEvent } from "../../../shared/protocol/events.ts";
import type { ReasonCode } from "../../../shared/protocol/run.ts";
import { toPlan } from "../../../shared/view/run-view.ts";
import { isGitFailure } from "../../git/git.ts";
import { type Clock, pause } from "../../host/clock.ts";
import { Canceled, Interruption, WorkerLost } from "../../host/interruption.ts";
import type { Log } from "../../host/log.ts";
import type { CardOutline } from "../../ledger/cards.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { CardKey, RunRecord } from "../../ledger/records.ts";
import { markBatch } from "../landing/queue.ts";
import { moveCard, moveRun } from "../moves.ts";
import { isQueued } from "../state/attempt.ts";
import { agenda, type CardJob, canMoveOn, cardsInPlay, dependenciesMet } from "./agenda.ts";
import { interrupt } from "./interrupt.ts";
import { claim, type Lease, LeaseLost, release, renewing } from "./leases.ts";

/** The slow work, which the scheduler starts and never waits for. Each job records its own result. */
export interface Jobs {
  plan(run: RunRecord, signal: AbortSignal): Promise<void>;
  /** Calls `letCardsStart` once they need wait no longer, at the latest when it has succeeded. */
  baseline(run: RunRecord, letCardsStart: () => void, signal: AbortSignal): Promise<void>;
  vet(run: RunRecord, card: CardKey, signal: AbortSignal): Promise<void>;
  attempt(run: RunRecord, lease: Lease, signal: AbortSignal): Promise<void>;
  replan(run: RunRecord, card: CardKey, signal: AbortSignal): Promise<void>;
  /** Takes one batch from the landing queue. */
  land(run: RunRecord, signal: AbortSignal): Promise<void>;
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
  /** Null for a job of the whole run. A run has one of those at a time, beside its planning, and they take no worker. */
  cardId: string | null;
  slot: number;
  /** It runs elsewhere, so this machine's limit does not count it. */
  isRemote?: boolean;
  lease?: Lease;
  work(signal: AbortSignal): Promise<void>;
}

interface Running extends Order {
  abort: AbortController;
}

/** What is known of a run only while it is active. A new daemon finds it out again. */
interface Memory {
  cardsMayStart?: boolean;
  /** It has failed while the run was stopping, and would fail again. */
  cannotLand?: boolean;
  /** How long its last baseline or landing took. */
  sweepMs?: number;
  /** Since when a card has waited for a landing that has not begun. */
  queuedAtMs?: number;
  /** The jobs that Git has failed, by `nameOf`, until they next succeed. */
  failedByGit?: Set<string>;
}

/** A run that stops for one of these ends its jobs at once, and lands no more. */
const ABORTING: readonly (ReasonCode | undefined)[] = ["canceled_by_user", "sweep_failing"];

const RETRY_MS = 5000;
const MAX_GATHER_MS = 30_000;
/** A wake-up time is on the wall clock, which moves on while the machine sleeps. */
const WALL_CLOCK_CHECK_MS = 60_000;

/** The one reconcile loop. Events only wake it; passes never overlap, and start-up is an ordinary pass. */
export class Scheduler {
  readonly #running = new Set<Running>();
  /** Also holds the jobs that lost their lease and have yet to notice. */
  readonly #unfinished = new Set<Promise<void>>();
  readonly #memories = new Map<string, Memory>();
  #pass: Promise<void> | null = null;
  #isDue = false;
  #isStopped = false;
  #cancelTimer = (): void => {};

  constructor(
    private readonly parts: { ledger: Ledger; clock: Clock; log: Log; jobs: Jobs },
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
    const queues: { run: RunRecord; steps: CardJob[] }[] = [];
    const runs = await tx.runs.active();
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
      const isHeld = ({ kind }: CardJob): boolean => kind === "vet" && !memory.cardsMayStart;
      const hasMoreToPlan = run.status === "running" && toPlan(run.checklist.requirements, cards).length > 0;
      if (hasMoreToPlan && !jobs.some((job) => job.kind === "plan"))
        orders.push({ kind: "plan", runId: run.id, cardId: null, slot: 0, work: this.#runJob("plan", run, memory) });
      const own = jobs.find((job) => job.cardId === null && job.kind !== "plan")?.kind;
      const isBusy = jobs.length > 0 || hasMoreToPlan;
      const next = !own && (steps.some(isHeld) ? "baseline" : nextRunJob(run, cards, isBusy, memory));
      const gatherMs = next === "land" && run.status === "running" ? gatherLeftMs(cards, memory, clock.awakeMs()) : 0;
      if (gatherMs > 0) waitsMs.push(gatherMs);
      else if (next)
        orders.push({ kind: next, runId: run.id, cardId: null, slot: 0, work: this.#runJob(next, run, memory) });
      const isFree = (step: CardJob): boolean => !isHeld(step) && !jobs.some((job) => job.cardId === step.card.id);
      // Only these two go side by side with cards.
      if (!own || own === "baseline" || own === "land") queues.push({ run, steps: steps.filter(isFree) });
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

  /** Takes back lost leases and a batch that nobody sweeps, and readies the cards whose dependencies have landed. */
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
    const ready = run.status === "running" ? dependenciesMet(cards) : [];
    for (const card of ready) await moveCard(tx, card, "ready");
    const isLanding = [...this.#running].some((job) => job.runId === run.id && job.kind === "land");
    if (!isLanding && cards.some(({ phase }) => phase === "sweeping")) await markBatch(tx, run.id, []);
    return lost.length + ready.length > 0 ? tx.cards.outlines(run.id) : cards;
  }

  #runJob(kind: RunJob, run: RunRecord, memory: Memory): Order["work"] {
    const { jobs, clock } = this.parts;
    const letCardsStart = (): void => {
      memory.cardsMayStart = true;
      this.wake();
    };
    return async (signal) => {
      const startedMs = clock.awakeMs();
      if (kind !== "plan") memory.queuedAtMs = undefined;
      await (kind === "baseline" ? jobs.baseline(run, letCardsStart, signal) : jobs[kind](run, signal));
      if (kind === "baseline" || kind === "land") memory.sweepMs = clock.awakeMs() - startedMs;
    };
  }

  /** Gives each free worker to the run that has the fewest, so that no run starves another. */
  async #staff(tx: Tx, queues: { run: RunRecord; steps: CardJob[] }[], orders: Order[]): Promise<void> {
    for (;;) {
      const workers = [...this.#running, ...orders].filter((job) => job.cardId !== null);
      const slotsOf = (run: RunRecord): number[] =>
        workers.filter((job) => job.runId === run.id).map((job) => job.slot);
      const isFull = workers.filter((job) => !job.isRemote).length >= this.maxWorkers;
      const [next] = queues
        .filter(({ run }) => !isFull || isRemote(run))
        .filter(({ run, steps }) => steps.length > 0 && slotsOf(run).length < run.settings.workers)
        .sort((a, b) => slotsOf(a.run).length - slotsOf(b.run).length);
      const step = next?.steps.shift();
      if (!next || !step) return;
      let slot = 1;
      while (slotsOf(next.run).includes(slot)) slot += 1;
      const order = await this.#order(tx, next.run, step, slot);
      if (order) orders.push(order);
    }
  }

  async #order(tx: Tx, run: RunRecord, { kind, card }: CardJob, slot: number): Promise<Order | null> {
    const { ledger, clock, jobs } = this.parts;
    const place = { kind, runId: run.id, cardId: card.id, slot, isRemote: isRemote(run) };
    if (kind !== "attempt") return { ...place, work: (signal) => jobs[kind](run, card, signal) };
    const lease = await claim(tx, card, isRemote(run) ? "queued" : `local-${slot}`, clock.awakeMs());
    return (
      lease && {
        ...place,
        lease,
        work: (signal) => renewing(ledger, clock, lease, () => jobs.attempt(run, lease, signal)),
      }
    );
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

type RunJob = "plan" | "baseline" | "land" | "rebase" | "close" | "stop";

/** Landing needs no model, so it goes on during a wait, and a stopping run finishes it. */
function nextRunJob(run: RunRecord, cards: CardOutline[], isBusy: boolean, memory: Memory): RunJob | null {
  const { status } = run;
  const mayLand = status !== "stopping" || !(memory.cannotLand || ABORTING.includes(run.reason?.code));
  if (mayLand && cards.some(({ phase }) => isQueued(phase))) return "land";
  if (isBusy) return null;
  if (status === "running" && canMoveOn(cardsInPlay(run, cards), run.settings)) return null;
  if (status === "running") return run.rebase ? "rebase" : "close";
  return status === "planning" ? "plan" : status === "stopping" ? "stop" : null;
}

/** A card that just misses a batch waits for two sweeps, so a batch waits a part of one for cards that are nearly there. */
function gatherLeftMs(cards: CardOutline[], memory: Memory, nowMs: number): number {
  if (!cards.some(({ phase }) => phase === "proving" || phase === "judging")) return 0;
  memory.queuedAtMs ??= nowMs;
  return memory.queuedAtMs + Math.min(Math.round((memory.sweepMs ?? 0) / 3), MAX_GATHER_MS) - nowMs;
}

function changesAgenda(event: RunEvent): boolean {
  // An attempt that leaves the queue to appeal keeps its status, and shows no phase until a worker has it.
  if (event.type === "card_changed") return event.from !== event.state.status || event.state.phase === null;
  return ["run_created", "run_changed", "planned", "ordered"].includes(event.type);
}
