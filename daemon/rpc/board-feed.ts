// The board's subscription. It notes only which parts have changed, so a slow client costs no memory.

import type { Task } from "../../shared/protocol/backlog.ts";
import type { BoardChange } from "../../shared/protocol/board.ts";
import { isImporting } from "../../shared/view/board-view.ts";
import { workStatus } from "../backlog/active-work.ts";
import type { TaskFolder } from "../backlog/task-folder.ts";
import { watchTasks } from "../backlog/watch.ts";
import { pause } from "../host/clock.ts";
import { watchFile } from "../host/files.ts";
import { pump } from "./feeds.ts";
import type { Supervisor } from "./supervisor.ts";

/** An import or a `git pull` changes many things at once, and a view need not redraw for each. */
const GATHER_MS = 100;

export async function feedBoard(
  { host, ledger, imports }: Supervisor,
  folder: TaskFolder | null,
  signal: AbortSignal,
  send: (change: BoardChange) => Promise<void>,
): Promise<void> {
  const due = new Set<BoardChange["type"]>(["backlog", "work", "dispatches", "sessions", "import"]);
  /** Null before the first time, when all are sent. */
  let dispatchIds: Set<string> | null = null;
  const backlog = backlogChanges(folder);

  const listen = (wake: () => void): (() => void) => {
    const mark = (part: BoardChange["type"]): void => {
      due.add(part);
      wake();
    };
    // Once more when the watcher is ready, for any edit that came before.
    if (folder) void watchTasks(folder, signal, () => mark("backlog")).then(() => mark("backlog"));
    const stopWatching = watchFile(host.home.activeWork, () => mark("work"));
    const stopListening = ledger.onChange((change) => {
      if (change.type === "dispatch") dispatchIds?.add(change.id);
      mark(change.type === "dispatch" ? "dispatches" : "sessions");
    });
    const stopFollowingImports = imports.onProgress(() => mark("import"));
    return () => {
      stopFollowingImports();
      stopWatching();
      stopListening();
    };
  };
  const read = async (type: BoardChange["type"]): Promise<BoardChange | null> => {
    if (type === "backlog") return backlog();
    if (type === "work") return { type, work: await workStatus(host) };
    if (type === "sessions") return { type };
    if (type === "import") return imports.progress && { type, progress: imports.progress };
    const filter = dispatchIds ? { ids: [...dispatchIds] } : {};
    dispatchIds = new Set();
    return { type, changed: await ledger.transact((tx) => tx.dispatches.list(filter)) };
  };

  await pump(signal, listen, async () => {
    // Each such change has a view ask for all of its figures again, so an import's are told of once, at its end.
    const parts = [...due].filter((part) => part !== "sessions" || !isImporting(imports.progress));
    for (const part of parts) due.delete(part);
    for (const part of parts) {
      const change = await read(part);
      if (change && !signal.aborted) await send(change);
    }
    if (parts.length > 0) await pause(host.clock, GATHER_MS, signal);
    return parts.length > 0;
  });
}

/** Each call gives what differs from the last, or null. */
function backlogChanges(folder: TaskFolder | null): () => Promise<BoardChange | null> {
  let sent = new Set<Task>();
  let outline = "";
  return async () => {
    const initialized = folder?.isInitialized ?? false;
    const { tasks = [], warnings = [] } = (initialized && (await folder?.list().catch(() => null))) || {};
    const changed = tasks.filter((task) => !sent.has(task));
    const rest = { repo_root: folder?.root ?? null, initialized, task_ids: tasks.map(({ id }) => id), warnings };
    const isSame = changed.length === 0 && outline === JSON.stringify(rest);
    sent = new Set(tasks);
    outline = JSON.stringify(rest);
    return isSame ? null : { type: "backlog", ...rest, changed };
  };
}
