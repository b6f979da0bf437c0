// What an ecosystem says of its commands, and of the scripts that name them.

import { shellWord } from "../../../shared/util/text.ts";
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
  /** Prints, compares or does nothing. */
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
  /** Each is a program and the subcommands after it, that changes something elsewhere. `*` is any one word. */
  publishing?: string[];
  /** Spellings of one command, and what stands for them all. */
  spellings?: [RegExp, string][];
  /** The programs that a person may start a gate with. */
  programs?: string[];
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
