// The one method table. It gives the daemon its validation, the clients their types, and docs/rpc.md its text.

import * as z from "zod";
import { Blocker, TaskId } from "./backlog.ts";
import { BoardChange } from "./board.ts";
import { Checklist } from "./checklist.ts";
import { Estimate } from "./estimate.ts";
import { RunEvent } from "./events.ts";
import { backlogMethods } from "./methods/backlog.ts";
import { dispatchMethods } from "./methods/dispatch.ts";
import {
  Age,
  Caller,
  CardOrder,
  Document,
  LogOffset,
  LogPage,
  Nothing,
  OneRun,
  Path,
  RunOrder,
  RunQuery,
  RunRef,
  Subscription,
  WhoAsks,
  Words,
} from "./methods/params.ts";
import { sessionMethods } from "./methods/sessions.ts";
import { steeringMethods } from "./methods/steering.ts";
import { RunOptions } from "./options.ts";
import { Plan } from "./plan.ts";
import { RunAccount } from "./report.ts";
import { Audit, Run, Verification } from "./run.ts";
import { RunningCommand } from "./running.ts";
import { Trial } from "./trial.ts";

export type { Document };

export const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "absent", "warning", "problem"]).describe("Only a problem keeps a run from starting."),
  detail: z.string(),
  remedy: z.string().nullable(),
});
export type Check = z.infer<typeof Check>;

const Options = RunOptions.prefault({});

