import path from "node:path";
import type { Home } from "../../shared/util/paths.ts";

/** A run's files outside the ledger. */
export interface RunFolder {
  /** The caller's variables, keys included. It exists only while the run is active, or looks at GitHub. */
  access: string;
  holdout: string;
  work: string;
  pictures: string;
  /** A card's log, or with null that of planning and the closing check. */
  log(cardId: string | null): string;
}

export function runFolder(home: Home, runId: string): RunFolder {
  const at = (...parts: string[]): string => path.join(home.runs, runId, ...parts);
  return {
    access: at("environment.json"),
    holdout: at("holdout"),
    work: at("work"),
    pictures: at("pictures"),
    log: (cardId) => (cardId === null ? at("run.log") : at("logs", `${cardId}.log`)),
  };
}
