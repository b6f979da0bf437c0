// Captures the transcripts that are on disk already.
import { stat } from "node:fs/promises";
import PQueue from "p-queue";
import { messageOf } from "../../shared/protocol/errors.ts";
import type { Result } from "../../shared/protocol/methods.ts";
import { type ImportProgress, Tool } from "../../shared/protocol/sessions.ts";
import type { Env } from "../../shared/util/env.ts";
import { isInside, realOrSame } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { capture } from "./capture.ts";
import { provenances } from "./provenance.ts";
import type { Memory } from "./transcripts/facts.ts";
import { candidates, identify, type TranscriptFile } from "./transcripts/locate.ts";
import { THREADS } from "./transcripts/threads.ts";
import { settleUsage } from "./usage.ts";

export interface Wanted {
  env: Env;
  /** Sessions that started at this time or later. */
  since?: string;
  /** Only sessions that the ledger has. */
  knownOnly?: boolean;
}

export async function importPast(
  parts: Parts,
  wanted: Wanted,
  signal: AbortSignal,
  tell: (progress: Partial<ImportProgress>) => void = () => {},
): Promise<Result<"session/import">> {
  const { env, since = "", knownOnly = false } = wanted;
  const warnings: string[] = [];
  const unreadable = (file: string) => (error: unknown) => void warnings.push(`${file}: ${messageOf(error)}`);
  const files: (TranscriptFile & { bornMs: number })[] = [];
  for (const source of Tool.options) {
    for await (const file of candidates(source, env)) {
      const info = await stat(file).catch(unreadable(file));
      const found = info && info.mtime.toISOString() >= since && (await identify(source, file).catch(unreadable(file)));
      if (found) tell({ files: files.push({ ...found, bornMs: info.birthtimeMs }) });
    }
  }
  // A parent comes before a fork that does not say it is one.
  files.sort((a, b) => a.bornMs - b.bornMs);

  const own = await Promise.all([parts.host.home.runs, parts.host.home.workspaces].map(realOrSame));
  // The agents that a run started are counted with that run.
  const skip = ({ cwd = "", first_ts = "" }: Memory): boolean =>
    knownOnly || first_ts < since || own.some((folder) => isInside(folder, cwd));
  const circumstances = { provenance: provenances(env), skip, warn: (message: string) => void warnings.push(message) };
  const imported = new Set<string>();
  let filesRead = 0;
  const take = async (file: TranscriptFile): Promise<void> => {
    signal.throwIfAborted();
    if (knownOnly && !(await parts.ledger.transact((tx) => tx.sessions.byKey(file)))) return;
    const hasRead = await capture(parts, file, circumstances).catch((error: unknown) =>
      isFileFault(error) ? unreadable(file.path)(error) : Promise.reject(error),
    );
    if (hasRead) imported.add(`${file.source} ${file.source_session_id}`);
    tell({ status: "reading", files_read: ++filesRead, imported: imported.size });
  };
  // More files than threads, so that no thread waits while its last piece is stored. Subagents need their parents.
  const queue = new PQueue({ concurrency: THREADS * 4 });
  for (const isMain of [true, false])
    await queue
      .addAll(files.filter(({ is_main }) => is_main === isMain).map((file) => () => take(file)))
      .finally(() => queue.clear());
  // A model may have got a price since its sessions were stored.
  if (!knownOnly) await parts.ledger.transact((tx) => tx.costs.setUnpricedStale());
  await settleUsage(parts);
  return { imported: imported.size, warnings };
}

/** As opposed to a fault of the ledger, which would fail every file. */
export function isFileFault(error: unknown): boolean {
  return error instanceof RangeError || (error instanceof Error && "syscall" in error);
}
