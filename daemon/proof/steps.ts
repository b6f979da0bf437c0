// What the lint and type steps of a test script say, against those of its baseline. Pure.

import { withoutBanners } from "../../shared/util/output.ts";
import { clip, indent } from "../../shared/util/text.ts";
import type { ScriptStep } from "../ecosystems/common/report.ts";
import { packageScriptsOf } from "../ecosystems/scripts.ts";
import type { Repo } from "../git/repo.ts";
import type { Finding } from "../ledger/records.ts";
import { requireDownloads } from "../workspaces/downloads.ts";
import type { CommandResult } from "./command-result.ts";
import { describeDiagnostics, diagnosticNames, newDiagnostics } from "./new-diagnostics.ts";

export function failedSteps(result: CommandResult): ScriptStep[] {
  return result.steps?.filter(({ kind, code }) => kind !== "tests" && code !== 0) ?? [];
}

/** The runs of a step at the baseline. If its arguments changed, its program's name matches it. */
function earlierRunsOf(step: ScriptStep, baseline: CommandResult): ScriptStep[] {
  const programOf = ({ name }: ScriptStep): string =>
    packageScriptsOf(name).length > 0 ? name : (name.split(" ")[0] ?? "");
  const alike = baseline.steps?.filter((old) => old.folder === step.folder && programOf(old) === programOf(step)) ?? [];
  const same = alike.filter(({ name }) => name === step.name);
  return same.length > 0 ? same : alike;
}

/** The steps that fail now and did not at the baseline. */
export function newlyFailingSteps(baseline: CommandResult, now: CommandResult): ScriptStep[] {
  return failedSteps(now).filter((step) => earlierRunsOf(step, baseline).every(({ code }) => code === 0));
}

export function describeStep({ name, folder, output }: ScriptStep): string {
  return `\`${name}\`${folder && ` in ${folder}`} fails.\n${indent(clip(withoutBanners(output), 1600), "    ")}`.trimEnd();
}

/** Two trees that a command has been run on, as far as comparing its results goes. */
export interface Difference {
  /** The files that differ between them. */
  changed: readonly string[];
  /** The failures that a person has accepted. */
  accepted?: readonly string[];
}

export async function differenceOf(
  repo: Repo,
  { base, commit, accepted }: { base: string; commit: string; accepted?: readonly string[] },
): Promise<Difference> {
  return { changed: (await repo.changes(base, commit)).map(({ path }) => path), accepted };
}

/** Why a change is refused, if it breaks a step, or adds to the diagnostics of one that fails already. */
export function brokenStep(
  baseline: CommandResult,
  now: CommandResult,
  { changed, accepted = [] }: Difference,
): Finding | null {
  const broken = newlyFailingSteps(baseline, now);
  const messages: string[] = [];
  const failing: string[] = [];
  for (const step of failedSteps(now).filter(
    ({ name }) => !accepted.includes(name) || !broken.some((one) => one.name === name),
  )) {
    const lead = `In \`${now.command}\`, the step`;
    if (broken.includes(step)) {
      requireDownloads(step.name, step.output);
      messages.push(`${lead} ${describeStep(step)}\nIt did not fail before this change.`);
      failing.push(step.name);
      continue;
    }
    const before = earlierRunsOf(step, baseline).flatMap(({ diagnostics = [] }) => diagnostics);
    const added = newDiagnostics(before, step.diagnostics ?? [], changed);
    const names = diagnosticNames(step.name, added).filter((name) => !accepted.includes(name));
    if (names.length > 0)
      messages.push(`${lead} \`${step.name}\` failed before too, but these are new:\n${describeDiagnostics(added)}`);
    failing.push(...names);
  }
  return failing.length > 0 ? { code: "check_failed", message: messages.join("\n"), failing } : null;
}
