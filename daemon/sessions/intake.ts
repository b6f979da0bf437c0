// Takes the Stop hooks' payloads. Each stays in the spool folder until its session is in the ledger.

import { mkdir, readdir } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { ActiveWork } from "../../shared/protocol/backlog.ts";
import { Stop } from "../../shared/protocol/sessions.ts";
import { currentEnv, type Env } from "../../shared/util/env.ts";
import { parseJson } from "../../shared/util/json.ts";
import { logHookError, newSpoolFile, spool } from "../../shared/util/spool.ts";
import { workStatus } from "../backlog/active-work.ts";
import { Repo } from "../git/repo.ts";
import { readIfPresent, realOrSame, remove, watchFolder } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import type { SessionKey } from "../ledger/supervised-records.ts";
import type { Secret } from "../secrets/known.ts";
import { knownSecrets } from "../workspaces/known-secrets.ts";
import { activeChunkFor } from "./active-chunk.ts";
import { capture } from "./capture.ts";
import { FOLLOWED_MS, FOLLOWED_SESSIONS, Followers } from "./followers.ts";
import { isFileFault } from "./past.ts";
import { provenances, remoteColumns } from "./provenance.ts";
import { readPayload, type StopPayload } from "./stop-payload.ts";
import { Summaries } from "./summaries.ts";
import { filesOfSession, findTranscript } from "./transcripts/locate.ts";
import { settleUsage } from "./usage.ts";

/** The active work is noted on arrival, as it may be another by the time that the transcript is read. */
const Spooled = Stop.extend({ active: ActiveWork.nullable().optional() });
type Spooled = Stop & { active: ActiveWork | null };

/** How long a reader waits for the hooks that came before it. */
const PATIENCE_MS = 2000;

export class Intake {
  readonly #queue = new PQueue({ concurrency: 4 });
  readonly #taken = new Set<string>();
  readonly #secrets = new LRUCache<string, Secret[]>({ max: FOLLOWED_SESSIONS });
  readonly #followers: Followers;
  readonly summaries: Summaries;
  #stopWatchingSpool: (() => void) | undefined;

  /** `onSession` gets each session that a hook named, with the hook's variables. */
  constructor(
    private readonly parts: Parts,
    private readonly onSession: (id: string, env: Env) => Promise<void>,
  ) {
    this.#followers = new Followers(parts.host.clock);
    this.summaries = new Summaries(parts);
  }

  /** Before any request is served, so that spooled hooks meet the active work that they were fired under. */
  async start(): Promise<void> {
    const { host, ledger } = this.parts;
    await mkdir(host.home.spool, { recursive: true, mode: 0o700 });
    // A hook that found no daemon may write its file a moment after this one has started.
    const drain = (): void => void this.#drain().catch((err: unknown) => host.log.error({ err }, "reading the spool"));
    this.#stopWatchingSpool = watchFolder(host.home.spool, drain);
    await this.#drain();
    await this.summaries.start();

    const since = new Date(host.clock.now().getTime() - FOLLOWED_MS).toISOString();
    for (const { path: file, ...key } of await ledger.transact((tx) =>
      tx.transcripts.recent(since, FOLLOWED_SESSIONS),
    )) {
      this.#follow(key, file);
      this.#readAgain(key, file);
    }
  }

  /** Returns once the payload is safe on disk. Gives the active work. */
  async accept(stop: Stop): Promise<ActiveWork | null> {
    const file = newSpoolFile(this.parts.host.home);
    const active = await this.#activeAt(stop.ts);
    this.#taken.add(file);
    this.#enqueue(file, { ...stop, active });
    return active;
  }

  /** Queues some reading, which `caughtUp` waits for. */
  later(work: () => Promise<unknown>): void {
    this.#queue
      .add(work)
      .catch((err: unknown) => this.#queue.isPaused || this.parts.host.log.warn({ err }, "capturing"));
  }

  /** Lets a script read what its hook has just posted. A long transcript is not waited for. */
  async caughtUp(): Promise<void> {
    if (this.#queue.pending === 0) return;
    await Promise.race([this.#queue.onIdle(), sleep(PATIENCE_MS, null, { ref: false })]);
  }

  /** Captures a session with its subagents, and follows it. Null if the transcript holds nothing. */
  async read(key: SessionKey, main: string, env: Env, cwd?: string): Promise<string | null> {
    this.#follow(key, main);
    return this.#capture(key, main, env, cwd);
  }

  /** For a session that was captured before replies were kept. Its transcript may be gone. */
  async addMissingReplies(id: string): Promise<void> {
    const [session, main] = await this.parts.ledger.transact(
      async (tx) => [await tx.sessions.get(id), await tx.transcripts.lackingReplies(id)] as const,
    );
    if (!main) return;
    const { source, source_session_id } = session;
    await this.#capture({ source, source_session_id }, main, currentEnv()).catch((error: unknown) =>
      isFileFault(error) ? null : Promise.reject(error),
    );
  }

  close(): void {
    this.#queue.pause();
    this.#stopWatchingSpool?.();
    this.#followers.close();
    this.summaries.close();
  }

  async #activeAt(ts: string): Promise<ActiveWork | null> {
    const { active, stale } = await workStatus(this.parts.host, new Date(ts));
    return stale ? null : active;
  }

  async #drain(): Promise<void> {
    const folder = this.parts.host.home.spool;
    for (const name of (await readdir(folder)).filter((name) => name.endsWith(".json")).sort()) {
      const file = path.join(folder, name);
      if (this.#taken.has(file)) continue;
      this.#taken.add(file);
      const text = await readIfPresent(file);
      const stop = Spooled.safeParse(parseJson(text ?? "")).data;
      if (stop)
        this.#enqueue(file, {
          ...stop,
          active: stop.active === undefined ? await this.#activeAt(stop.ts) : stop.active,
        });
      else if (text === null) this.#taken.delete(file);
      else this.parts.host.log.warn({ file }, "a file in the spool is not a hook's");
    }
  }

