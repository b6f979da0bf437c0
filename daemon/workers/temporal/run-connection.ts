// A run's connection to its remote workers, from its first work request until it stops or ends.

import path from "node:path";
import { VERSION } from "../../../shared/package.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Reason } from "../../../shared/protocol/run.ts";
import { digest } from "../../../shared/util/paths.ts";
import type { BackendServices } from "../../agents/role-client.ts";
import type { Repo } from "../../git/repo.ts";
import { inTempFolder } from "../../host/files.ts";
import { Canceled, Halt, WorkerLost } from "../../host/interruption.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Job, Redact } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { ActivityRunner } from "./activity-runner.ts";
import { Exchange } from "./exchange.ts";
import { Inbox } from "./inbox.ts";
import { commitsIn, errorOf, type Work, type WorkRequest, type WorkResult } from "./protocol.ts";
import { type SentRequest, SentRequests } from "./sent-requests.ts";
import type { Temporal } from "./temporal.ts";

/** Work that kills every worker that takes it, by using up memory for example, must not go round for ever. */
const LOSSES = 5;

export interface RunConnectionParts {
  ledger: Ledger;
  backends: BackendServices;
  run: RunRecord;
  repo: Repo;
  temporal: Temporal;
  redact: Redact;
}

type Order = Pick<WorkRequest, "work" | "owner" | "project">;

export class RunConnection {
  readonly exchange: Exchange;
  readonly #id: string = crypto.randomUUID();
  readonly #closed = new AbortController();
  readonly #offered = new Set<string>();
  readonly #activities: ActivityRunner;
  readonly #inbox: Inbox;
  readonly #sent: SentRequests;
  #holdout: Promise<string> | undefined;
  #stall: string | null | undefined;

