// Takes the messages of a run's remote workers to the ledger and the rate limiter, and answers them.
import { LRUCache } from "lru-cache";
import type { BackendServices } from "../../agents/role-client.ts";
import { pause } from "../../host/clock.ts";
import { WorkerLost } from "../../host/interruption.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Redact } from "../../host/work-log.ts";
import { WorkLog } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Meter } from "../../models/conversation.ts";
import type { Ticket } from "../../models/limiter.ts";
import { meterFor } from "../../models/spending.ts";
import {
  type Answer,
  failureOf,
  inboxQueue,
  type Note,
  packed,
  type Question,
  unpacked,
  WorkerMessage,
} from "./protocol.ts";
import { abortable, type Temporal } from "./temporal.ts";

/** A message must be answered before Temporal takes the daemon for gone, and delivers it again. */
const ANSWER_MS = 5000;
const RETRY_MS = 2000;
/** The server refuses a poll without a deadline, and ends an empty one after a minute. */
const POLL_MS = 70_000;

/** What is known of one work request. It makes one model call at a time. */
interface Sender {
  seq: number;
  answer: Promise<Answer>;
  ticket?: Promise<Ticket>;
  ended: AbortController;
  /** That of the job that waits for it. */
  log?: WorkLog;
}

export class Inbox {
  /** Only in memory: if the daemon dies between booking a call and answering its message, that call counts twice. */
  readonly #senders = new LRUCache<string, Sender>({
    max: 1000,
    memoMethod: () => ({ seq: 0, answer: Promise.resolve({}), ended: new AbortController() }),
  });

  constructor(
    private readonly parts: { ledger: Ledger; backends: BackendServices },
    private readonly runId: string,
    private readonly redact: Redact,
  ) {}

  /** The daemon polls by itself, as the SDK's worker would double its size. */
  async serve(temporal: Temporal, signal: AbortSignal): Promise<void> {
    const { sdk, connection, namespace } = temporal;
    const { clock, log } = this.parts.backends.host;
    const [service, converter] = [connection.workflowService, sdk.defaultPayloadConverter];
    const poll = { namespace, identity: "foremand", taskQueue: { name: inboxQueue(this.runId) } };
    const reply = async (taskToken: Uint8Array, payload: object): Promise<void> => {
      const answer = await this.take(WorkerMessage.parse(unpacked(converter.fromPayload(payload))));
      const result = { payloads: [converter.toPayload(packed(answer))] };
      await service.respondActivityTaskCompleted({ namespace, taskToken, result });
    };
    while (!signal.aborted) {
      const task = await abortable(temporal, signal, () =>
        connection.withDeadline(Date.now() + POLL_MS, () => service.pollActivityTaskQueue(poll)),
      ).catch(async (err: unknown) => {
        if (!signal.aborted) log.warn({ err }, "polling for messages");
        await pause(clock, RETRY_MS, signal).catch(() => {});
      });
      const [payload] = task?.input?.payloads ?? [];
      if (task && payload)
        reply(task.taskToken, payload).catch((err: unknown) => log.warn({ err }, "a message failed"));
    }
    for (const id of this.#senders.keys()) this.end(id);
  }

  logTo(requestId: string, log: WorkLog): void {
    this.#senders.memo(requestId).log = log;
  }

  take(message: WorkerMessage): Promise<Answer> {
    const sender = this.#senders.memo(message.piece);
    if (message.seq <= sender.seq) return sender.answer;
    sender.seq = message.seq;
    sender.answer = sender.answer
      .then(() => this.#read(message, sender))
      .catch((error) => ({ failure: failureOf(error) }));
    return sender.answer;
  }

  /** A model call that a dead worker had been admitted for would hold up its account for ever. */
  end(requestId: string): void {
    const sender = this.#senders.memo(requestId);
    sender.ended.abort(new WorkerLost("The run no longer waits for this work."));
    this.#settle(sender, null);
  }

  async #read({ owner, notes, question }: WorkerMessage, sender: Sender): Promise<Answer> {
    const { ledger, backends } = this.parts;
    const meter = meterFor(ledger, backends.host.home.prices, { run_id: this.runId, ...owner, role: "executor" });
    for (const note of notes) await this.#note(note, owner, sender, meter);
    sender.ended.signal.throwIfAborted();
    return question ? this.#answer(question, sender, meter) : {};
  }

  async #note(note: Note, { card_id, number }: WorkerMessage["owner"], sender: Sender, meter: Meter): Promise<void> {
    const { ledger, backends } = this.parts;
    switch (note.type) {
      case "placed":
        if (card_id === null || number === null) return;
        return ledger.transact((tx) => tx.attempts.place({ run_id: this.runId, card_id, number }, note.worker));
      case "log":
        sender.log ??= new WorkLog(runFolder(backends.host.home, this.runId).log(card_id), this.redact);
        return sender.log.write(note.text);
      case "notice":
        return meter.notice(note.message);
      case "waiting":
        return meter.waiting(note.model, note.waitMs);
      case "used":
        return meter.record(note.consumption);
      case "ticket":
        return this.#settle(sender, note.tokens);
    }
  }

  async #answer(question: Question, sender: Sender, meter: Meter): Promise<Answer> {
    const { models, host } = this.parts.backends;
    if (question.type === "allow") return meter.allow().then(() => ({}));
    const limiter = models.limiterOf(question.account);
    if (question.type === "refused") {
      // An earlier daemon may have admitted the call.
      const ticket = (await sender.ticket) ?? limiter.admitted(0);
      sender.ticket = undefined;
      return { pauseMs: await ticket.refused(question.delayMs) };
    }
    const { limits, tokens, model } = question;
    sender.ticket ??= limiter.admit(limits, tokens, sender.ended.signal, (waitMs) => meter.waiting(model, waitMs));
    const answered = new AbortController();
    const timeUp = pause(host.clock, ANSWER_MS, answered.signal).catch(() => {});
    return { isAdmitted: Boolean(await Promise.race([sender.ticket, timeUp]).finally(() => answered.abort())) };
  }

  #settle(sender: Sender, tokens: number | null): void {
    sender.ticket?.then((ticket) => (tokens === null ? ticket.failed() : ticket.served(tokens))).catch(() => {});
    sender.ticket = undefined;
  }
}
