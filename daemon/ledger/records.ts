// The rows of the ledger, as the rest of the daemon sees them.
import type { Sight, Walkthrough } from "../../shared/protocol/app.ts";
import type { Bar } from "../../shared/protocol/bar.ts";
import type { Checklist, Requirement } from "../../shared/protocol/checklist.ts";
import type { CardState, RunState } from "../../shared/protocol/events.ts";
import type { Handoff } from "../../shared/protocol/handoff.ts";
import type { BackendName, Role, RunSettings } from "../../shared/protocol/options.ts";
import type { CardSpec } from "../../shared/protocol/plan.ts";
import type { PullRequest, PullRequestEvent } from "../../shared/protocol/pull-request.ts";
import type {
  Depth,
  Dispute,
  Evidence,
  Examination,
  Grade,
  Order,
  Outcome,
  Reason,
  Ruling,
  Verdict,
} from "../../shared/protocol/run.ts";

/** What plays one role. A null model leaves the choice to the backend. */
export interface RoleBackend {
  backend: BackendName;
  model: string | null;
  /** Set where an agent's program is given keys that the caller did not export for it. */
  borrows_keys?: boolean;
}

/** Who plays each role of a run. A role that the run does not need is absent. */
export interface RoleConfig {
  /** The API behind the `native` backend. */
  provider: string | null;
  players: Partial<Record<Role, RoleBackend>>;
  /** Another account that could have been billed, and how to pick it. */
  passed_over?: string;
  agent_command: string | null;
  /** How long an agent's program or a model API may be silent. */
  idle_ms: number;
  /** Set where the scripted model stands in for the API. */
  scripted_delay_s: number | null;
}

/** A project's commands, as the plan or its files give them. Null: look at each tree (set-up), or none (sweep). */
export interface ProjectCommands {
  setup: string | null;
  sweep: string | null;
  // Runs of the first release have none of the rest.
  /** What the plan adds to them. */
  extra_setup?: string | null;
  extra_sweep?: string | null;
  /** The set-up that the base's files give. */
  found_setup?: string | null;
  /** The checks that the base's files ask for. Null for a new project, and absent in a run of an older release. */
  bar?: Bar | null;
  /** The app that the base's files suggest, for a person to see. */
  found_app?: { start: string; from?: string };
  /** What the first baseline failed. */
  failing_at_start?: string[];
  /** A person was told of ignored files that the tests need, and resumed the run without them. */
  goes_without_files?: boolean;
  /** Who wrote the plan, and where `sweep` came from. */
  sources?: { author: "plan" | "planner"; sweep: "plan" | "planner" | "project" };
}

/** In place of each commit of a run in computer mode, which has no Git. Clients see null. */
export const NO_COMMIT = "";

/** What a requirement asks. A grade belongs to one wording. */
export type Wording = Pick<Requirement, "text" | "details" | "verify" | "keep" | "manual">;

export interface RequirementRecord extends Requirement {
  /** Absent for the first. */
  revision?: number;
  /** The earliest revision from which its words differ only in their spelling, if that is not the present one. */
  respelt_from?: number | undefined;
  dropped?: { reason: string };
  /** As the checklist file had it when it was last read, if that differs. Null: it was not in the file. */
  listed?: Wording | null;
}

/** One of the run's commits, made again on the new base. */
export interface Replayed {
  /** Null for a commit of the user's own. */
  card: string | null;
  commit: string;
  /** Set where less could be shown than the first time. */
  lowered?: Grade;
  /** What has changed of the card's. */
  evidence?: Partial<Evidence>;
}

export interface RebaseWork {
  /** A commit that holds all of the old branch. */
  before: string;
  /** Those to replay, oldest first. */
  commits: string[];
  /** The cards whose work the new base holds already. */
  merged: string[];
}

/** A rebase under way. The run's own base, tip and landed cards stay as they are until it has succeeded. */
export interface Rebase {
  /** Tells it from a later one. */
  id: string;
  /** As the person named it. */
  onto: string;
  base: string;
  /**
   * Set where `base` is what a person has pushed to the pull request. That holds the run's work up to `sent`, so only
   * later commits are replayed, and the run's own base is then `run_base`.
   */
  takes_in?: { sent: string; run_base: string };
  /** Settled at its first step, once the attempts under way have landed. */
  work?: RebaseWork;
  replayed: Replayed[];
  /** The next commit did not replay, and this card's executor is to mend it. */
  mending: { card: string; commit: string } | null;
}

