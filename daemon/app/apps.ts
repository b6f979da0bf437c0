// Starts a project's app on one tree or another, as seldom as possible. What was seen of a tree is remembered, and an
// app that will be needed again keeps running.

import { LRUCache } from "lru-cache";
import { digest } from "../../shared/util/paths.ts";
import type { Job } from "../host/work-log.ts";
import type { PageView, Walk, WalkOrder } from "./driver/messages.ts";
import type { AppAt } from "./find.ts";
import { isIsolated } from "./find.ts";
import type { AppParts, StartFailure } from "./running-app.ts";
import { AppLost, RunningApp } from "./running-app.ts";

/** The base, and the work of as many cards as a run has workers by default. Each holds memory and a workspace. */
const IDLE_APPS = 4;
const IDLE_MS = 45 * 60_000;
const REMEMBERED = 24;

export type FirstPage = { failure: StartFailure } | { failure: null; listeners: number; view: PageView };
export type Walked = Walk & { failure: StartFailure | null };

/** What the jobs of one run share. */
export class AppMemory {
  readonly firstPages = new LRUCache<string, FirstPage>({ max: REMEMBERED });
  readonly walks = new LRUCache<string, Walked>({ max: REMEMBERED });
  /** The commands that have never answered. Waiting for them again would cost each card minutes. */
  readonly silent = new Set<string>();
  readonly #endings = new Set<Promise<void>>();
  readonly idle = new LRUCache<string, RunningApp>({
    max: IDLE_APPS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    dispose: (app, _key, reason) => {
      if (reason === "delete") return;
      const ending = app.end().finally(() => this.#endings.delete(ending));
      this.#endings.add(ending);
    },
  });

  async close(): Promise<void> {
    const apps = [...this.idle.values()];
    this.idle.clear();
    await Promise.all([...apps.map((app) => app.end()), ...this.#endings]);
  }
}

export interface Use {
  job: Job;
  /** The app is left running afterwards, where it is in nobody's way. */
  keeps: boolean;
}

export class Apps {
  constructor(
    readonly parts: AppParts,
    private readonly memory: AppMemory,
  ) {}

  /** What is known without starting anything. */
  async knownFirstPage(at: AppAt): Promise<FirstPage | undefined> {
    return this.memory.firstPages.get(await this.#keyOf(at));
  }

  firstPage(at: AppAt, use: Use): Promise<FirstPage> {
    return this.#inTurn(at, use.job, async (key) => {
      const known = this.memory.firstPages.get(key);
      if (known) return known;
      const page = await this.#with(at, key, use, async (app): Promise<FirstPage> => {
        const view = await app.look({ path: "", links: 0 }, use.job);
        return { failure: null, listeners: app.listeners, view };
      });
      if (page.failure?.kind !== "taken") this.memory.firstPages.set(key, page);
      return page;
    });
  }

  look(at: AppAt, order: { path: string; links: number }, use: Use): Promise<FirstPage> {
    return this.#inTurn(at, use.job, (key) =>
      this.#with(at, key, use, async (app) => ({
        failure: null,
        listeners: app.listeners,
        view: await app.look(order, use.job),
      })),
    );
  }

  /** With `isRemembered`, the same walkthrough is run on a tree only once. */
  walk(at: AppAt, order: Omit<WalkOrder, "kind">, use: Use & { isRemembered?: boolean }): Promise<Walked> {
    return this.#inTurn(at, use.job, async (key) => {
      const name = `${key} ${digest(order.content)}`;
      const known = use.isRemembered && this.memory.walks.get(name);
      if (known) return known;
      const done = await this.#with(at, key, use, async (app) => ({
        ...(await app.walk(order, use.job)),
        failure: null,
      }));
      const walked = { tests: [], fault: null, ...done };
      if (use.isRemembered && !walked.failure) this.memory.walks.set(name, walked);
      return walked;
    });
  }

  /** For an app that does not answer on a base, where no change is the cause. */
  giveUpOn({ app }: AppAt): void {
    this.memory.silent.add(app.start);
  }

  async #keyOf({ commit, app }: AppAt): Promise<string> {
    return `${await this.parts.project.repo.treeOf(commit)} ${app.start}`;
  }

  /** Apps that share the machine's ports or a database run one at a time. */
  async #inTurn<T>(at: AppAt, job: Job, work: (key: string) => Promise<T>): Promise<T> {
    const { host, project } = this.parts;
    const key = await this.#keyOf(at);
    const lock = (await isIsolated(project)) ? `app ${key}` : `sweep ${project.repo.root}`;
    return host.mutex.hold(lock, job.signal, () => work(key));
  }

  async #with<T>(
    at: AppAt,
    key: string,
    { job, keeps }: Use,
    work: (app: RunningApp) => Promise<T>,
  ): Promise<T | { failure: StartFailure }> {
    const { idle, silent, firstPages } = this.memory;
    if (silent.has(at.app.start))
      return { failure: { kind: "silent", message: "It did not answer when it was last tried." } };
    const failure = firstPages.get(key)?.failure;
    if (failure) return { failure };
    const waiting = idle.get(key);
    idle.delete(key);
    const app = waiting && !waiting.hasEnded ? waiting : await RunningApp.start(this.parts, at, job);
    if (app.failure) return { failure: app.failure };
    try {
      return await work(app);
    } catch (error) {
      if (error instanceof AppLost) return { failure: { kind: "ended", message: error.message } };
      throw error;
    } finally {
      const isKept = (keeps || app === waiting) && !app.isUsed && !app.hasEnded;
      if (isKept && (await isIsolated(this.parts.project))) idle.set(key, app);
      else await app.end();
    }
  }
}
