// Watches dispatched agents, this daemon's and the last one's, and ties their sessions to their dispatches.

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import * as z from "zod";
import { Stage } from "../../shared/protocol/backlog.ts";
import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Env } from "../../shared/util/env.ts";
import { hasEvent } from "../../shared/view/dispatch-view.ts";
import { isInside, nullIfMissing, readIfPresent, remove } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { addBareSession } from "../sessions/capture.ts";
import type { Intake } from "../sessions/intake.ts";
import { provenances } from "../sessions/provenance.ts";
import { findTranscript } from "../sessions/transcripts/locate.ts";
import { inTurns, linesOf } from "../sessions/transcripts/stream.ts";
import { attemptOf, record, withDispatch } from "./context.ts";
import { dispatchFolder } from "./folder.ts";
import { exitOf, startedIn } from "./keeping.ts";
import { settleLaunch } from "./launch.ts";
import { repositoryOf } from "./workspace.ts";

/** Claude Code's spelling, and Codex's. */
const NamesSession = z.object({ session_id: z.string().optional(), thread_id: z.string().optional() });

export class DispatchedAgents {
  readonly #watched = new Map<string, Promise<void>>();
  readonly #closed = new AbortController();

  constructor(
    private readonly parts: Parts,
    private readonly intake: Intake,
  ) {}

  /** Takes over the agents that the last daemon launched, or was launching. */
  async adopt(): Promise<void> {
    const { home } = this.parts.host;
    for (const id of (await readdir(home.dispatches).catch(nullIfMissing)) ?? [])
      if (existsSync(dispatchFolder(home, id).env)) this.watch(id);
  }

  watch(id: string): void {
    const watching = this.#seeOut(id)
      .catch(
        (err: unknown) =>
          void (this.#closed.signal.aborted || this.parts.host.log.error({ err, id }, "watching an agent")),
      )
      .finally(() => this.#watched.delete(id));
    this.#watched.set(id, watching);
  }

  /** Returns once the agent's exit is on record. */
  async gone(id: string): Promise<void> {
    await this.#watched.get(id);
    this.#closed.signal.throwIfAborted();
  }

  close(): void {
    this.#closed.abort(new Error("The daemon is stopping."));
  }

  async #seeOut(id: string): Promise<void> {
    const { host } = this.parts;
    const folder = dispatchFolder(host.home, id);
    const dispatch = await withDispatch(this.parts, id, (dispatch) => settleLaunch(this.parts, dispatch));
    const started = startedIn(folder);
    if (started && !hasEvent(dispatch, "agent_exited")) {
      const exited = await exitOf(host.clock, folder, started, this.#closed.signal);
      const env = JSON.parse((await readIfPresent(folder.env)) ?? "{}") as Env;
      await repositoryOf(dispatch, env)
        ?.bringBack()
        .catch((err: unknown) => host.log.error({ err, id }, "fetching a dispatch's branch"));
      await this.#captureSession(dispatch, env).catch((err: unknown) =>
        host.log.error({ err, id }, "capturing a dispatched session"),
      );
      const how = exited.signal ? `on ${exited.signal}` : `with ${exited.exit_code ?? "an unknown code"}`;
      const data = { ...exited, process_id: started.agent.pid };
      await record(this.parts, dispatch, { type: "agent_exited", message: `The agent exited ${how}.`, data });
    }
    await remove(folder.sandbox);
    await remove(folder.env);
  }

  /** No hook may have fired: Codex skips one that is not trusted, and neither tool fires one after an error. */
  async #captureSession(dispatch: Dispatch, env: Env): Promise<void> {
    const { host, ledger } = this.parts;
    const attempt = attemptOf(dispatch);
    const source_session_id = await sessionNamedIn(dispatchFolder(host.home, dispatch.id).log);
    if (!attempt?.workspace_path || !source_session_id) return;
    const { workspace_path: folder, tool: source, started_at } = attempt;
    const key = { source, source_session_id };
    const transcript = await findTranscript(key, env);
    const captured = transcript && (await this.intake.read(key, transcript, env, folder));
    if (captured) await this.intake.summaries.request(captured, env);
    const provenance = await provenances(env)(folder);
    const id = await ledger.transact((tx) =>
      addBareSession(tx, key, folder, { started_at: started_at ?? tx.now, ended_at: tx.now }, provenance),
    );
    await attachSession(this.parts, id, env);
  }
}

async function sessionNamedIn(log: string): Promise<string | undefined> {
  for await (const { items } of inTurns(linesOf(log, 0))) {
    const [id] = items.flatMap((line) => Object.values(NamesSession.safeParse(line).data ?? {}));
    if (id) return id;
  }
  return undefined;
}

/** For a session whose variables name a dispatch: attaches the first, and links it to the chunk. */
export async function attachSession(parts: Parts, session_id: string, env: Env): Promise<void> {
  const { ledger } = parts;
  const row = await ledger.transact((tx) => tx.dispatches.row(env.FOREMAN_DISPATCH_RUN_ID ?? ""));
  if (!row) return;
  await withDispatch(parts, row.id, async (found) => {
    const dispatch = await settleLaunch(parts, found);
    const attempt = attemptOf(dispatch);
    if (!attempt?.process_id || attempt.id !== env.FOREMAN_DISPATCH_ATTEMPT_ID) return;
    await ledger.transact(async (tx) => {
      const { project_path } = await tx.sessions.get(session_id);
      if (attempt.session_id === null) {
        const data = { status: attempt.status, session_id };
        await tx.dispatches.record(dispatch.id, {
          type: "session_attached",
          message: "Its session was captured.",
          data,
          attempt: { session_id },
        });
      } else if (attempt.session_id === session_id || !isInside(attempt.workspace_path ?? "", project_path)) return;
      const { task_id, chunk_id, repo_key, control_repo_root } = row;
      await tx.links.add({
        session_id,
        task_id,
        chunk_id,
        repo_key,
        repo_root: control_repo_root ?? project_path,
        stage: Stage.parse(dispatch.requested_stage),
        linked_at: tx.now,
        linked_by: "hook",
      });
    });
  });
}
