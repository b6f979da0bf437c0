// A command that does worse than its baseline, as a finding.

import type { Finding } from "../ledger/records.ts";
import { type CommandResult, describeFailures, describeResult, labelOf } from "./command-result.ts";
import { isWorse, newlyFailing, newlyUnloadable } from "./comparison.ts";
import { unlessAccepted } from "./findings.ts";

/** How a sweep is worse than its baseline, if it is. */
export function regressionIn(
  baseline: CommandResult,
  result: CommandResult,
  accepted?: readonly string[],
): Finding | null {
  if (!isWorse(baseline, result)) return null;
  const tests = describeFailures(newlyFailing(baseline, result), newlyUnloadable(baseline, result));
  const how = tests ? `\`${result.command}\` fails with this change.\n${tests}` : describeResult(result);
  const message = `The sweep ${how}\nFix the source so that it passes again.`;
  return unlessAccepted({ code: "regression", message, failing: newFailureNames(baseline, result) }, accepted);
}

export function newFailureNames(baseline: CommandResult, result: CommandResult): string[] {
  const names = [
    ...newlyFailing(baseline, result).map(labelOf),
    ...newlyUnloadable(baseline, result).map(({ file }) => file),
  ];
  return names.length === 0 || result.timedOut ? [...names, result.command] : names;
}