/** Two repositories on one host, each as `owner/name`. They differ where the branch is in a fork. */
export interface GitHubRoute {
  host: string;
  from: string;
  into: string;
}

export interface PullRequestEventRecord extends PullRequestEvent {
  /** The commit that was checked or pushed, or to which the base has moved. */
  commit?: string;
  /** The id of the check that was started again. The new one may fail too. */
  restarted?: string;
  /** The first comment of the thread on a line, in which replies go. */
  thread?: string;
  /** Foreman has yet to post `note`. */
  owes_reply?: boolean;
}

export interface PullRequestRecord extends PullRequest {
  events: PullRequestEventRecord[];
  route: GitHubRoute;
  remote: string;
  /** The one commit that Foreman may replace on the remote branch: it has pushed that, or taken it in. */
  pushed: string;
  /** Of the body that Foreman last sent. */
  body_digest: string;
  /** It is a draft only because the run was not complete. */
  is_own_draft: boolean;
  /** Repairs before this time do not count against the limits. */
  followed_since: string;
}

export interface RunRecord
  extends Omit<RunState, "commands" | "left_out_steps" | "rebase" | "repo_path" | "checklist_file" | "pull_request"> {
  id: string;
  title: string;
  created_at: string;
  repo_path: string;
  new_project: boolean;
  /** The branch that the user was on, if any. */
  base_branch: string | null;
  base_commit: string;
  head_commit: string;
  /** The tip as Git's refs last had it. While it differs from `head_commit`, moving them is an open intent. */
  published_commit: string | null;
  checklist: Omit<Checklist, "requirements"> & { requirements: RequirementRecord[] };
  checklist_file: string | null;
  orders: Order[];
  pull_request: PullRequestRecord | null;
  rebase: Rebase | null;
  /** Why the last rebase did not succeed. It keeps the run from being complete, until a person says to go on. */
  rebase_failure: Reason | null;
  settings: RunSettings;
  role_config: RoleConfig;
  /** Null until the run has a plan. */
  commands: ProjectCommands | null;
  /** How often in a row the run has had to wait. */
  waits: number;
}

/** A `change` needs a witness, and a `keep` none. A `rework` may have none, but its tests must go as deep. */
export type ClaimKind = "change" | "keep" | "rework";

/** Why a card was made. */
export type FirstPurpose =
  | { kind: "build" }
  | {
      kind: "reword";
      /** The cards that landed for the earlier words. Empty if this one has more to do than follow those up. */
      of: string[];
      /** Their tests, which assert the earlier words. */
      amendable: string[];
      is_respelling: boolean;
    }
  | { kind: "redo"; of: string }
  | {
      kind: "review";
      /** The landed cards whose work it changes. */
      of: string[];
      /** The comment goes against a requirement, so only the user can say whether the card is wanted. */
      is_contested: boolean;
    }
  | {
      kind: "rebase";
      of: string;
      /** The terms on which the commit first landed. */
      witnesses: string[];
      amendable?: string[];
      claim?: ClaimKind;
    };

/** A landed card that fails the tree check is reopened, and has its first purpose again once it is repaired. */
export type Purpose = FirstPurpose | { kind: "repair"; failed: Finding[]; first: FirstPurpose };

/** A card as it is stored. Its counters and flags bound the work on it. */
export interface CardRow extends CardKey, Pick<CardState, "status" | "commit" | "blocked_reason" | "replaced_by"> {
  spec: CardSpec;
  purpose: Purpose;
  /** All that it was last refused for. A person who accepts it has been shown these. */
  findings: Finding[];
  /** Attempts charged since the card last got fresh ones. */
  attempts_used: number;
  /** Crashes and time-outs in a row. */
  strikes: number;
  /** Attempts in a row that clashed with another card. */
  conflicts: number;
  /** The gate has been checked for being a bad one. */
  vetted: boolean;
  lost_appeal: boolean;
  replanning: boolean;
  replanned: boolean;
  /** The replanner has looked at the cards that wait for this one, since it was blocked. */
  looked_behind: boolean;
  /** The number of the attempt that started without the code of those before it. */
  clean_start: number | null;
  /** Those of the findings that an arbiter has overturned. */
  waivers: string[];
  /** Answers, notes and clarifications for every later attempt. */
  notes: string[];
  /** A person has said something since the card was written, which its criteria may contradict. */
  noted: boolean;
  /** Where a person gave it another than the run's. */
  executor_model: string | null;
  /** A person wrote the gate, so no model may change it. */
  own_gate: boolean;
  /** That of all its attempts, once it has landed. */
  handoff: Handoff | null;
}

