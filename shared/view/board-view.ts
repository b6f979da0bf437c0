// The board as clients see it, kept current by `reduceBoard`. Imports types only.
import type { FileWarning, Task, WorkStatus } from "../protocol/backlog.ts";
import type { BoardChange } from "../protocol/board.ts";
import type { Dispatch } from "../protocol/dispatch.ts";
import type { ImportProgress } from "../protocol/sessions.ts";

export interface Board {
  /** Null until the first change has come. */
  backlog: { repo_root: string | null; initialized: boolean; tasks: Task[]; warnings: FileWarning[] } | null;
  work: WorkStatus | null;
  /** Newest first. */
  dispatches: Dispatch[];
  /** Rises when sessions change. There are too many to hold, so a view reads again the ones that it shows. */
  sessionsVersion: number;
  /** Null if this daemon has imported nothing. */
  lastImport: ImportProgress | null;
}

export const EMPTY_BOARD: Board = { backlog: null, work: null, dispatches: [], sessionsVersion: 0, lastImport: null };

export function isImporting(progress: ImportProgress | null): boolean {
  return progress?.status === "searching" || progress?.status === "reading";
}

export function reduceBoard(board: Board, change: BoardChange): Board {
  switch (change.type) {
    case "backlog": {
      const { repo_root, initialized, warnings } = change;
      const known = byId(board.backlog?.tasks ?? [], change.changed);
      const tasks = change.task_ids.flatMap((id) => known.get(id) ?? []);
      return { ...board, backlog: { repo_root, initialized, tasks, warnings } };
    }
    case "work":
      return { ...board, work: change.work };
    case "dispatches": {
      const dispatches = [...byId(board.dispatches, change.changed).values()];
      return { ...board, dispatches: dispatches.sort((a, b) => b.created_at.localeCompare(a.created_at)) };
    }
    case "sessions":
      return { ...board, sessionsVersion: board.sessionsVersion + 1 };
    case "import":
      return { ...board, lastImport: change.progress };
  }
}

function byId<Item extends { id: string }>(old: readonly Item[], changed: readonly Item[]): Map<string, Item> {
  return new Map([...old, ...changed].map((item) => [item.id, item]));
}
