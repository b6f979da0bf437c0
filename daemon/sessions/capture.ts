// Brings a session in the ledger up to date with one of its files, from where the last read ended.

import { statSync } from "node:fs";
import { v7 as uuid } from "uuid";
import { MESSAGE_BYTES } from "../../shared/util/lines.ts";
import { digest } from "../../shared/util/paths.ts";
import { oneLine } from "../../shared/util/text.ts";
import { readBytes } from "../host/files.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { Parts } from "../ledger/parts.ts";
import type { SessionKey, SessionRecord } from "../ledger/supervised-records.ts";
import type { Secret } from "../secrets/known.ts";
import { type Ask, type Provenance, remoteColumns } from "./provenance.ts";
import type { Bookmark, Extract } from "./transcripts/extract.ts";
import type { Memory } from "./transcripts/facts.ts";
import type { TranscriptFile } from "./transcripts/locate.ts";
import { extractOffThread } from "./transcripts/threads.ts";

const TAIL_BYTES = 256;

export interface Circumstances {
  provenance: Ask;
  warn(message: string): void;
  /** Those that are known by their values. Others are found in the text. */
  secrets?: readonly Secret[];
  /** Where the transcript names no folder. */
  cwd?: string;
  /** Says, by a new session's first lines, that it is not wanted. */
  skip?(memory: Memory): boolean;
}

/** Says whether anything was read. Each piece commits with its offset, so a crash repeats and loses nothing. */
export function capture(parts: Parts, file: TranscriptFile, circumstances: Circumstances): Promise<boolean> {
  const { host, ledger } = parts;
  const { path, is_main } = file;
  return host.mutex.hold(`session ${file.source} ${file.source_session_id}`, undefined, async () => {
    const [known, cursor] = await ledger.transact(
      async (tx) => [await tx.sessions.byKey(file), await tx.transcripts.get(path)] as const,
    );
    const { size } = statSync(path);
    const goesOn = cursor && cursor.session_id === known?.id && cursor.tail === (await tailOf(path, cursor.read_bytes));
    const storedBytes = goesOn ? cursor.read_bytes : 0;
    const { secrets = [] } = circumstances;
    let bookmark: Bookmark =
      goesOn && !("lacks_replies" in cursor.memory)
        ? { file, offset: storedBytes, memory: cursor.memory, secrets }
        : { file, offset: 0, memory: {}, secrets };
    let session = known;
    let hasRead = false;
    while (bookmark.offset < size) {
      const piece = await extractOffThread(bookmark, size - bookmark.offset);
      if (!piece) break;
      bookmark = piece.next;
      if (piece.hasGap) circumstances.warn(`${path}: a line of over ${MESSAGE_BYTES / 2 ** 20} MB was passed over.`);
      const { offset, memory } = bookmark;
      if (!memory.first_ts) continue;
      const before = session ?? (await firstSight(parts, file, memory, circumstances));
      if (!before) break;
      const change = changeOf(before, piece);
      const tail = await tailOf(path, offset);
      await ledger.transact(
        async (tx) => {
          await (session ? tx.sessions.update(before.id, change) : tx.sessions.insert({ ...before, ...change }));
          await tx.transcripts.addMessages("prompts", before.id, piece.prompts);
          await tx.transcripts.addMessages("replies", before.id, piece.replies);
          if (offset > storedBytes) await tx.transcripts.addCalls(before.id, piece.calls);
          await tx.transcripts.addRequests(before.id, piece.requests);
          await tx.transcripts.put({ path, session_id: before.id, is_main, read_bytes: offset, tail, memory });
        },
        { durable: false },
      );
      session = { ...before, ...change };
      hasRead = offset > storedBytes;
    }
    return hasRead;
  });
}

/** Null for a session that is not wanted, and for a subagent whose parent is unknown. */
async function firstSight(
  { host }: Parts,
  file: TranscriptFile,
  memory: Memory,
  { skip, cwd = "", provenance }: Circumstances,
): Promise<SessionRecord | null> {
  if (!file.is_main || skip?.(memory)) return null;
  const { cwd: folder = cwd, first_ts = "", remote = null } = memory;
  const who = await provenance(folder);
  const session = newSession(
    file,
    folder,
    { started_at: first_ts, ended_at: first_ts },
    { ...who, origin: who.origin ?? remote },
  );
  return { ...session, created_at: host.clock.now().toISOString() };
}

export function titleOf(prompt = ""): string {
  return oneLine(prompt.slice(0, 1000), 120);
}

async function tailOf(file: string, end: number): Promise<string> {
  const length = Math.min(end, TAIL_BYTES);
  return digest(await readBytes(file, end - length, length));
}

function changeOf(session: SessionRecord, { prompts, next: { memory, file } }: Extract): Partial<SessionRecord> {
  const times = [session.started_at, session.ended_at, memory.first_ts, memory.last_ts].filter(Boolean).sort();
  const common = { started_at: times[0], ended_at: times.at(-1), stale: true };
  if (!file.is_main) return common;
  return {
    ...common,
    title: session.title || titleOf(prompts[0]?.content),
    model: memory.model ?? session.model,
    reported: memory.reported ?? session.reported,
  };
}

type Times = Pick<SessionRecord, "started_at" | "ended_at">;

function newSession(key: SessionKey, folder: string, times: Times, { origin, ...who }: Provenance): SessionRecord {
  // With options, ids of one millisecond are random and not consecutive, so short prefixes tell them apart.
  const id = uuid({ msecs: Date.now() });
  return {
    id,
    source: key.source,
    source_session_id: key.source_session_id,
    title: "",
    model: null,
    ...times,
    created_at: times.ended_at,
    project_path: folder,
    ...remoteColumns(origin),
    ...who,
    reported: null,
    stale: false,
    summary_env: null,
  };
}

/** A session that is known to have taken place, though it left no transcript. Gives its id. */
export async function addBareSession(
  tx: Tx,
  key: SessionKey,
  folder: string,
  times: Times,
  provenance: Provenance,
): Promise<string> {
  const known = await tx.sessions.byKey(key);
  const session = known ?? newSession(key, folder, times, provenance);
  if (!known) await tx.sessions.insert(session);
  return session.id;
}