export const methods = {
  "daemon/status": {
    doc: "Say which daemon this is. Clients call it on connecting, to compare versions.",
    params: Nothing,
    result: z.object({ pid: z.number(), version: z.string(), idle: z.boolean() }),
  },
  "daemon/stop": {
    doc: "End the daemon. The runs that it interrupts go on at the next start.",
    params: WhoAsks,
    result: Nothing,
  },
  "daemon/examine": {
    doc: "Check Git, the caller's keys (masked) and agents, and say what would play the roles.",
    params: z.object({
      caller: Caller,
      options: RunOptions.default({}),
      live: z.boolean().default(false).describe("Also make one tiny call for each role's backend."),
    }),
    codes: { options: "invalid_input" },
    result: z.object({ checks: z.array(Check) }),
  },
  "daemon/gc": {
    doc: "Free finished runs' worktrees and logs, and the output of dispatches that are cleaned up.",
    params: z.object({ older_than: Age.optional(), dry_run: z.boolean().default(false) }),
    codes: { older_than: "invalid_input" },
    result: z.object({
      gc: z.object({
        dry_run: z.boolean(),
        freed_bytes: z.number(),
        removed: z.array(z.string()),
        kept: z.array(z.object({ path: z.string(), reason: z.string() })),
      }),
    }),
  },
  "daemon/config": {
    doc: "Say which keys the caller has (masked), and which backends and models there are to choose from.",
    params: z.object({ caller: Caller }),
    result: z.object({
      config: z.object({
        cwd: z.string(),
        backends: z.array(z.string()),
        providers: z.array(
          z.object({
            name: z.string(),
            label: z.string(),
            key_variable: z.string(),
            present: z.boolean(),
            masked_key: z.string().nullable(),
            models: z.array(z.string()),
          }),
        ),
      }),
    }),
  },
  "ui/open": {
    doc: "Serve the console until this connection closes. Its requests that bring no `caller` get this one.",
    params: z.object({
      caller: Caller,
      host: z
        .string()
        .regex(/^[\w.:[\]-]+$/, "must be a name or an address of this machine")
        .default("127.0.0.1"),
      port: z
        .number()
        .refine((port) => Number.isInteger(port) && port >= 0 && port < 65_536, "must be a number from 0 to 65535")
        .optional(),
    }),
    codes: { host: "invalid_ui_host", port: "invalid_ui_port" },
    result: z.object({
      ui: z.object({
        url: z.string(),
        token: z.string(),
        host: z.string(),
        port: z.number(),
        repo_root: z.string().nullable(),
        launcher: z.string().describe("A private file that leads a browser to `url`."),
      }),
    }),
  },
  "checklist/templates": {
    doc: "Give the demo's checklists, shortest first.",
    params: Nothing,
    result: z.object({ templates: z.array(z.object({ name: z.string(), text: z.string() })) }),
  },
  "checklist/read": {
    doc: "Show what Foreman reads in a checklist. Calls no model.",
    params: z.object({ checklist: Document }),
    result: z.object({ checklist: Checklist }),
  },
  "checklist/draft": {
    doc: "Have the planner read the repository and write a checklist, from either a text or an issue. It starts nothing.",
    params: z.object({
      caller: Caller,
      text: z.string().optional(),
      issue: z.string().trim().optional().describe("A number, an address or `owner/name#number`, which `gh` reads."),
      project_dir: Path.optional(),
      options: Options,
    }),
    result: z.object({ draft: z.object({ text: z.string(), questions: z.array(z.string()) }), mock: z.boolean() }),
  },
  "plan/make": {
    doc: "Plan a checklist without running it.",
    params: z.object({ caller: Caller, checklist: Document, project_dir: Path.optional(), options: Options }),
    result: z.object({ plan: Plan, yaml: z.string(), mock: z.boolean() }),
  },
  "checklist/estimate": {
    doc: "Say what a checklist is likely to cost, and how long it will take. Starts nothing, and calls no model.",
    params: z.object({
      caller: Caller,
      checklist: Document,
      plan: Document.optional(),
      project_dir: Path.optional(),
      options: Options,
    }),
    result: z.object({ estimate: Estimate }),
  },
  "run/estimate": {
    doc: "The same for a run's plan, as before its approval.",
    params: RunRef,
    result: z.object({ estimate: Estimate }),
  },
  "run/start": {
    doc: "Start a run, and return at once.",
    params: z.object({
      caller: Caller,
      checklist: Document.optional(),
      task: TaskId.optional().describe("In place of a checklist: this task's open chunks, in the caller's repository."),
      plan: Document.optional(),
      project_dir: Path.optional(),
      out: Path.optional(),
      force_dirty: z.boolean().default(false),
      computer_mode: z.boolean().default(false).describe("Work in place, with no Git and no command policy."),
      work_dir: Path.optional().describe("In computer mode; by default the caller's folder."),
      confirmed: z.boolean().default(false).describe("Computer mode needs it."),
      options: Options,
    }),
    result: OneRun.extend({
      left_out: z
        .array(z.object({ chunk_id: z.string(), blockers: z.array(Blocker) }))
        .optional()
        .describe("With `task`: the open chunks that are not ready."),
    }),
  },
  "run/list": {
    doc: "List runs, newest first. Subscribe from `seq` to keep the list current.",
    params: z.object({ all: z.boolean().default(false).describe("Include archived runs.") }),
    result: z.object({ runs: z.array(Run), seq: z.number() }),
  },
  "run/read": {
    doc: "Take a snapshot of a run. Subscribe from its `seq` to keep it current.",
    params: RunRef,
    result: z.object({ run: Run, seq: z.number() }),
  },
  "run/plan": {
    doc: "Give a run's plan as a file that `run/approve` and `run/start` accept.",
    params: RunRef,
    result: z.object({ plan: Plan, yaml: z.string(), checklist: Checklist.describe("What it is for, in full.") }),
  },
  "plan/check": {
    doc: "Say what `run/approve` would find wrong with a plan.",
    params: RunRef.extend({ plan: Document }),
    result: z.object({ faults: z.array(z.string()) }),
  },
  "run/stop": {
    doc: "Stop a run once the attempts under way have finished.",
    params: RunRef.extend(WhoAsks.shape),
    result: OneRun,
  },
  "run/cancel": {
    doc: "End a run's attempts now. Their work is kept.",
    params: RunRef.extend(WhoAsks.shape),
    result: OneRun,
  },
  "run/resume": {
    doc: "Go on with the same plan. Blocked cards get fresh attempts, unless they wait for an answer.",
    params: RunOrder.extend({
      options: Options,
      model: Words.optional().describe("The executor's model for the blocked cards alone."),
    }),
    result: OneRun,
  },
  "run/approve": {
    doc: "Approve a run's plan, or replace it.",
    params: RunOrder.extend({ plan: Document.optional() }),
    result: OneRun,
  },
  "run/retry": {
    doc: "Give a card fresh attempts, with a note, a new gate, more tests that it may amend, or another model. One under way is ended, and its work kept.",
    params: CardOrder.extend({
      note: Words.optional(),
      gate: Words.optional(),
      may_amend: z.array(Words).optional(),
      model: Words.optional(),
    }),
    result: OneRun,
  },
  "run/answer": { doc: "Answer a card's question.", params: CardOrder.extend({ answer: Words }), result: OneRun },
  "run/accept": {
    doc: "Overrule what a card was refused for, and land its last work as `accepted` if the rest of the proof finds nothing more.",
    params: CardOrder.extend({ reason: Words }),
    result: OneRun,
  },
  "run/archive": {
    doc: "Hide a run from the list. Its branch and its record stay.",
    params: RunRef.extend(WhoAsks.shape),
    result: OneRun,
  },
  "run/export": {
    doc: "Write the files at a run's tip to a zip file.",
    params: RunQuery.extend({ file: Path }),
    result: z.object({ file: z.string(), commit: z.string() }),
  },
  "run/report": {
    doc: "Write a run's evidence as Markdown.",
    params: RunQuery,
    result: z.object({ report: z.string() }),
  },
  "run/account": {
    doc: "Give what a report adds to a run's state: what needs a reviewer's eye, and what each card did.",
    params: RunQuery,
    result: z.object({ account: RunAccount }),
  },
  "run/commit": {
    doc: "Show one of the commits that `run/account` names.",
    params: RunQuery.extend({ commit: z.string().regex(/^[0-9a-f]{40,64}$/, "must be a commit's whole id") }),
    result: z.object({ diff: z.string() }),
  },
  "run/pr": {
    doc: "Push a run's branch, and open a pull request with its report, through `gh`.",
    params: RunOrder.extend({
      remote: Words.default("origin"),
      base: Words.optional(),
      draft: z.boolean().default(false),
      follow: z.boolean().optional().describe("Stay with it until it is merged or closed. False only ends that."),
      merge: z.boolean().default(false).describe("Follow it, and merge it once it is green and approved."),
    }),
    result: z.object({
      pr: z.object({
        url: z.string(),
        branch: z.string(),
        created: z.boolean(),
        following: z.boolean(),
        warning: z.string().optional(),
      }),
    }),
  },
  "run/audit": {
    doc: "Prove a finished run again from its commits, with no model.",
    params: RunOrder,
    result: z.object({ audit: Audit }),
  },
  "card/diff": {
    doc: "Show each commit that a card has landed, and its last work that has not. It is empty before there is any, and in computer mode.",
    params: RunRef.extend({
      card: Words,
      attempt: z.number().optional().describe("Show this attempt's work."),
    }),
    result: z.object({ commit: z.string().nullable(), diff: z.string() }),
  },
  "tree/verify": {
    doc: "Prove the caller's working tree against a base, and touch neither.",
    params: z.object({
      caller: Caller,
      gate: Words.optional().describe("Else the active chunk's, or else the test files that differ from the base."),
      base: Words.optional().describe("`HEAD`; or with the active chunk's gate, where its guard began."),
      kind: z.enum(["change", "keep"]).default("change"),
      may_amend: z.array(Words).default([]),
      walkthrough: Words.optional().describe("A Playwright test file's text. With no `gate`, it is the gate."),
      any_change: z.boolean().optional().describe("Also take a change that adds no test, only tests, or only docs."),
      options: Options,
    }),
    result: z.object({ verification: Verification }),
  },
  "project/try": {
    doc: "Set a workspace up, run the sweep twice, and offer the settings that follow. Calls no model, and changes no file.",
    params: z.object({ caller: Caller, project_dir: Path, options: Options }),
    result: z.object({ trial: Trial }),
  },
  "events/list": {
    doc: "Read a page of a run's events.",
    params: RunRef.extend({ after_seq: z.number().default(0) }),
    result: z.object({ events: z.array(RunEvent) }),
  },
  "events/subscribe": {
    doc: "Receive every event after `after_seq`, in order, as `event` notifications: of one run, or of all.",
    params: Subscription.extend({ run: Words.optional(), after_seq: z.number().default(0) }),
    result: Subscription,
  },
  "log/read": {
    doc: "Read a page of a card's log, from a byte offset.",
    params: RunRef.extend({ card: Words, offset: LogOffset }),
    result: LogPage,
  },
  "log/subscribe": {
    doc: "Receive a card's log from a byte offset, as `log` notifications.",
    params: Subscription.extend({ run: Words, card: Words, offset: LogOffset }),
    result: Subscription,
  },
  "running/subscribe": {
    doc: "Receive the commands that are taking a while, as `running` notifications: a run's, or those of this connection's requests.",
    params: Subscription.extend({ run: Words.optional() }),
    result: Subscription,
  },
  "subscription/cancel": { doc: "End a subscription.", params: Subscription, result: Nothing },
  ...steeringMethods,
  ...backlogMethods,
  ...sessionMethods,
  ...dispatchMethods,
} as const;

/** What the daemon sends unasked. */
export const notifications = {
  event: { doc: "One ledger event.", params: z.object({ subscription: z.string(), event: RunEvent }) },
  log: {
    doc: "More of a card's log, or of a dispatched agent's output.",
    params: z.object({ subscription: z.string(), text: z.string(), offset: z.number() }),
  },
  running: {
    doc: "Every set-up, gate, sweep and check that has run for two seconds. It replaces the last list.",
    params: z.object({ subscription: z.string(), commands: z.array(RunningCommand) }),
  },
  board: {
    doc: "A change to the board. Apply it with `reduceBoard` from `shared/view/board-view.ts`.",
    params: z.object({ subscription: z.string(), change: BoardChange }),
  },
  "daemon/stopping": { doc: "The daemon is ending on purpose, so do not start it again.", params: Nothing },
} as const;

export type Method = keyof typeof methods;
export type ParamsIn<M extends Method> = z.input<(typeof methods)[M]["params"]>;
export type Params<M extends Method> = z.output<(typeof methods)[M]["params"]>;
export type Result<M extends Method> = z.output<(typeof methods)[M]["result"]>;
export type Notification = keyof typeof notifications;
export type NotificationParams<N extends Notification> = z.output<(typeof notifications)[N]["params"]>;
