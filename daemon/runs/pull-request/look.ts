// What every step of one look at a pull request works with.

import type { Env } from "../../../shared/util/env.ts";
import type { Repo } from "../../git/repo.ts";
import type { Shell } from "../../git/user-shell.ts";
import type { Redact } from "../../host/work-log.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { PullRequestRecord } from "../../ledger/records.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import type { Ask } from "../jobs/ask.ts";
import { withRunLock } from "../jobs/finish.ts";
import type { Conversation } from "./conversation.ts";
import type { GitHub } from "./github.ts";
import { followedPull } from "./record.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Look extends Parts {
  runId: string;
  repo: Repo;
  env: Env;
  signal: AbortSignal;
  shell: Shell;
  github: GitHub;
  ask: Ask;
  redact: Redact;
  snapshot: Snapshot;
  conversation: Conversation;
}

export interface Followed extends RunFacts {
  pull: PullRequestRecord;
}

export interface Waiting {
  /** Ends the sentence "It waits for …". */
  what: string;
  /** Nothing will happen until someone acts, and the run's own status does not say so. */
  needsPerson?: boolean;
  /** All is ready for the merge. */
  isReady?: boolean;
}

export function aPerson(task: string): Waiting {
  return { what: `a person ${task}`, needsPerson: true };
}

export const THE_CHECKS: Waiting = { what: "the checks" };

export class NoLongerFollowed extends Error {}

async function followedIn(tx: Tx, runId: string): Promise<Followed> {
  const facts = await factsOf(tx, runId);
  const pull = followedPull(facts.run);
  if (!pull) throw new NoLongerFollowed();
  return { ...facts, pull };
}

/** A person may change the run at any moment, so each step reads it anew. */
export function current({ ledger, runId }: Pick<Look, "ledger" | "runId">): Promise<Followed> {
  return ledger.transact((tx) => followedIn(tx, runId));
}

/** Changes the run, in turn with its end and with a person's orders. */
export function changeRun(
  { host, ledger, runId }: Look,
  change: (tx: Tx, now: Followed) => Promise<unknown>,
): Promise<void> {
  return withRunLock(host, runId, () =>
    ledger.transact(async (tx) => void (await change(tx, await followedIn(tx, runId)))),
  );
}
