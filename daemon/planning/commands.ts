// Whose word counts for the set-up and the sweep: a person's plan replaces what was found, and a model's only adds to it.

import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import { detectApp } from "../ecosystems/apps.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { detectSetup, detectSweep } from "../ecosystems/detect.ts";
import { withoutRepeats } from "../ecosystems/repeats.ts";
import { packageScriptsIn } from "../ecosystems/scripts.ts";
import type { ProjectCommands } from "../ledger/records.ts";
import { cannotFail, runsTests } from "../proof/gate.ts";
import { barOf } from "../workspaces/project.ts";
import { isBlank } from "../workspaces/tree-files.ts";

export type Author = "plan" | "planner";

/** `files` are those of the base. The sweep and the checks are found once, there, so that no attempt can choose them. */
export async function commandsFrom(
  plan: Plan,
  author: Author,
  files: ProjectFiles,
  settings: RunSettings,
): Promise<ProjectCommands> {
  const commands = await setupAndSweep(plan, author, files, settings);
  const isNew = isBlank(files) && !settings.sources?.checks;
  const app = settings.app ? null : await detectApp(files, settings.package);
  if (app) commands.found_app = { start: app.start, from: app.from };
  return { ...commands, bar: isNew ? null : await barOf(files, settings, settings.sweep ?? commands.sweep) };
}

async function setupAndSweep(
  plan: Plan,
  author: Author,
  files: ProjectFiles,
  settings: RunSettings,
): Promise<ProjectCommands> {
  const found = {
    setup: await detectSetup(files, settings.package),
    sweep: await detectSweep(files, settings.package),
  };
  if (author === "plan") {
    return {
      setup: plan.setup ?? null,
      sweep: plan.sweep ?? found.sweep,
      found_setup: found.setup,
      extra_setup: plan.extra_setup || null,
      extra_sweep: plan.extra_sweep || null,
      sources: { author, sweep: typeof plan.sweep === "string" ? author : "project" },
    };
  }
  const scripts = await packageScriptsIn(files, settings.package);
  const setup = settings.setup ?? found.setup;
  const sweep = settings.sweep ?? found.sweep;
  // An empty setting is the user's word that there is none.
  const extra = (added: string | null | undefined, given: string | null, others: string[] = []): string | null =>
    given === "" ? null : withoutRepeats(added ?? "", [given ?? "", ...others], scripts);
  // With no sweep the landed gates serve as one, and a command that shows nothing must not take their place.
  const own = sweep === null && plan.sweep && runsTests(plan.sweep) && !cannotFail(plan.sweep) ? plan.sweep : null;
  return {
    setup: null,
    sweep: own ?? found.sweep,
    found_setup: found.setup,
    extra_setup: extra(plan.setup, setup),
    extra_sweep: own ? null : extra(plan.sweep, sweep, settings.checks),
    sources: { author, sweep: own ? author : "project" },
  };
}

/** The commands as a plan file has them. Run as the person's own, the file still replaces nothing with a model's word. */
export function inPlan({ setup, sweep, found_setup, extra_setup, extra_sweep }: ProjectCommands): Partial<Plan> {
  const isOnlySetup = setup === null && !found_setup;
  return {
    setup: isOnlySetup ? (extra_setup ?? null) : setup,
    sweep,
    ...(extra_setup && !isOnlySetup && { extra_setup }),
    ...(extra_sweep && { extra_sweep }),
  };
}