/** With what clients are shown of its open attempt. */
export type CardRecord = CardRow & Pick<CardState, "phase" | "queue_position">;

export interface CardKey {
  run_id: string;
  id: string;
}

/** Whom a job's log and spending belong to. Both are null for the run as a whole. */
export interface Owner {
  card_id: string | null;
  number: number | null;
}

export interface AttemptKey {
  run_id: string;
  card_id: string;
  number: number;
}

/** How an executor's turn ended. */
export type Ending = "finished" | "crashed" | "timed_out" | "interrupted";

/** What an executor left: a commit whose parent is the tip that it started from. */
export interface Submission {
  base_commit: string;
  commit: string;
  ending: Ending;
  handoff: Handoff;
  /** What it made that is not in the commit, and why. */
  left_out?: string[];
  /** It is an earlier attempt's work, moved onto a new base that no executor has seen. */
  is_moved?: boolean;
}

/** What a check of the proof holds against a change. */
export interface Finding extends Reason {
  /** Where it can be overturned: the tests that it is about, and a digest of them in their present state. */
  about?: { tests: string[]; waiver: string };
  /** Where something fails: the tests, files or steps, or else the command. A person accepts them by these names. */
  failing?: string[];
}

/** What the checks of a change on its own base have shown. */
export interface Proof {
  /** Waived ones too. */
  findings: Finding[];
  /** What the work was held to, once its gate has passed. */
  claim?: { kind: ClaimKind; gate: string };
  /** `proven` where a failure without the change was shown. */
  grade: Exclude<Grade, "accepted">;
  /** Something speaks against the grade `proven`, although nothing is held against the work. */
  is_doubted?: boolean;
  witnesses: string[];
  /** The tests that passed in the gate. */
  passed: string[];
  /** The existing test files that were changed. */
  amended_tests: string[];
  note: string;
  by_exit_code?: boolean;
  /** The lint and type steps of the gate that fail, as they did before. */
  excused_steps?: string[];
  /** The new comments that switch a check off for a line. */
  silenced?: string[];
  depth?: Depth;
  examination?: Examination;
  first_page?: Sight;
  walkthrough?: Walkthrough;
}

/** What a card's commit will say above its trailers. */
export interface CommitMessage {
  text: string;
  /** What the project's hook says against it, where it could not be mended. */
  refusal?: string;
}

/** Why an attempt does not land. */
export interface Setback {
  outcome: Exclude<Outcome, "passed" | "interrupted">;
  reasons: [Finding, ...Finding[]];
}

/** How far an attempt has come, with all that it needs to go on from there. */
export type Progress =
  | { phase: "executing" }
  | { phase: "proving" }
  | { phase: "judging"; proof: Proof }
  | { phase: "appealing"; proof: Proof; findings: Finding[] }
  | { phase: "queued" | "sweeping"; proof: Proof; position: number; message?: CommitMessage }
  /** It can go no further, perhaps through the fault of what it is built on. It ends once that has landed or failed. */
  | { phase: "waiting"; setback?: Setback };

/** Another card's attempt, which was in the landing queue when this one started on top of it. */
export interface Support {
  id: string;
  number: number;
}

/** An attempt that has no outcome yet. A card has one at most. */
export interface OpenAttempt extends AttemptKey {
  progress: Progress;
  built_on: Support[];
  /** Null while no worker has it, as in the landing queue. */
  lease_token: string | null;
  /** In the awake time of the daemon that granted the lease. */
  lease_expires_ms: number | null;
}

/** One attempt and all that was appended to it. */
export interface AttemptRecord extends AttemptKey {
  worker: string;
  started_at: string;
  submission: Submission | null;
  verdict: Verdict | null;
  dispute: Dispute | null;
  ruling: Ruling | null;
  outcome: Outcome | null;
  reasons: Reason[] | null;
  ended_at: string | null;
}

export interface UsageRecord {
  run_id: string;
  card_id: string | null;
  number: number | null;
  role: Role;
  model: string;
  /** Cached tokens included. */
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}
