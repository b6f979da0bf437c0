// What the words of a command say about what it does. Pure.

import path from "node:path";
import { simpleCommands } from "../host/shell-words.ts";
import { fromAll } from "./all.ts";
import type { Call, CommandKind, Script } from "./common/commands.ts";
import { wordsAfter } from "./common/commands.ts";
import type { ProjectFiles } from "./common/files.ts";
import { anyOf, wordsOf } from "./common/patterns.ts";

const COMMANDS = fromAll(({ commands }) => commands);
const TESTS = fromAll(({ tests }) => tests);
const LAUNCHERS = COMMANDS.flatMap(({ launchers = [] }) => launchers.map(wordsOf));
const KINDS = COMMANDS.flatMap(({ kinds = [] }) => kinds);
const takesValue = anyOf(COMMANDS.flatMap(({ launcherOptions }) => launcherOptions ?? []));

/** Flags whose value must not be mistaken for a subcommand. */
const TAKES_A_VALUE = /^(-[CcRFwHt]|--(git-dir|work-tree|workspace|prefix|registry|filter|dir|cwd|repo|tag))$/;

/** The commands that change something elsewhere, as `commandAmong` takes them. */
export const PUBLISHING: readonly string[] = COMMANDS.flatMap(({ publishing = [] }) => publishing);

/** The programs that a person may start a gate with. */
export const KNOWN_PROGRAMS: ReadonlySet<string> = new Set(COMMANDS.flatMap(({ programs = [] }) => programs));

/** The runners whose names do not say that they run tests. */
export const RUNNER_NAMES: readonly string[] = TESTS.flatMap(({ programs = [] }) => programs);

/** Whether a program takes a script as its first argument. */
export const isInterpreter = anyOf(COMMANDS.flatMap(({ interpreters }) => interpreters ?? []));

/** Whether a program's arguments are shell text. */
export const runsText = anyOf(COMMANDS.flatMap(({ runsText }) => runsText ?? []));

/** With the program's bare name, as for `/usr/bin/git`, `lerna@8` and `mkfs.ext4`. */
export function withBareProgram([program = "", ...args]: readonly string[]): string[] {
  return [path.posix.basename(program.replace(/(?<=.)@.*/, "")).replace(/(?<=^mkfs)\..*/, ""), ...args];
}

/** The words after a launcher and its options; null if the command starts with none. */
export function launchedBy(words: readonly string[]): string[] | null {
  const [program = "", ...args] = withBareProgram(words);
  const names = [program, program.replace(/[\d.]+$/, "")];
  const operandIn = (rest: readonly string[], verb?: string): number =>
    rest.findIndex(
      (word, at) => word === verb || !(/^(-|\w+=|\d+[smh]?$)/.test(word) || takesValue(rest[at - 1] ?? "")),
    );
  for (const [name = "", verb] of LAUNCHERS) {
    if (!names.includes(name) || (verb && args[operandIn(args, verb)] !== verb)) continue;
    const rest = verb ? args.slice(operandIn(args, verb) + 1) : args;
    return operandIn(rest) < 0 ? [] : rest.slice(operandIn(rest));
  }
  return null;
}

/** What a command is for, if an ecosystem knows its own program. */
export function ownKindOf(words: readonly string[]): CommandKind | null {
  const line = withBareProgram(words).join(" ");
  return KINDS.find(([, pattern]) => pattern.test(line))?.[0] ?? null;
}

/** The same, or that of the command that it launches. */
export function kindOfCommand(words: readonly string[]): CommandKind | null {
  const launched = launchedBy(words);
  return ownKindOf(words) ?? (launched?.length ? kindOfCommand(launched) : null);
}

/** The first of `commands` that a call is. Each is a program and the subcommands after it, and `*` is any one word. */
export function commandAmong(commands: readonly string[], call: readonly string[]): string | undefined {
  const operands = call.filter((word, index) => !/^[-+]/.test(word) && !TAKES_A_VALUE.test(call[index - 1] ?? ""));
  if (call[0] === "docker" && call.includes("--push")) operands[1] = "push";
  return commands.find((one) => one.split(" ").every((word, index) => word === "*" || word === operands[index]));
}

export function isPublishing(words: readonly string[]): boolean {
  return commandAmong(PUBLISHING, words) !== undefined;
}

/** The scripts that a command runs; null if no ecosystem knows it for a call of any. */
export async function scriptsCalledBy(call: Call): Promise<Script[] | null> {
  for (const { expand } of COMMANDS) {
    const scripts = await expand?.(call);
    if (scripts) return scripts;
  }
  return null;
}

/** Whether a command picks tests by name or mark, so that it would leave out a canary even when all is well. */
export function selectsTestsByName(command: string): boolean {
  return simpleCommands(command).some((words) => {
    const ofShell = wordsAfter(words, /^(\S*\/)?(ba)?sh$/);
    return (
      TESTS.some(({ selectsByName }) => selectsByName?.(words)) ||
      ofShell.some((word, index) => ofShell[index - 1] === "-c" && selectsTestsByName(word))
    );
  });
}

/** Whether a command tells its runner to exit with 0 although tests fail. */
export function hidesExitCode(command: string): boolean {
  return TESTS.some((tests) => tests.hidesExitCode?.test(command));
}

/** `tests` and `files` are those of the folder in which `sweep` runs. Where the runner is not known, it is the sweep. */
export async function gateFromTests(
  files: ProjectFiles,
  tests: readonly string[],
  sweep: string | null,
): Promise<string | null> {
  const gates = await Promise.all(TESTS.map(({ gateFor }) => gateFor?.(files, tests, sweep)));
  return gates.find(Boolean) ?? sweep;
}

/** The same text for all ways to write one command. */
export function spellingOf(words: readonly string[]): string {
  const spellings = COMMANDS.flatMap((commands) => commands.spellings ?? []);
  const respell = (text: string): string =>
    spellings.reduce((command, [variant, usual]) => command.replace(variant, usual), text);
  // Twice, as one ecosystem's flag can hide another's pattern.
  return respell(respell(words.join(" ")));
}
