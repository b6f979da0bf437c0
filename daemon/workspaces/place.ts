import type { Env } from "../../shared/util/env.ts";
import type { WorkTree } from "../git/work-tree.ts";
import type { Slot } from "./pool.ts";

/** A workspace as its set-up sees it. */
export interface Place {
  slot: Slot;
  tree: WorkTree;
  env: Env;
  /** The untracked files of the user's checkout that it gets. */
  copies: readonly string[];
}
