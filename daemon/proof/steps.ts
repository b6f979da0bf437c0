// What the lint and type steps of a test script say, against those of its baseline. Pure.

import { withoutBanners } from "../../shared/util/output.ts";
import { clip, indent } from "../../shared/util/text.ts";
import type { ScriptStep } from "../ecosystems/common/report.ts";
import { packageScriptsOf } from "../ecosystems/scripts.ts";
import type { Finding } from "../ledger/records.ts";
import { requireDownloads } from "../workspaces/downloads.ts";
import type { CommandResult } from "./command-result.ts";

export function failedSteps(result: CommandResult): ScriptStep[] {
  return result.steps?.filter(({ kind, code }) => kind !== "tests" && code !== 0) ?? [];
}

/** The steps that fail now and did not at the baseline. If a step's arguments changed, its program's name matches it. */
export function newlyFailingSteps(baseline: CommandResult, now: CommandResult): ScriptStep[] {
  const programOf = ({ name }: ScriptStep): string =>
    packageScriptsOf(name).length > 0 ? name : (name.split(" ")[0] ?? "");
  return failedSteps(now).filter((step) => {
    const alike =
      baseline.steps?.filter((old) => old.folder === step.folder && programOf(old) === programOf(step)) ?? [];
    const same = alike.filter(({ name }) => name === step.name);
    return (same.length > 0 ? same : alike).every(({ code }) => code === 0);
  });
}

export function describeStep({ name, folder, output }: ScriptStep): string {
  return `\`${name}\`${folder && ` in ${folder}`} fails.\n${indent(clip(withoutBanners(output), 1600), "    ")}`.trimEnd();
}

/** Why a change is refused, if it breaks a step. */
export function brokenStep(
  baseline: CommandResult,
  now: CommandResult,
  accepted: readonly string[] = [],
): Finding | null {
  const broken = newlyFailingSteps(baseline, now).filter(({ name }) => !accepted.includes(name));
  for (const { name, output } of broken) requireDownloads(name, output);
  if (broken.length === 0) return null;
  const findings = broken.map((step) => `In \`${now.command}\`, the step ${describeStep(step)}`);
  return {
    code: "check_failed",
    message: `${findings.join("\n")}\nIt did not fail before this change.`,
    failing: broken.map(({ name }) => name),
  };
}
