import * as z from "zod";
import { Picture, Sight, Walkthrough } from "./app.ts";
import { LeftOutStep } from "./bar.ts";
import { ROLES } from "./options.ts";
import { CardSpec } from "./plan.ts";
import { PullRequest } from "./pull-request.ts";

export const RunStatus = z.enum([
  "planning",
  "awaiting_approval",
  "running",
  "waiting",
  "stopping",
  "stopped",
  "complete",
  "blocked",
  "failed",
  "canceled",
]);
export type RunStatus = z.infer<typeof RunStatus>;

export const CardStatus = z.enum(["pending", "ready", "in_progress", "pending_review", "done", "blocked", "archived"]);
export type CardStatus = z.infer<typeof CardStatus>;

/** What is being done to a card right now. */
export const Phase = z.enum(["executing", "proving", "queued", "sweeping", "judging", "appealing", "replanning"]);
export type Phase = z.infer<typeof Phase>;

export const Grade = z.enum(["proven", "checked", "judged", "accepted"]);
export type Grade = z.infer<typeof Grade>;

export const Outcome = z.enum(["passed", "rejected", "conflict", "crashed", "timed_out", "interrupted", "needs_input"]);
export type Outcome = z.infer<typeof Outcome>;

export const ReasonCode = z.enum([
  // Why work was rejected, or a card is blocked.
  "gate_failed",
  "no_tests_ran",
  "regression",
  "check_failed",
  "check_silenced",
  "source_broken",
  "passes_without_change",
  "asserts_nothing",
  "untested_change",
  "weak_tests",
  "test_trick",
  "examination_failed",
  "app_broken",
  "walkthrough_failed",
  "tests_amended",
  "runner_rigged",
  "unfit_to_commit",
  "holdout_failed",
  "bad_gate",
  "criteria_unmet",
  "needs_input",
  "answered",
  "outdated",
  "no_change",
  "conflict",
  "setup_failed",
  "crashed",
  "timed_out",
  // Why a run is waiting or has stopped.
  "stopped_by_user",
  "canceled_by_user",
  "plan_failed",
  "sweep_failing",
  "needs_files",
  "rebase_failed",
  "model_unavailable",
  "model_refused",
  "usage_limit",
  "budget_spent",
  "unreadable_reply",
  "no_worker",
  "fault",
]);
export type ReasonCode = z.infer<typeof ReasonCode>;

/** What a reason says of one line of the source. */
export const Place = z.object({ file: z.string(), line: z.number(), message: z.string() });
export type Place = z.infer<typeof Place>;

export const Reason = z.object({
  code: ReasonCode,
  message: z.string(),
  pictures: z.array(Picture).optional(),
  places: z.array(Place).optional(),
});
export type Reason = z.infer<typeof Reason>;

export const Usage = z.object({
  input_tokens: z.number().describe("Cached tokens included."),
  output_tokens: z.number(),
  cost_usd: z.number().nullable().describe("An estimate; null where any price is unknown."),
});
export type Usage = z.infer<typeof Usage>;

export const Ceiling = z.object({
  usd: z.number(),
  tokens: z.number().describe("For the calls that have no price."),
});
export type Ceiling = z.infer<typeof Ceiling>;

export const Score = z.enum(["satisfied", "partially_satisfied", "not_satisfied"]);

/** The verifier's score for each criterion and requirement. */
export const Verdict = z.array(
  z.object({ id: z.string(), text: z.string(), score: Score, test: z.string().nullable(), note: z.string() }),
);
export type Verdict = z.infer<typeof Verdict>;

export const Dispute = z.object({ findings: z.array(Reason), argument: z.string(), evidence: z.array(z.string()) });
export type Dispute = z.infer<typeof Dispute>;

export const Ruling = z.object({
  decision: z.enum(["overturn", "uphold"]),
  reasoning: z.string(),
  clarification: z.string(),
});
export type Ruling = z.infer<typeof Ruling>;

export const Attempt = z.object({
  number: z.number(),
  worker: z.string().describe("`local-N`; or with Temporal `queued`, and then the worker's name."),
  started_at: z.string(),
  ended_at: z.string().nullable(),
  outcome: Outcome.nullable(),
  commit: z.string().nullable().describe("What the executor left, kept under refs/foreman/."),
  summary: z.string().describe("The executor's own words, which decide nothing."),
  reasons: z.array(Reason),
  verdict: Verdict.nullable(),
  dispute: Dispute.nullable(),
  ruling: Ruling.nullable(),
  usage: Usage,
});
export type Attempt = z.infer<typeof Attempt>;

