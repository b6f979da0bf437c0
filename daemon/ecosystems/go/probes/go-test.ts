import { parseJson } from "../../../../shared/util/json.ts";
import type { Rewrite } from "../../common/probes/rewrite.ts";

interface GoEvent {
  Action?: string;
  Package?: string;
  Test?: string;
  Output?: string;
}

/** `go test` with JSON events and without its cache of results; null for a command that runs no tests. */
export function goTest(args: string[]): Rewrite | null {
  // -C must stay the first flag, before or after the subcommand.
  const afterChdir = (at: number): number => at + (args[at] === "-C" ? 2 : args[at]?.startsWith("-C=") ? 1 : 0);
  const has = (flags: string): boolean => args.some((arg) => new RegExp(`^--?(${flags})(=|$)`).test(arg));
  if (args[afterChdir(0)] !== "test" || has("c|n|h|help|list")) return null;

  const start = afterChdir(afterChdir(0) + 1);
  return {
    args: [...args.slice(0, start), "-json", "-count=1", ...args.slice(start)],
    show: has("json") ? asJson : asText(has("v|bench")),
  };
}

/** Whatever reads the events must not be handed the compiler's text, which the shim has merged with them. */
function asJson(line: string): string {
  if (line.startsWith("{")) return `${line}\n`;
  process.stderr.write(`${line}\n`);
  return "";
}

/** Events as plain output. Without -v, that is only the output of packages and of tests that did not pass. */
function asText(isVerbose: boolean): Rewrite["show"] {
  const held = new Map<string, string>();
  const release = (prefix: string): string => {
    const keys = [...held.keys()].filter((key) => key.startsWith(prefix));
    const text = keys.map((key) => held.get(key)).join("");
    for (const key of keys) held.delete(key);
    return text;
  };
  return (line) => {
    const { Action, Package, Test, Output = "" } = (parseJson(line) ?? {}) as GoEvent;
    if (!Action) return `${line}\n`;
    if (isVerbose) return Output;
    if (!Test) return Output === "PASS\n" ? "" : release(`${Package} `) + Output;
    const key = `${Package} ${Test} `;
    if (Action === "pass" || Action === "skip") held.delete(key);
    else if (!Output.startsWith("=== ")) held.set(key, (held.get(key) ?? "") + Output);
    return Action === "fail" ? release(key) : "";
  };
}
