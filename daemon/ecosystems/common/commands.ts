// What an ecosystem says of its commands, and of the scripts that name them.

import type { Env } from "../../../shared/util/env.ts";
import { shellWord } from "../../../shared/util/text.ts";
import type { ProjectFiles } from "./files.ts";
import { wordsOf } from "./patterns.ts";

/** What a command is for. */
export type CommandKind =
  | "build"
  | "types"
  | "lint"
  | "tests"
  /** Installs dependencies or tools. */
  | "install"
  /** Deploys, publishes, pushes or reports. */
  | "publish"
  /** Changes the machine, or talks to another. */
  | "machine"
  /** Does not end by itself, or only measures. */
  | "serve"
  /** Asks an outside service, so that its answer changes while the code does not. */
  | "audit"
  /** Changes a database. */
  | "database"
  /** Moves, makes or removes files. */
  | "files"
  /** Looks at files, and fails if they are not as expected. */
  | "compare"
  /** Prints, or does nothing. */
  | "idle";

export interface Commands {
  /** A program, or a program and its verb, that starts the command after it, such as `npx` and `uv run`. */
  launchers?: string[];
  /** Of those launchers, the flags that take a value. */
  launcherOptions?: RegExp;
  /** Programs that take a script as their first argument. */
  interpreters?: RegExp;
  /** Programs whose arguments are shell text. */
  runsText?: RegExp;
  /** For a command without its launchers, and with its program's bare name. The first match counts. */
  kinds?: [CommandKind, RegExp][];
  /** The scripts that a command runs; null if it is no call of this ecosystem's. */
  expand?(call: Call): Promise<Script[] | null> | Script[] | null;
  /** Each is a program and the subcommands after it, that changes something elsewhere. `*` is any one word. */
  publishing?: string[];
  /** Spellings of one command, and what stands for them all. */
  spellings?: [RegExp, string][];
  /** The programs that a person may start a gate with. */
  programs?: string[];
}

/** A command of a project, without its launchers. */
export interface Call {
  /** With its program's bare name. */
  words: readonly string[];
  /** The program, as it is written. */
  program: string;
  /** Where it runs, relative to the repository, whose `files` these are. */
  folder: string;
  files: ProjectFiles;
  variables: Env;
}

/** Shell text that a command leads to. */
export interface Script {
  /** What the project calls it. Where the text is empty or unknown, this is all that says what it does. */
  name: string;
  folder: string;
  text: string;
  /**
   * `inside`: only the command can run it. `alone`: each statement can be run without the command too. `instead`: the
   * command cannot be run here, and these statements stand for it.
   */
  runs: "inside" | "alone" | "instead";
}

/** For a command that does several things, each of which one of `commands` does alone. */
export function asSeveral({ folder }: Call, commands: readonly string[], runs: Script["runs"] = "alone"): Script[] {
  return [{ name: "", folder, text: commands.join("\n"), runs }];
}

/** A command's arguments, apart: the values of its `options`, its other flags, and the rest. */
export function argumentsOf(
  args: readonly string[],
  options: RegExp,
): { values: Map<string, string[]>; flags: string[]; operands: string[] } {
  const values = new Map<string, string[]>();
  const flags: string[] = [];
  const operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    const [flag = "", joined] = word.split(/=(.*)/s);
    if (word === "--") break;
    if (options.test(flag)) values.set(flag, [...(values.get(flag) ?? []), joined ?? args[++at] ?? ""]);
    else (word.startsWith("-") ? flags : operands).push(word);
  }
  return { values, flags, operands };
}

/** The values that were given for any of these options. */
export function valuesFor(values: ReadonlyMap<string, string[]>, ...options: string[]): string[] {
  return options.flatMap((option) => values.get(option) ?? []);
}

export function commandOf(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

export interface Scripts {
  /** `package` scripts are run as they are, and `recipes` by a tool such as make. */
  kind: "package" | "recipes";
  /** Whether a file defines them. */
  isFile(path: string): boolean;
  /** The body of each, as shell. */
  read(text: string): [name: string, body: string][];
  /** The words of a command that may name one. */
  namedIn(words: readonly string[]): readonly string[];
  /** The one that a command surely asks for, and the file that has to define it. */
  askedFor?(words: readonly string[]): { name: string; file: string } | null;
}

/** `each("a b", "x")` is `a x` and `b x`. */
export function each(programs: string, rest: string): string[] {
  return wordsOf(programs).map((name) => `${name} ${rest}`);
}

/** `under("a", "x y")` is `a x` and `a y`. */
export function under(program: string, names: string): string[] {
  return wordsOf(names).map((name) => `${program} ${name}`);
}

/** The words after the first that matches; none if no word does. */
export function wordsAfter(words: readonly string[], program: RegExp): readonly string[] {
  const at = words.findIndex((word) => program.test(word));
  return at < 0 ? [] : words.slice(at + 1);
}

/** Each once, as arguments of a command. */
export function asArguments(words: readonly string[]): string {
  return [...new Set(words)].map(shellWord).join(" ");
}

/** Whether a sweep is one command, to which arguments can be added. */
export function takesArguments(sweep: string | null): sweep is string {
  return sweep !== null && !/[;&|(]/.test(sweep);
}
