import * as z from "zod";
import { AppSettings } from "./app.ts";
import { listOf } from "./plan.ts";

export const BACKENDS = ["native", "claude-code", "codex", "qwen-code", "hermes", "acp", "command"] as const;
export type BackendName = (typeof BACKENDS)[number];

/** The backends that can also plan and judge. The others only execute. */
export const ASKING_BACKENDS = ["native", "claude-code", "codex"] as const;

export const ROLES = ["planner", "executor", "examiner", "verifier", "arbiter", "replanner"] as const;
export type Role = (typeof ROLES)[number];

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;

const DURATION_HELP = "must be a duration such as 90s, 20m or 2h";
export const Duration = z.string(DURATION_HELP).regex(/^[1-9]\d*[smhdw]$/, DURATION_HELP);

export function durationMs(duration: string): number {
  return Number.parseInt(duration, 10) * UNIT_MS[duration.at(-1) as keyof typeof UNIT_MS];
}

/** Flags and variables arrive as text. */
function numeric(schema: z.ZodNumber): z.ZodType<number, unknown> {
  return z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);
}

const APP_HELP =
  "must be off, or have a `start` command, and perhaps a `url` such as http://localhost:$PORT/ and a `prepare`";
const BUDGET_HELP = "must be an amount of dollars, such as 5 or 0.50";
const COUNT_HELP = "must be a whole number, 1 or more";
const Count = numeric(z.number(COUNT_HELP).int(COUNT_HELP).min(1, COUNT_HELP));
const Text = z.string().trim().min(1, "must not be blank");
const Switch = z.union([z.boolean(), z.stringbool()], "must be on or off");
const VariableName = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name, such as DATABASE_URL. Export its value where you start Foreman");
const NETWORK_HELP = 'must be an address such as "localhost:5432", the whole path of a socket, docker, or all';
const NetworkGrant = z
  .string(NETWORK_HELP)
  .trim()
  .regex(/^(\/.+|(?!\d+$)(\[[\da-f:]+\]|[a-z\d][\w.-]*)(:[1-9]\d{0,4})?)$/i, NETWORK_HELP)
  .refine((entry) => !(Number(/:(\d+)$/.exec(entry)?.[1]) > 65_535), NETWORK_HELP);

/** The settings that flags, variables and `.foreman/config.yaml` share. */
export const RunOptions = z
  .strictObject({
    backend: z.enum(BACKENDS),
    planner_backend: z.enum(ASKING_BACKENDS),
    verifier_backend: z.enum(ASKING_BACKENDS),
    examiner_backend: z.enum(ASKING_BACKENDS),
    arbiter_backend: z.enum(ASKING_BACKENDS),
    agent_command: Text,
    idle_timeout: Duration,
    planner_model: Text,
    executor_model: Text,
    escalate_model: Text.describe("The executor's model for a card's last attempt."),
    verifier_model: Text,
    arbiter_model: Text,
    examiner_model: Text,
    examiner: Switch.describe("Has a second role write tests that the executor never sees."),
    keep_examination: z.boolean().describe("Commits those tests with their card, if the sweep passes with them."),
    gates_only: z.boolean(),
    review_plan: z.boolean(),
    sandbox: Switch.describe("True refuses a machine where no sandbox starts, and false confines nothing."),
    env: listOf(VariableName).describe("Variables that commands get, although they are secrets or name a service."),
    writable: listOf().describe("Folders outside the workspace that commands may change."),
    network: listOf(NetworkGrant).describe("What tests may reach: `HOST:PORT`, a socket's path, `docker` or `all`."),
    temporal: z
      .string()
      .trim()
      .regex(/^(\[[\da-f:]+\]|[\w.-]+)(:\d+)?$/i, "must be HOST:PORT, such as localhost:7233"),
    exchange: Text.describe("With `temporal`: the Git remote through which commits travel."),
    package: z.string().trim().describe("The folder of the repo in which agents and commands run. Empty for its root."),
    setup: z.string().trim().describe("Empty for none."),
    sweep: z.string().trim().describe("Empty for none."),
    teardown: Text,
    app: z
      .preprocess((app) => (app === false ? "off" : app), z.union([z.literal("off"), AppSettings], APP_HELP))
      .describe("The project's own program. It is found from the files unless given."),
    format: z.string().trim().describe("Tidies a card's files before its proof. Empty for none."),
    sign: z.boolean().describe("Signs each card's commit, as `git commit -S` would."),
    signoff: z.boolean().describe("Adds `Signed-off-by` to each card's commit."),
    exclusive_tests: z.boolean(),
    holdout: Text,
    workers: Count,
    max_attempts: Count,
    max_turns: Count,
    budget: numeric(z.number(BUDGET_HELP).positive(BUDGET_HELP)).describe("In US dollars."),
    attempt_timeout: Duration,
    gate_timeout: Duration,
    depth_runs: Count.describe("Runs of the gate that reach and mutants may add for one change. 8 unless given."),
    depth_timeout: Duration.describe("The time that they may take. 3m unless given."),
    mock: z.boolean(),
    mock_delay: numeric(z.number("must be a number of seconds")),
    copy: listOf(),
    checks: listOf(),
    test_paths: listOf(),
    notify: Text.describe("A command, or the address of an ntfy topic or a Slack-style webhook."),
    desktop_notifications: Switch.describe("On unless `notify` is a command."),
    console_url: z
      .url({ protocol: /^https?$/, error: "must be an address such as https://foreman.example.com" })
      .describe("Where the links in notifications lead."),
    ask_on_issue: z.coerce.string().pipe(Text).describe("A GitHub issue, on which questions are asked and answered."),
    review_bots: listOf().describe("The bots whose comments on a pull request count as a reviewer's."),
    poll_interval: Duration.describe("The shortest time between two looks at GitHub. 30s unless given."),
    web_search: Switch,
  })
  .partial();
export type RunOptions = z.infer<typeof RunOptions>;

export const DEFAULT_OPTIONS = {
  gates_only: false,
  review_plan: false,
  workers: 3,
  max_attempts: 3,
  max_turns: 60,
  attempt_timeout: "30m",
  gate_timeout: "15m",
  // An agent is silent while it runs the tests, so this is longer than they may take.
  idle_timeout: "20m",
  mock: false,
  mock_delay: 0,
  copy: [],
  checks: [],
  test_paths: [],
  web_search: true,
} satisfies RunOptions;

/** A run's options with the defaults filled in. They are fixed at its start; an attempt cannot change them. */
export type RunSettings = RunOptions &
  Required<Pick<RunOptions, keyof typeof DEFAULT_OPTIONS>> & {
    /** No option, so that a file in a repo cannot turn it on. */
    computer_mode?: boolean;
    /** Nobody gave `max_attempts`, so a card that others wait for gets as many again. */
    has_second_round?: boolean;
    /** What the environment said, at the start or the last resume. */
    variables?: RunOptions;
    /** Where the commands among them were given. */
    sources?: Partial<Record<"setup" | "sweep" | "checks", "flag" | "config">>;
  };
