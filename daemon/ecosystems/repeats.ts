import { simpleCommands } from "../host/shell-words.ts";
import { spellingOf } from "./commands.ts";
import { packageScriptsOf } from "./scripts.ts";

/** A chain that means the same with a step left out: no other syntax, and no step that changes the shell. */
const PLAIN_STEP = /^(?!(cd|export|source|set|\.) )[\w ./:=@,+*[\]-]+$/;

/** What `added` does beyond the `known` commands; null if nothing. `scripts` are those of the root package. */
export function withoutRepeats(
  added: string,
  known: readonly string[],
  scripts: Record<string, string> = {},
): string | null {
  const isSame = (command: string): boolean => command.trim() === added.trim();
  const done = new Set(known.flatMap((command) => simpleCommands(command).map(spellingOf)));
  for (const command of done) {
    const script = scripts[packageScriptsOf(command).join(" ")];
    for (const words of simpleCommands(String(script ?? ""))) done.add(spellingOf(words));
  }
  const isNew = (step: string): boolean =>
    simpleCommands(step).some((words) => !done.has(spellingOf(words)) && !/^(true|:)$/.test(words[0] ?? ""));
  if (known.some(isSame) || !isNew(added)) return null;
  const steps = added.split("&&").map((step) => step.trim());
  return steps.every((step) => PLAIN_STEP.test(step)) ? steps.filter(isNew).join(" && ") : added;
}
