// Executing and proving, behind one interface. All that crosses it is plain data and commit ids.

import { Handoff, handoffSaying } from "../../shared/protocol/handoff.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import type { Reason } from "../../shared/protocol/run.ts";
import type { Env } from "../../shared/util/env.ts";
import type { Assignment } from "../agents/backend.ts";
import type { MeteredJob, RoleClient } from "../agents/role-client.ts";
import type { WalkthroughResult } from "../app/walkthrough.ts";
import type { Job, WorkLog } from "../host/work-log.ts";
import type { AttemptKey, Proof, Submission } from "../ledger/records.ts";
import type { Image } from "../models/conversation.ts";
import type { CardWalkthrough } from "../proof/checks/app.ts";
import type { ExaminationOrder, ExaminationResult } from "../proof/checks/examination.ts";
import type { Batch, Sweep } from "../proof/checks/sweep.ts";
import type { HookAnswer, MessageOrder } from "../proof/commit-hook.ts";
import type { ProveOrder } from "../proof/pipeline.ts";
import type { Claim } from "../proof/sides.ts";
import type { TreeOrder, TreeResult } from "../proof/tree-check.ts";
import type { RelockOrder } from "../workspaces/relock.ts";

/** What the run's settings allow an executor. */
export type Terms = Pick<Assignment, "limitMs" | "maxTurns" | "webSearch" | "policed">;

export function termsOf({ attempt_timeout, max_turns, web_search, computer_mode }: RunSettings): Terms {
  return { limitMs: durationMs(attempt_timeout), maxTurns: max_turns, webSearch: web_search, policed: !computer_mode };
}

/** An attempt's executor, or the second one that races it. */
export type Contender = AttemptKey & { is_rival?: boolean };

export interface ExecuteOrder {
  attempt: Contender;
  /** The run's tip, or the projected one. */
  base: string;
  /** The card's last work on top of `base`, and the files in which it has left markers. */
  carry: { commit: string; conflicts: string[] } | null;
  /** In place of the run's own for the executor. */
  model?: string;
  brief: string;
  /** Those that came with the last refusal. */
  images?: Image[];
  /** Where the plan expects the work. */
  files?: string[];
  /** What the executor's check holds its work to. */
  claim?: Pick<Claim, "gate" | "kind" | "may_amend" | "amendable" | "waivers">;
  terms: Terms;
}

export interface Execution {
  submission: Submission;
  /** What interrupted the executor. It is handed back, not thrown, so that the work is recorded first. */
  cause?: unknown;
}

export interface LandingOrder extends Batch {
  /** The requirements that the batch completes, whose held-out tests are due. */
  completes: readonly string[];
  /** The run ends with it, so it is swept from nothing, and the closing check need not do that again. */
  isLast?: boolean;
}

export interface Worker {
  /** Gets a workspace ready, so that the next command starts at once. */
  setUp(order: { commit: string }, job: Job): Promise<null>;
  /** The sweep's tests that fail already. Halts on a sweep that could see no regression, or lacks an ignored file. */
  baseline(order: { commit: string; goesWithoutFiles?: boolean }, job: Job): Promise<string[]>;
  /** Why a gate is a bad one, if it is. */
  vet(order: { base: string; gate: string }, job: Job): Promise<Reason | null>;
  /** A worker on another machine has an executor of its own in place of `roles`. */
  execute(order: ExecuteOrder, roles: RoleClient, job: MeteredJob): Promise<Execution>;
  prove(order: ProveOrder, job: Job): Promise<Proof>;
  examine(order: ExaminationOrder, job: Job): Promise<ExaminationResult>;
  /** The running app as text, for the examiner to find its way in. Null if there is none, or it does not start. */
  outlineApp(order: { base: string; commit: string }, job: Job): Promise<string | null>;
  walk(order: CardWalkthrough, job: Job): Promise<WalkthroughResult>;
  askHook(order: MessageOrder, job: Job): Promise<HookAnswer>;
  /** The texts of those lock files that their package managers could bring in line with the commit's manifests. */
  relock(order: RelockOrder, job: Job): Promise<Record<string, string>>;
  sweep(order: LandingOrder, job: Job): Promise<Sweep>;
  /** Prepares the last `sweep`. Absent where that may well go to another machine. */
  sweepAhead?(order: { base: string; commit: string }, job: Job): Promise<void>;
  checkTree(order: TreeOrder, job: Job): Promise<TreeResult>;
  /** While no job is under way: commits what the executors had written by then, each under its attempt's ref. */
  salvage(runId: string, log: WorkLog): Promise<void>;
}

/** Tells an executor's programs which work this is. */
export function attemptEnv({ attempt, base, model }: ExecuteOrder): Env {
  return {
    FOREMAN_RUN_ID: attempt.run_id,
    FOREMAN_CARD_ID: attempt.card_id,
    FOREMAN_ATTEMPT: String(attempt.number),
    FOREMAN_BASE_COMMIT: base,
    ...(model && { FOREMAN_CARD_MODEL: model }),
  };
}

export function attemptRef({ run_id, card_id, number, is_rival }: Contender): string {
  return `refs/foreman/${run_id}/attempts/${card_id}/${number}${is_rival ? "-rival" : ""}`;
}

/** Runs an executor. However it ends, that is a result, with no key in it. */
export async function runExecutor(
  roles: RoleClient,
  assignment: Assignment,
  job: MeteredJob,
): Promise<Pick<Submission, "ending" | "handoff"> & Pick<Execution, "cause">> {
  try {
    const { ending, handoff } = await roles.work(assignment, job);
    return { ending, handoff: Handoff.parse(JSON.parse(job.log.redact(JSON.stringify(handoff)))) };
  } catch (cause) {
    return { ending: "interrupted", handoff: handoffSaying(""), cause };
  }
}
