import * as z from "zod";
import { ChunkId, Readiness, TaskId } from "../backlog.ts";
import {
  Cleanup,
  Dispatch,
  DispatchPrompt,
  DispatchStage,
  DispatchStatus,
  Launch,
  Merge,
  Place,
  Reconciliation,
  Workspace,
} from "../dispatch.ts";
import { Verification } from "../run.ts";
import { Tool } from "../sessions.ts";
import { Age, InRepo, Into, LogOffset, LogPage, OfChunk, Subscription, WhoAsks, Words } from "./params.ts";

const Ref = z.object({ run: Words.describe("A dispatch's id, or a unique prefix.") });
const Order = Ref.extend(InRepo.shape);
const PlainOrder = Ref.extend(WhoAsks.shape);
const One = z.object({ dispatch_run: Dispatch });
const Changed = One.extend({ changed: z.boolean() });
const NewDispatch = OfChunk.extend({ stage: DispatchStage.optional() });
const OlderThan = Age.default("24h");

export const dispatchMethods = {
  "dispatch/create": {
    doc: "Queue a chunk that is ready.",
    params: NewDispatch,
    codes: { stage: "invalid_dispatch_stage" },
    result: One.extend({ readiness: Readiness }),
  },
  "dispatch/start": {
    doc: "Create, claim, prepare and launch. On a failure, the error's `details.steps` are those that finished, and the next start goes on from there.",
    params: NewDispatch.extend({
      tool: Tool,
      exclusive: z.boolean().default(false).describe("Refuse if the chunk has an agent at work, or work to review."),
    }),
    codes: { stage: "invalid_dispatch_stage" },
    result: One.extend({
      readiness: Readiness,
      workspace: Place,
      dispatch_launch: Launch,
      steps: z.array(
        z.object({ name: z.string(), run_id: z.string(), detail: z.record(z.string(), z.unknown()).optional() }),
      ),
    }),
  },
  "dispatch/claim": {
    doc: "Choose a queued dispatch's tool.",
    params: PlainOrder.extend({ tool: Tool }),
    result: Changed,
  },
  "dispatch/cancel": { doc: "Drop a queued dispatch.", params: PlainOrder, result: Changed },
  "dispatch/prepare": {
    doc: "Create or reuse the worktree.",
    params: Order,
    result: Changed.extend({ workspace: Place }),
  },
  "dispatch/prompt": {
    doc: "Give the prompt that the agent would get.",
    params: Order,
    result: z.object({ dispatch_prompt: DispatchPrompt }),
  },
  "dispatch/launch": {
    doc: "Start the agent, and return at once. It outlives the daemon.",
    params: Order,
    result: One.extend({ dispatch_launch: Launch }),
  },
  "dispatch/stop": { doc: "End a live agent, and fail the dispatch.", params: PlainOrder, result: Changed },
  "dispatch/workspace": {
    doc: "Say what Git sees in the worktree.",
    params: Order,
    result: One.extend({ workspace: Workspace }),
  },
  "dispatch/diff": {
    doc: "Show tracked changes against the worktree's HEAD.",
    params: Order.extend({
      mode: z.enum(["full", "stat", "name_only"]).default("full"),
      all: z.boolean().default(false).describe("Since the branch point: commits, loose and untracked files."),
    }),
    result: One.extend({ workspace: Workspace, diff: z.object({ mode: z.string(), text: z.string() }) }),
  },
  "dispatch/verify": {
    doc: "Prove the worktree against the branch point, with the chunk's gate.",
    params: Order,
    result: One.extend({ verification: Verification }),
  },
  "dispatch/commit": {
    doc: "Commit the worktree's loose work.",
    params: Order.extend({ message: Words.optional() }),
    result: Changed.extend({ commit: z.string().nullable() }),
  },
  "dispatch/finish": {
    doc: "Record a person's verdict. `failed` also ends a live agent.",
    params: PlainOrder.extend({
      status: z.enum(["succeeded", "failed"], "must be succeeded or failed"),
      message: z.string().trim().optional(),
      allow_missing_session: z.boolean().default(false),
    }),
    codes: { status: "invalid_dispatch_finish_status" },
    result: Changed,
  },
  "dispatch/merge": {
    doc: "Fast-forward the control repo to a succeeded dispatch's branch.",
    params: Order.extend({ into: Into, dry_run: z.boolean().default(false) }),
    result: Changed.extend({ merge: Merge }),
  },
  "dispatch/rebase": {
    doc: "Replay the agent's commits on the checked-out branch. After a conflict, all is as it was.",
    params: Order,
    result: Changed.extend({ onto: z.string() }),
  },
  "dispatch/cleanup": {
    doc: "Remove the worktree, and the branch if it is merged. Its uncommitted files are saved first.",
    params: Order.extend({
      force: z.boolean().default(false),
      dry_run: z.boolean().default(false).describe("Only name the files that would be saved."),
    }),
    result: Changed.extend({ cleanup: Cleanup }),
  },
  "dispatch/reconcile": {
    doc: "Fail a dispatch that is stale and has nothing behind it.",
    params: Order.extend({ older_than: OlderThan }),
    result: Changed.extend({ reconciliation: Reconciliation }),
  },
  "dispatch/reconcile-all": {
    doc: "Reconcile every claimed and running dispatch of the repository.",
    params: InRepo.extend({ older_than: OlderThan }),
    result: z.object({
      changed: z.boolean(),
      older_than_ms: z.number(),
      reconciliations: z.array(
        Changed.extend({
          kind: z.enum(["reconciled", "skipped", "already_terminal", "repo_mismatch"]),
          reason: z.string(),
          reconciliation: Reconciliation.optional(),
          expected_repo_name: z.string().nullable().optional(),
          actual_repo_name: z.string().optional(),
        }),
      ),
    }),
  },
  "dispatch/list": {
    doc: "List the dispatches of all repositories, newest first.",
    params: z.object({ task: TaskId.optional(), chunk: ChunkId.optional(), status: DispatchStatus.optional() }),
    result: z.object({ dispatch_runs: z.array(Dispatch) }),
  },
  "dispatch/read": { doc: "Read a dispatch.", params: Ref, result: One },
  "dispatch/log": {
    doc: "Read a page of the agent's output, from a byte offset.",
    params: Ref.extend({ offset: LogOffset }),
    result: LogPage,
  },
  "dispatch/follow": {
    doc: "Receive the agent's output from a byte offset, as `log` notifications.",
    params: Subscription.extend({ ...Ref.shape, offset: LogOffset }),
    result: Subscription,
  },
  "dispatch/wait": { doc: "Return once the agent has exited, and its session is captured.", params: Ref, result: One },
} as const;
