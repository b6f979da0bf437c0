// Before the first trial: is the referee fit for the checklist, and what is the plan?

import path from "node:path";
import { RoleClient } from "../../daemon/agents/role-client.ts";
import { inTempFolder } from "../../daemon/host/files.ts";
import { Interruption } from "../../daemon/host/interruption.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import { ceilingFor } from "../../daemon/models/spending.ts";
import { askForPlan, planFromGates } from "../../daemon/planning/make.ts";
import { NEW_PROJECT } from "../../daemon/planning/survey.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { sandboxModeOf } from "../../daemon/workspaces/project.ts";
import type { Checklist } from "../../shared/protocol/checklist.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import type { Usage } from "../../shared/protocol/run.ts";
import { some } from "../../shared/util/text.ts";
import type { Papers } from "../referee/papers.ts";
import { mark } from "../referee/referee.ts";
import type { Venue } from "../venue.ts";
import { type Candidate, tallyUnder } from "./sitting.ts";

export function requireMatch({ requirements }: Checklist, { root, tests }: Papers): void {
  const ids = requirements.filter(({ manual }) => !manual).map(({ id }) => id);
  const untested = ids.filter((id) => !tests.has(id));
  const stray = [...tests.keys()].filter((id) => !ids.includes(id));
  const advice = "`foreman checklist FILE` shows the numbers; req03.mjs tests R3.";
  if (untested.length > 0)
    throw new ForemanError("invalid_input", `${root} has no test for ${some(untested)}. ${advice}`);
  if (stray.length > 0)
    throw new ForemanError("invalid_input", `${root} has tests for ${some(stray)}, which no agent is given. ${advice}`);
}

/** A test that passes with no work at all would flatter every condition. */
export function requireFailsOnNothing(venue: Venue, { settings }: Candidate, papers: Papers): Promise<void> {
  return inTempFolder(venue.services.host.home.scratch, async (folder) => {
    const limits = { sandbox: sandboxModeOf(settings), limitMs: durationMs(settings.gate_timeout) };
    const logFile = `${folder}.log`;
    const { requirements } = await mark(venue, { papers, plan: { cards: [] }, folder, logFile, ...limits });
    const blind = Object.keys(requirements).filter((id) => requirements[id]);
    if (blind.length > 0)
      throw new ForemanError(
        "invalid_input",
        `The referee passes ${some(blind)} in an empty project. Each test must fail there.`,
      );
  });
}

export async function makePlan(
  venue: Venue,
  { access, settings, roleConfig }: Candidate,
  checklist: Checklist,
): Promise<{ plan: Plan; usage: Usage }> {
  const { services, signal } = venue;
  const tally = tallyUnder(ceilingFor(settings, checklist.requirements.length), venue, console.error);
  const log = new WorkLog(path.join(services.host.home.logs, "planning.log"), redactor(access.env, access.models));
  const roles = new RoleClient(services.backends, roleConfig, access);
  const ask = (): Promise<Plan> =>
    askForPlan({
      checklist,
      survey: NEW_PROJECT,
      ask: (question) => roles.ask("planner", question, { signal, log, meter: tally.meter }),
    });
  try {
    const plan = (settings.gates_only && planFromGates(checklist)) || (await ask());
    return { plan, usage: tally.usage };
  } catch (error) {
    throw error instanceof Interruption ? new ForemanError("model_failed", log.redact(error.message)) : error;
  }
}