/** How far the tests go into a change's functions. */
export const Depth = z.object({
  lines: z.number().describe("The changed lines of code in functions, where probes could tell whether they ran."),
  lines_run: z.number(),
  not_run: z.array(z.string()).describe("The first 30 places, such as `src/tax.js:10-12`."),
  mutants: z.number().describe("Wrong programs that were tried, and that built."),
  mutants_noticed: z.number(),
  survivors: z.array(z.object({ file: z.string(), line: z.number(), diff: z.string() })),
  not_tried: z.array(z.string()).describe("What these figures say nothing about, and why."),
});
export type Depth = z.infer<typeof Depth>;

/** The examiner's tests for an attempt, and what came of them. */
export const Examination = z.object({
  outcome: z
    .enum(["passed", "failed", "void"])
    .describe("`void` ones count neither way. `failed` ones that landed were overturned."),
  note: z.string(),
  tests: z.array(z.string()).describe("Those that failed, or else those that counted as passing."),
  path: z.string(),
  content: z.string(),
  command: z.string().optional(),
  kept: z.boolean().optional().describe("The file is in the card's commit."),
});
export type Examination = z.infer<typeof Examination>;

/** What a change does to the tests in the files that it touches, by name. */
export const TestChanges = z.object({
  added: z.array(z.string()),
  changed: z.array(z.string()).describe("Their own lines differ."),
  removed: z.array(z.string()).describe("Also those that are skipped now, or have another name."),
});
export type TestChanges = z.infer<typeof TestChanges>;

/** What stands behind a landed card's grade. */
export const Evidence = z.object({
  witnesses: z.array(z.string()).describe("Tests that fail without the change and pass with it."),
  amended_tests: z.array(z.string()).describe("Existing test files that the card changed, other than by adding tests."),
  tests: TestChanges.optional(),
  message_refusal: z.string().optional().describe("What the project's commit-msg hook says against the commit."),
  flaky_tests: z.array(z.string()),
  left_out: z.array(z.string()).optional().describe("What the executor made that is not in the commit, and why."),
  note: z.string().describe("Why the grade is not `proven`, or what else a reviewer should know."),
  by_exit_code: z
    .boolean()
    .optional()
    .describe("True if the gate gave no results per test, so only its exit code counted."),
  silenced: z.array(z.string()).optional().describe("The new comments that switch a check off for a line."),
  depth: Depth.optional(),
  examination: Examination.optional(),
  first_page: Sight.optional().describe("From the smoke test. It has pictures only if the page looks different."),
  walkthrough: Walkthrough.optional(),
  accepted: z.array(Reason).optional().describe("What a person was shown, and overruled."),
});
export type Evidence = z.infer<typeof Evidence>;

/** Why a card is being worked on, or was. */
export const PurposeKind = z.enum(["build", "repair", "reword", "redo", "rebase", "review"]);

export const Card = CardSpec.extend({
  purpose: PurposeKind.optional().describe("Old events lack it."),
  redoes: z.string().optional().describe("The landed card whose work it changes, after `run/redo`."),
  replays: z.string().optional().describe("The landed card whose commit it mends for a rebase."),
  status: CardStatus,
  phase: Phase.nullable(),
  queue_position: z.number().nullish().describe("While it is `queued` or `sweeping`: the lowest lands first."),
  proof: Grade.nullable(),
  placeholder: z.boolean().optional().describe("The scripted model wrote only a placeholder, which earns no grade."),
  commit: z.string().nullable(),
  evidence: Evidence.nullable(),
  blocked_reason: Reason.nullable().describe("Also set on a done card that failed the closing check."),
  replaced_by: z.array(z.string()).describe("The cards that the replanner split this one into."),
  attempts: z.array(Attempt),
  usage: Usage,
});
export type Card = z.infer<typeof Card>;

export const RunCommand = z.object({
  kind: z.enum(["setup", "sweep", "check", "app"]),
  command: z.string(),
  source: z
    .enum(["flag", "config", "plan", "project", "planner", "unknown"])
    .describe("`plan` is a person's file, `project` is found from its files, and `unknown` is not recorded."),
  from: z.string().optional().describe("For a check or an app that was found: where."),
  paths: z.array(z.string()).optional().describe("It runs only for a change to a file that these globs match."),
});
export type RunCommand = z.infer<typeof RunCommand>;

