// What the native executor may not run. It judges text alone, so it stops mistakes, not an adversary.

import { oneLine } from "../../../../shared/util/text.ts";
import { commandAmong, launchedBy, runsText, withBareProgram } from "../../../ecosystems/commands.ts";
import { simpleCommands } from "../../../host/shell-words.ts";
import { harmIn, type Place } from "./no-sandbox.ts";
import { RULES } from "./rules.ts";

const DEEPEST = 8;

/** Why `command` may not run, in words for the model; null if it may. */
export function refusal(command: string, place: Place & { hasSandbox: boolean }): string | null {
  const calls = callsIn(command, 0);
  const reason = calls.map(byRule).find(Boolean) ?? (place.hasSandbox ? null : harmIn(command, calls, place));
  return reason ? `Refused: ${oneLine(reason, 500)}` : null;
}

/** The words of each program that may be started, also through another. */
function callsIn(text: string, depth: number): string[][] {
  return simpleCommands(text).flatMap((words) => {
    const starts = launchedBy(words) ? [...words.keys()] : [0];
    return starts.flatMap((start) => {
      const [program = "", ...args] = withBareProgram(words.slice(start));
      const scripts = runsText(program) && depth < DEEPEST ? args.filter((arg) => /\s|^[a-z]+$/.test(arg)) : [];
      return [[program, ...args], ...scripts.flatMap((script) => callsIn(script, depth + 1))];
    });
  });
}

function byRule(call: readonly string[]): string | undefined {
  if (call.includes("--help") || call.includes("--dry-run")) return undefined;
  for (const { commands, reason } of RULES) {
    const match = commandAmong(commands, call);
    if (match) return `\`${match}\` ${reason}`;
  }
  return undefined;
}
