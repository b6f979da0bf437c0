import { stringify } from "yaml";
import * as z from "zod";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { Document } from "../../shared/protocol/methods.ts";
import { CardDraft, type Plan, PlanDraft } from "../../shared/protocol/plan.ts";
import { bullets, faultsOf } from "../../shared/util/faults.ts";
import { parseYaml } from "../host/typed-text.ts";
import { inRequiredOrder } from "./graph.ts";
import { type PlanRules, planFaults } from "./validate.ts";

/** A misspelt key such as `depends` would silently change the plan, so a file may hold none that is unknown. */
const PlanFile = z.strictObject({ ...PlanDraft.shape, cards: z.array(z.strictObject(CardDraft.shape)) });

/** Reads a plan in YAML or JSON, and refuses it with all of its faults. */
export function readPlan(file: Document, rules: PlanRules): Plan {
  const { plan, faults } = checkPlan(file, rules);
  if (plan) return plan;
  const message = `${file.path ?? "The plan"} cannot be run:\n${bullets(faults.slice(0, 30))}`;
  throw new ForemanError("invalid_plan", message, { faults });
}

/** Gives the plan only if it has no fault. */
export function checkPlan(file: Document, rules: PlanRules): { plan?: Plan; faults: string[] } {
  let data: unknown;
  try {
    data = parseYaml(file.text);
  } catch (error) {
    return { faults: [messageOf(error).trim()] };
  }
  if (typeof data !== "object" || data === null || Array.isArray(data))
    return { faults: ["It must be YAML or JSON with a list of `cards`. `foreman plan CHECKLIST -o FILE` writes one."] };
  const parsed = PlanFile.safeParse(data);
  if (!parsed.success) return { faults: faultsOf(parsed.error).map(withQuotingAdvice) };
  const faults = planFaults(parsed.data.cards, rules);
  if (faults.length > 0) return { faults };
  return { plan: { ...parsed.data, cards: inRequiredOrder(parsed.data.cards, rules.requirements) }, faults };
}

function withQuotingAdvice(fault: string): string {
  return /expected string, received (object|boolean|number)/.test(fault) ? `${fault}. Put the text in quotes.` : fault;
}

export function planAsYaml(plan: Plan): string {
  const { schema_version, setup, sweep, extra_setup, extra_sweep } = plan;
  const cards = plan.cards.map((card) => ({
    ...card,
    question: card.question || undefined,
    assumptions: card.assumptions?.length ? card.assumptions : undefined,
  }));
  return stringify(
    { schema_version, setup: setup ?? undefined, sweep: sweep ?? undefined, extra_setup, extra_sweep, cards },
    { lineWidth: 0, aliasDuplicateObjects: false },
  );
}
