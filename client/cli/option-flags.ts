import path from "node:path";
import { type Command, Option } from "commander";
import { flagOf } from "../../shared/protocol/flags.ts";
import type { RunOptions } from "../../shared/protocol/options.ts";

type Key = keyof RunOptions;

/** The settings that have a flag: its argument, and its help. The daemon checks the values. */
const FLAGS = {
  backend: ["<name>", "what executes: native (a model API), claude-code, codex, qwen-code, hermes, acp or command"],
  planner_backend: ["<name>", "what plans and replans: native, claude-code or codex"],
  verifier_backend: ["<name>", "what scores the cards: likewise"],
  examiner_backend: ["<name>", "what writes hidden tests: likewise (default: the verifier's)"],
  arbiter_backend: ["<name>", "what rules on appeals: likewise"],
  agent_command: ["<command>", "the shell command of the command or acp backend"],
  idle_timeout: ["<duration>", "end an agent or a model call that is silent for this long (default: 20m)"],
  planner_model: ["<model>", "also the replanner's"],
  executor_model: ["<model>", "the model that does the cards"],
  escalate_model: ["<model>", "a stronger one, for a card's last attempt"],
  verifier_model: ["<model>", "the model that scores them"],
  arbiter_model: ["<model>", "the model that rules on appeals"],
  examiner_model: ["<model>", "the model that writes hidden tests (default: the verifier's)"],
  examiner: ["<on|off>", "a second role writes tests that the executor never sees (default: on)"],
  keep_examination: ["", "commit the examiner's tests with their card"],
  gates_only: ["", "no examiner, verifier, arbiter or replanner"],
  review_plan: ["", "wait for `foreman run approve` before any work"],
  sandbox: ["", "refuse to go on where no sandbox starts"],
  temporal: ["<address>", "execute and prove on the machines that run `foremand worker`"],
  exchange: ["<git-url>", "with --temporal: the remote through which commits travel"],
  package: ["<dir>", "one folder of the repo, in which agents, gates and the sweep run"],
  setup: ["<command>", "installs dependencies in a clean workspace (default: found)"],
  sweep: ["<command>", "runs all of the project's tests (default: found)"],
  copy: ["<file>", "an ignored file that the tests need, such as .env; give it once for each"],
  teardown: ["<command>", "undoes what set-up made outside the workspace, such as a database"],
  format: ["<command>", "the project's formatter and lint fixes, run on each card's work before its proof"],
  sign: ["", "sign each card's commit with your key"],
  signoff: ["", "add Signed-off-by to each card's commit"],
  exclusive_tests: ["", "commands that run tests take turns, for one database or a fixed port"],
  holdout: ["<dir>", "held-out tests, laid out like the repo"],
  workers: ["<n>", "cards at a time (default: 3)"],
  max_attempts: ["<n>", "attempts before a card is blocked (default: 3, or 6 if others wait for it)"],
  max_turns: ["<n>", "model calls in an attempt (default: 60)"],
  budget: ["<usd>", "stop at this estimated cost"],
  attempt_timeout: ["<duration>", "such as 90s or 2h (default: 30m)"],
  gate_timeout: ["<duration>", "for a gate, sweep or set-up (default: 15m)"],
  depth_runs: ["<n>", "runs of a gate that reach and mutants may add (default: 8)"],
  depth_timeout: ["<duration>", "the time that they may take for one change (default: 3m)"],
  ask_on_issue: ["<ref>", "ask questions on this GitHub issue, and take the replies as answers"],
  web_search: ["<on|off>", "the native executor's web_search tool (default: on)"],
  mock: ["", "use the scripted model: no key, placeholder work"],
  mock_delay: ["<seconds>", "pause before each scripted reply (0 to 30)"],
} satisfies Partial<Record<Key, [string, string]>>;

export type FlagKey = keyof typeof FLAGS;

export const ALL_FLAGS = Object.keys(FLAGS) as FlagKey[];

export function withOptions(command: Command, keys: readonly FlagKey[]): Command {
  for (const key of keys) {
    const option = new Option(`${flagOf(key)} ${FLAGS[key][0]}`.trim(), FLAGS[key][1]);
    if (key === "copy") option.argParser((file: string, earlier: string[] = []) => [...earlier, file]);
    command.addOption(option);
    if (key === "sandbox")
      command.option("--no-sandbox", "confine nothing: commands get your home, variables and network");
  }
  return command;
}

export function optionsFrom(given: object): Record<string, never> {
  const values = given as Record<string, unknown>;
  const pairs = ALL_FLAGS.map((key) => [key, values[new Option(flagOf(key)).attributeName()]] as const);
  const resolved = pairs.map(([key, value]) => [key, key === "holdout" && value ? path.resolve(String(value)) : value]);
  return Object.fromEntries(resolved.filter(([, value]) => value !== undefined));
}