  #enqueue(file: string, stop: Spooled): void {
    spool(file, stop);
    this.later(async () => {
      if (!(await this.#process(stop))) return;
      await remove(file);
      this.#taken.delete(file);
    });
  }

  /** Says whether the payload is done with. After a fault of Foreman's own, the next start tries it again. */
  async #process({ source, env, payload: text, active }: Spooled): Promise<boolean> {
    let phase = "parse_payload";
    let payload: StopPayload | undefined;
    try {
      payload = readPayload(text);
      phase = "read_transcript";
      const key = { source, source_session_id: payload.session_id };
      const main = payload.transcript_path
        ? path.resolve(
            payload.cwd ?? "/",
            payload.transcript_path.replace(/^~(?=\/)/, () => env.HOME ?? "~"),
          )
        : await findTranscript(key, env);
      if (!main) throw new Error("The session has no transcript.");
      phase = "store_session";
      // Where no sandbox starts, a dispatched agent names it by a link in a scratch home that will be gone.
      const lasting = env.FOREMAN_DISPATCH_CHILD ? await realOrSame(main) : main;
      const id = await this.read(key, lasting, env, payload.cwd);
      if (!id) {
        phase = "read_transcript";
        throw new Error("The transcript has no line with a time.");
      }
      await this.#locate(id, payload, env);
      await this.onSession(id, env);
      await this.summaries.request(id, env);
      phase = "link_session";
      if (active) await this.#link(id, active, env);
      return true;
    } catch (error) {
      if (phase === "store_session" && isFileFault(error)) phase = "read_transcript";
      const { session_id, cwd, transcript_path } = payload ?? {};
      logHookError(this.parts.host.home, { source, phase, session_id, cwd, transcript_path }, error);
      return phase !== "store_session";
    }
  }

  /** The hook knows better than the transcript where the session is. */
  async #locate(id: string, { cwd, repo_remote }: StopPayload, env: Env): Promise<void> {
    const { ledger } = this.parts;
    const session = await ledger.transact((tx) => tx.sessions.get(id));
    const project_path = cwd ?? session.project_path;
    const remote = repo_remote ?? (await provenances(env)(project_path)).origin ?? session.repo_remote;
    await ledger.transact((tx) => tx.sessions.update(id, { project_path, ...remoteColumns(remote) }));
  }

  async #link(session_id: string, active: ActiveWork, env: Env): Promise<void> {
    const { host, ledger } = this.parts;
    const { project_path } = await ledger.transact((tx) => tx.sessions.get(session_id));
    const found = await activeChunkFor(host, active, project_path, env);
    if (!found) return;
    await ledger.transact((tx) =>
      tx.links.add({ ...found.key, session_id, stage: active.stage, linked_at: tx.now, linked_by: "hook" }),
    );
  }

  async #capture(key: SessionKey, main: string, env: Env, cwd?: string): Promise<string | null> {
    const about = { source: key.source, phase: "read_transcript", session_id: key.source_session_id };
    const warn = (message: string): void => logHookError(this.parts.host.home, about, message);
    const circumstances = { provenance: provenances(env), cwd, warn, secrets: await this.#secretsOf(main, env, cwd) };
    for (const file of await filesOfSession(key, main)) await capture(this.parts, file, circumstances);
    await settleUsage(this.parts);
    return (await this.parts.ledger.transact((tx) => tx.sessions.byKey(key)))?.id ?? null;
  }

  /** A hook brings the session's variables. They are remembered for what is written to the transcript after it. */
  async #secretsOf(main: string, env: Env, cwd?: string): Promise<Secret[]> {
    const known = this.#secrets.get(main) ?? [];
    if (!cwd) return known;
    const found = await knownSecrets({ repo: new Repo(cwd, env), env, copy: [] });
    const secrets = [...new Map([...known, ...found].map((secret) => [secret.value, secret])).values()];
    this.#secrets.set(main, secrets);
    return secrets;
  }

  #follow(key: SessionKey, main: string): void {
    this.#followers.follow(main, () => this.#readAgain(key, main));
  }

  #readAgain(key: SessionKey, main: string): void {
    this.later(async () => this.summaries.postpone(await this.#capture(key, main, currentEnv())));
  }
}
