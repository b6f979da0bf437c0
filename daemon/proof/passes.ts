// What has passed on a tree during one run, so that it is not run on that tree again.

import { LRUCache } from "lru-cache";
import type { Proof } from "../ledger/records.ts";
import type { CommandResult } from "./command-result.ts";

export class Passes {
  /** By the tree and the job. */
  readonly checks = new LRUCache<string, { results: CommandResult[]; isFromNothing: boolean }>({ max: 200 });
  /** By the base, the tree and the terms. */
  readonly proofs = new LRUCache<string, Proof>({ max: 20 });
  /** By the tree: a sweep from nothing that no landing has yet judged. It may hold failures. */
  readonly sweptAhead = new Map<string, CommandResult>();
}
