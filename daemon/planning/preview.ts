import type { Params, Result } from "../../shared/protocol/methods.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import type { BackendServices } from "../agents/role-client.ts";
import { readChecklist } from "./checklist/read.ts";
import { commandsFrom, inPlan } from "./commands.ts";
import { planAsYaml } from "./file.ts";
import { askForPlan, planFromGates } from "./make.ts";
import { type Planner, targetOf, withPlanner } from "./planner.ts";

/** Plans a checklist without starting a run. */
export async function previewPlan(
  backends: BackendServices,
  request: Params<"plan/make">,
  signal: AbortSignal,
): Promise<Result<"plan/make">> {
  const checklist = readChecklist(request.checklist.text);
  const target = await targetOf(backends.host, request);
  const { settings } = target;
  const ask = async (planner: Planner): Promise<Plan> => {
    const made = await askForPlan({ checklist, ...planner });
    const commands = await commandsFrom(made, "planner", planner.project.files, settings);
    const plan = { ...made, ...inPlan(commands) };
    // What was found is left to be found again when the plan is run.
    if (commands.sources?.sweep === "project") plan.sweep = null;
    return plan;
  };
  const plan = (settings.gates_only && planFromGates(checklist)) || (await withPlanner(backends, target, signal, ask));
  const yaml = (settings.mock ? "# Written by the scripted model.\n" : "") + planAsYaml(plan);
  return { plan, yaml, mock: settings.mock };
}