  constructor(private readonly parts: RunConnectionParts) {
    const { backends, run, repo, temporal } = parts;
    this.exchange = new Exchange(repo, run.settings.exchange ?? "", run.id);
    this.#sent = new SentRequests(path.join(runFolder(backends.host.home, run.id).work, "errands"));
    this.#activities = new ActivityRunner(temporal, backends.host.clock, {
      onStall: (reason) => this.#sayStalled(reason),
      isStopping: () => this.#isStopping(),
    });
    this.#inbox = new Inbox(parts, run.id, parts.redact);
    void this.#inbox.serve(temporal, this.#closed.signal);
  }

  /**
   * Has a worker do this, or waits for the one that an earlier daemon gave it to. If the job is canceled, so is the
   * request. If the job only ends, as the daemon stops, the request goes on.
   */
  send(order: Order, job: Job): Promise<unknown> {
    const { backends, run } = this.parts;
    // A card has one request out, and a second one would cancel it.
    return backends.host.mutex.hold(`request ${run.id} ${order.owner.card_id}`, job.signal, () =>
      this.#send(order, job),
    );
  }

  async #send(order: Order, job: Job): Promise<unknown> {
    const [{ work }, { card_id }] = [order, order.owner];
    const sent = await this.#recordSending(work, card_id);
    this.#inbox.logTo(sent.id, job.log);
    try {
      const request = await this.#requestOf(sent.id, order, job.log.redact);
      const result = await this.#activities.execute(request, job.signal).catch(async (error: unknown) => {
        const partial = job.signal.reason instanceof Canceled && (await this.#activities.cancel(sent.id));
        return partial || Promise.reject(error);
      });
      await this.#receive(sent, result);
      // An executor's result stays claimable, as the ledger does not have it yet.
      const subject = work.kind === "execute" ? sent.subject : null;
      await this.#sent.put(card_id, { ...sent, subject, isBack: true });
      if (result.failure) throw errorOf(result.failure);
      return result.value;
    } catch (error) {
      if (!(error instanceof WorkerLost) || job.signal.aborted) throw error;
      this.#inbox.end(sent.id);
      await this.#noteLoss(sent, card_id, error);
      throw error;
    }
  }

  /** Ends the requests that no job waits for, and fetches what their executors had written. */
  async cancelAndCollect(): Promise<void> {
    await Promise.all((await this.#sent.all()).map((sent) => this.#cancel(sent)));
    await this.#sent.clear();
    this.#offered.clear();
    await this.exchange.empty();
  }

  async close(): Promise<void> {
    const { ledger, run, temporal } = this.parts;
    await this.cancelAndCollect().catch((error: unknown) =>
      ledger.notice(run.id, `The run's refs are still in the exchange. ${messageOf(error)}`),
    );
    this.#closed.abort();
    await temporal.connection.close();
  }

  async #noteLoss(sent: SentRequest, cardId: string | null, { message }: WorkerLost): Promise<void> {
    const [losses, what] = [sent.losses + 1, cardId ?? "the run's tests"];
    await this.#sent.put(cardId, { ...sent, subject: null, isBack: true, losses });
    if (await this.#isStopping()) return;
    if (losses >= LOSSES) throw new Halt("fault", `${LOSSES} workers went away with ${what}. See their logs.`);
    await this.parts.ledger.notice(this.parts.run.id, `Handing ${what} out again. ${message}`, cardId);
  }

  async #isStopping(): Promise<boolean> {
    return (await this.parts.ledger.transact((tx) => tx.runs.get(this.parts.run.id))).status === "stopping";
  }

  async #recordSending(work: Work, cardId: string | null): Promise<SentRequest> {
    // The tip, and with it an executor's order, may have changed during a restart. The attempt has not.
    const subject = digest(JSON.stringify(work.kind === "execute" ? work.order.attempt : work));
    const last = await this.#sent.of(cardId);
    if (last?.subject === subject) return last;
    if (last) await this.#cancel(last);
    const id = [this.parts.run.id, cardId ?? "run", work.kind, crypto.randomUUID().slice(0, 8)].join("-");
    const sent = { id, subject, isBack: false, losses: last?.losses ?? 0 };
    await this.#sent.put(cardId, sent);
    return sent;
  }

  async #cancel(sent: SentRequest): Promise<void> {
    if (!sent.isBack) await this.#receive(sent, await this.#activities.cancel(sent.id));
  }

  async #receive({ id, isBack }: SentRequest, result: WorkResult | null): Promise<void> {
    for (const message of isBack ? [] : (result?.letters ?? [])) await this.#inbox.take(message);
    this.#inbox.end(id);
  }

  async #requestOf(id: string, { work, owner, project }: Order, redact: Redact): Promise<WorkRequest> {
    const { run, backends } = this.parts;
    const needsHoldout = run.settings.holdout && (work.kind === "sweep" || work.kind === "checkTree");
    if (needsHoldout) this.#holdout ??= this.#commitHoldout();
    const holdout = (needsHoldout && (await this.#holdout)) || null;
    await backends.host.mutex.hold(`exchange ${run.id}`, undefined, async () => {
      const fresh = [...new Set([...commitsIn(work), ...(holdout ? [holdout] : [])])].filter(
        (commit) => !this.#offered.has(commit),
      );
      await this.exchange.offer(fresh);
      for (const commit of fresh) this.#offered.add(commit);
    });
    const request: WorkRequest = {
      version: VERSION,
      id,
      run_id: run.id,
      owner,
      stint: this.#id,
      exchange: run.settings.exchange ?? "",
      project,
      holdout,
      work,
    };
    // Someone may have typed a key into a checklist or a command.
    return JSON.parse(redact(JSON.stringify(request))) as WorkRequest;
  }

  #commitHoldout(): Promise<string> {
    const { run, repo, backends } = this.parts;
    const { home } = backends.host;
    return inTempFolder(home.scratch, async (scratch) => {
      const folder = runFolder(home, run.id).holdout;
      const git = await repo.gitOver(folder, path.join(scratch, "index"));
      return repo.commit(await git.chain([["add", "--all", "--force"], ["write-tree"]]), null, "Held-out tests");
    });
  }

  /** The run stays `running`, with a reason, so that it goes on the moment that a worker comes. */
  #sayStalled(reason: Reason | null): void {
    const { ledger, run, backends } = this.parts;
    if (this.#stall === (reason?.message ?? null)) return;
    this.#stall = reason?.message ?? null;
    ledger
      .transact(async (tx) => {
        if ((await tx.runs.get(run.id)).status !== "running") return;
        await tx.runs.update(run.id, { reason });
        if (reason) await tx.emit(run.id, { type: "notice", card_id: null, message: reason.message });
      })
      .catch((err: unknown) => backends.host.log.warn({ err }, "a stall could not be recorded"));
  }
}