/** What a person changed in a run after its start, or what came of it. */
export const Order = z.object({
  kind: z.enum([
    "add",
    "edit",
    "drop",
    "context",
    "note",
    "answer",
    "redo",
    "review",
    "rebase",
    "rebased",
    "rebase_failed",
    "merge",
  ]),
  at: z.string(),
  about: z.string().nullable().describe("A requirement or a card; null for the whole run."),
  text: z.string().describe("The words, the note, or the revision or branch."),
  before: z
    .string()
    .optional()
    .describe("The words that an edit replaced, the tip that a rebase did, or an answer's question."),
  reason: z.string().optional(),
});
export type Order = z.infer<typeof Order>;

export const RunRequirement = z.object({
  id: z.string(),
  text: z.string(),
  details: z.string().optional().describe("What is nested under the item, if anything is."),
  section: z.string().optional(),
  proof: Grade.nullable(),
  by_exit_code: z.boolean().optional().describe("A gate behind its grade gave no results per test."),
  placeholder: z.boolean().optional().describe("The scripted model built nothing for it, so it has no grade."),
  revision: z.number().optional().describe("From 2, once it has been reworded. Its grade is for these words."),
  dropped: z.object({ reason: z.string() }).optional(),
});
export type RunRequirement = z.infer<typeof RunRequirement>;

export const Run = z.object({
  id: z.string(),
  title: z.string(),
  status: RunStatus,
  reason: Reason.nullable().describe("Why the run is waiting, stopped, failed or blocked, or has no worker."),
  wake_at: z.string().nullable(),
  mock: z.boolean().describe("The model is scripted."),
  archived: z.boolean(),
  created_at: z.string(),
  ended_at: z.string().nullable(),
  cast: z.string().describe("What plays the roles, in a line."),
  passed_over: z.string().nullish().describe("Another account that could have been billed, and how to pick it."),
  commands: z.array(RunCommand).optional().describe("The set-up, sweep and checks. Old events lack it."),
  left_out_steps: z.array(LeftOutStep).optional().describe("What the project's CI does and Foreman does not."),
  repo_path: z.string(),
  new_project: z.boolean(),
  branch: z.string().nullable(),
  branch_note: z.string().nullable().describe("Why the branch is not at `head_commit`."),
  base_commit: z.string().nullable(),
  head_commit: z.string().nullable(),
  rebase: z
    .object({ onto: z.string(), replayed: z.number().describe("Commits so far.") })
    .nullish()
    .describe("One that is under way. The branch stays as it is until it has succeeded."),
  merged: z.object({ into: z.string(), commit: z.string().describe("The run's tip at the time.") }).nullish(),
  pull_request: PullRequest.nullish().describe("Set once `run/pr` has been told to follow it."),
  checklist_file: z.string().nullish(),
  requirements: z.array(RunRequirement),
  orders: z.array(Order).optional().describe("Oldest first. Old events lack it."),
  cards: z.array(Card),
  usage: Usage,
  usage_by_role: z.partialRecord(z.enum(ROLES), Usage),
  ceiling: Ceiling.describe("The run stops when it has spent this much."),
});
export type Run = z.infer<typeof Run>;

export const Verification = z.object({
  passed: z.boolean(),
  proof: Grade.nullable(),
  reasons: z.array(Reason),
  evidence: Evidence.nullable(),
  gate: z.string().optional(),
  checkout: z
    .object({ path: z.string(), tree: z.string(), base: z.string().optional() })
    .optional()
    .describe("The working tree that was tried, and the commit that it was measured from."),
  warnings: z
    .array(z.string())
    .optional()
    .describe("What is not confined here, variables that tests may miss, and checks that cannot be held."),
});
export type Verification = z.infer<typeof Verification>;

export const RunMerge = z.object({
  merged: z.boolean().describe("Also if it was merged already."),
  into: z.string(),
  commit: z.string().describe("Where that branch is now."),
  reasons: z.array(Reason).describe("Why it was not merged."),
  cleared: z.array(z.string()).describe("The refs that were removed."),
  ticked: z.array(z.string()).describe("The requirements that were ticked in the checklist, or set to done."),
  warnings: z.array(z.string()),
});
export type RunMerge = z.infer<typeof RunMerge>;

export const Audit = z.object({
  passed: z.boolean(),
  commit: z.string().describe("The head that was audited."),
  cards: z.array(Verification.omit({ gate: true, checkout: true }).extend({ id: z.string() })),
  reasons: z.array(Reason).describe("Failures at the head that belong to no one card."),
});
export type Audit = z.infer<typeof Audit>;
