// What the words of a gate, or of a sweep, say about how it judges. Pure.

import path from "node:path";
import { isInterpreter, RUNNER_NAMES } from "../ecosystems/commands.ts";
import { recipeWordsIn } from "../ecosystems/scripts.ts";
import { simpleCommands } from "../host/shell-words.ts";

const CHECK = /^(checks?|verify|gate|sweep|smoke|ci)([-_.\d]|$)/;
const TESTING = new RegExp(`test|spec|smoke|\\b(${RUNNER_NAMES.join("|")})\\b`);

const READER = /^(test|\[|[ef]?grep|cat|diff|cmp|ls)$/;

function scriptOf([program = "", ...args]: readonly string[]): string {
  return path.normalize((isInterpreter(program) ? args.find((arg) => !arg.startsWith("-")) : program) ?? "");
}

/** The programs that a command starts, and the scripts that it hands to an interpreter. */
export function scriptsOf(command: string): string[] {
  return simpleCommands(command).map(scriptOf);
}

/** Scripts such as check.sh. They are the test, wherever they live. */
export function checkScriptsOf(command: string): string[] {
  return scriptsOf(command).filter((script) => CHECK.test(path.basename(script)));
}

/** The script that is all of a gate, so that its exit code is the whole verdict. */
export function soleScriptOf(gate: string): string | null {
  const [words, ...others] = simpleCommands(gate);
  if (!words || others.length > 0) return null;
  return scriptOf(words) === path.normalize(words.at(-1) ?? "") ? scriptOf(words) : null;
}

/** Whether the gate is a recipe such as `make check`, which makes the file of recipes part of the test. */
export function callsTestRecipe(gate: string): boolean {
  return simpleCommands(gate)
    .flatMap(recipeWordsIn)
    .some((word) => TESTING.test(word) || CHECK.test(word));
}

/** Whether a gate seems to execute these test files, as opposed to reading files or building. */
export function executesTests(gate: string, files: readonly string[]): boolean {
  const namesTests = (word: string): boolean =>
    TESTING.test(word) || CHECK.test(word) || files.includes(path.normalize(word));
  return (
    files.length > 0 && simpleCommands(gate).some((words) => !READER.test(words[0] ?? "") && words.some(namesTests))
  );
}

const IDLE = /^(true|:|echo|printf|cd|set|sleep|exit|exit 0)$/;
const RUNNER = new RegExp(
  `(?<![a-z])(py|vi|c|nex|unit|doc|go)?tests?(?![a-z])|spec\\b|smoke|\\b(${RUNNER_NAMES.join("|")})\\b`,
  "i",
);

const FILE_TOOL = /^(echo|printf|cd|stat|find|head|tail|wc|sed|awk|rg|jq|touch|mkdir|cp|mv|rm|git)$/;

/**
 * Whether a command's verdict seems to be that of tests. One that also looks at files, or carries code of its own, may
 * fail for that alone.
 */
export function runsTests(command: string): boolean {
  const commands = simpleCommands(command);
  const judgesByItself = ([program = "", ...args]: string[]): boolean =>
    READER.test(path.basename(program)) || (isInterpreter(program) && /^(-[cep]|--eval)$/.test(args[0] ?? ""));
  const namesTests = (words: string[]): boolean =>
    !FILE_TOOL.test(words[0] ?? "") && words.some((word) => RUNNER.test(word));
  return commands.some(namesTests) && !commands.some(judgesByItself);
}

/** Whether a script does nothing, or throws away the exit code of all that it does. */
export function cannotFail(script: string): boolean {
  const lines = script.split("\n").filter((line) => /^\s*[^\s#]/.test(line));
  const isIdle = (line: string): boolean =>
    /(\|\||;)\s*(true|:|exit 0)\s*$/.test(line.trimEnd().slice(-40)) ||
    simpleCommands(line).every((words) => IDLE.test((words[0] === "exit" ? words.join(" ") : words[0]) ?? ""));
  const exit = lines.findIndex((line) => line.trimEnd() === "exit 0");
  return (exit < 0 ? lines : lines.slice(0, exit)).every(isIdle);
}
