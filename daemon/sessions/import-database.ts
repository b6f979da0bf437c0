// Takes over a `foreman.db`, once. The file itself is only ever copied.

import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { currentEnv } from "../../shared/util/env.ts";
import { parseJson } from "../../shared/util/json.ts";
import { openCheckout } from "../git/checkout.ts";
import { inTempFolder, nullIfMissing } from "../host/files.ts";
import { pack, paramsColumns } from "../ledger/call-packs.ts";
import type { Tx } from "../ledger/ledger.ts";
import { OldDatabase, type OldDispatch, type OldSession } from "../ledger/old-database.ts";
import type { Parts } from "../ledger/parts.ts";
import { titleOf } from "./capture.ts";
import { remoteColumns } from "./provenance.ts";
import { decodeParams } from "./transcripts/codex.ts";

const SESSIONS_A_TRANSACTION = 100;

/** Says whether there was one to import. An import that is cut short goes on at the next start. */
export async function importOldDatabase(parts: Parts): Promise<boolean> {
  const { host, ledger } = parts;
  const file = host.home.oldDatabase;
  if (!existsSync(file) || (await ledger.transact((tx) => tx.marks.get("old_database_imported")))) return false;
  await inTempFolder(host.home.scratch, async (folder) => {
    const copy = path.join(folder, "copy.db");
    for (const suffix of ["", "-wal", "-journal"])
      await cp(file + suffix, copy + suffix, { dereference: true }).catch(nullIfMissing);
    const database = new OldDatabase(copy);
    try {
      const ids = await importSessions(parts, database);
      await ledger.transact(async (tx) => {
        for (const old of database.dispatches()) await storeDispatch(tx, old, ids);
        await tx.marks.set("old_database_imported", tx.now);
      });
    } finally {
      database.close();
    }
  });
  return true;
}

/** Gives each session's id in the ledger, which differs where a hook captured it first. */
async function importSessions({ ledger }: Parts, database: OldDatabase): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  const roots = new Map<string, string>();
  let page: OldSession[] = [];
  const store = (): Promise<void> =>
    ledger.transact(async (tx) => {
      for (const old of page)
        ids.set(old.session.id, await storeSession(tx, old, roots.get(old.session.project_path) ?? ""));
      page = [];
    });
  for (const old of database.sessions()) {
    const folder = old.session.project_path;
    // Links name no repository, so each gets its session's.
    if (old.links.length > 0 && !roots.has(folder))
      roots.set(folder, (await openCheckout(folder, currentEnv()).catch(() => null))?.root ?? folder);
    if (page.push(old) === SESSIONS_A_TRANSACTION) await store();
  }
  await store();
  return ids;
}

async function storeSession(tx: Tx, old: OldSession, repo_root: string): Promise<string> {
  const { session, prompts, calls, usage, summary, links } = old;
  const known = await tx.sessions.byKey(session);
  const session_id = known?.id ?? session.id;
  const remote = remoteColumns(session.repo_remote);
  if (!known) {
    const title = titleOf(prompts[0]?.content);
    await tx.sessions.insert({ ...session, ...remote, title, reported: null, stale: false, summary_env: null });
    await tx.transcripts.addMessages("prompts", session_id, prompts);
    const mended = calls.map((call) => ({
      ...call,
      is_error: Boolean(call.is_error),
      ...(session.source === "codex" && encodedOnce(call)),
    }));
    await tx.transcripts.addCalls(session_id, pack(mended.map((call) => ({ kind: "imported", call }))));
    // A cost of 0 stood for a model with no price.
    if (usage) await tx.sessions.setUsage({ ...usage, priced: usage.cost_usd > 0 });
  }
  if (summary && !(await tx.sessions.summaryOf(session_id)))
    await tx.sessions.summarize({ ...summary, session_id, covers_until: session.ended_at });
  for (const link of links) await tx.links.add({ ...link, session_id, repo_root, repo_key: remote.repo_key });
  return session_id;
}

function encodedOnce({ tool_name, params_json }: OldSession["calls"][number]): object {
  const stored = parseJson(params_json);
  const params = decodeParams(stored);
  return params === stored ? {} : paramsColumns(tool_name, params);
}

const NamesRepo = z.object({ control_repo_root: z.string() });

async function storeDispatch(
  tx: Tx,
  { dispatch, attempts, events }: OldDispatch,
  ids: Map<string, string>,
): Promise<void> {
  const sessionIds = attempts.map(({ session_id }) => ids.get(session_id ?? "") ?? null);
  const [sessionId] = sessionIds.filter((id) => id !== null);
  const [root = null] = events.flatMap(
    ({ data_json }) => NamesRepo.safeParse(parseJson(data_json)).data?.control_repo_root ?? [],
  );
  const repo_key = sessionId ? (await tx.sessions.get(sessionId)).repo_key : null;
  await tx.dispatches.insert({ ...dispatch, control_repo_root: root, repo_key });
  for (const [index, attempt] of attempts.entries())
    await tx.dispatches.insertAttempt({ ...attempt, session_id: sessionIds[index] ?? null, base_commit: null });
  for (const event of events) await tx.dispatches.insertEvent(event);
}
