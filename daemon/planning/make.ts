import type { Checklist, Requirement } from "../../shared/protocol/checklist.ts";
import type { CardSpec, Plan } from "../../shared/protocol/plan.ts";
import { TooLong } from "../agents/asking.ts";
import type { Question } from "../agents/backend.ts";
import { cardIdAfter, type PlannerReply, plannerQuestion } from "../roles/planner.ts";
import { NO_FILES } from "../workspaces/tree-files.ts";
import { gateDoubts } from "./gate-doubts.ts";
import { inRequiredOrder } from "./graph.ts";
import {
  type ExistingProject,
  modelAmendFaults,
  modelCardFaults,
  newFaults,
  type PlanRules,
  uncoveredFaults,
  unplanned,
} from "./validate.ts";

/** A model's output is limited, and its care fades over a long reply. */
const REQUIREMENTS_A_PART = 20;
/** What models write where they have nothing to ask. */
const NO_QUESTION = /^(none|null|n\/?a|no( questions?)?)?[.…-]*$/i;
const NO_PROJECT: ExistingProject = { files: NO_FILES, testPaths: [] };

export interface Planning {
  checklist: PlanRules;
  survey: string;
  ask(question: Question<PlannerReply>): Promise<PlannerReply>;
  /** Absent for a new project. */
  project?: ExistingProject;
  /** What the planner is to know when it plans these requirements. */
  notesFor?(due: readonly string[]): string[];
}

/** The whole plan, for when it is to be read before it is run. */
export async function askForPlan(planning: Planning): Promise<Plan> {
  let plan: Plan | undefined;
  for await (const part of planInParts(planning, []))
    plan = { ...(plan ?? part), cards: [...(plan?.cards ?? []), ...part.cards] };
  return plan ?? { schema_version: 1, setup: null, sweep: null, cards: [] };
}

/**
 * Asks the planner for a part of the list at a time, until new cards cover all that is `wanted`. Each plan that it
 * yields holds only new cards, and those can start: whatever their requirements come after is planned too.
 */
export async function* planInParts(
  planning: Planning,
  earlier: readonly CardSpec[],
  wanted: readonly Requirement[] = planning.checklist.requirements,
): AsyncGenerator<Plan> {
  const { requirements } = planning.checklist;
  const cards = [...earlier];
  let [size, yielded] = [REQUIREMENTS_A_PART, earlier.length];
  let commands: Pick<Plan, "setup" | "sweep"> | undefined;
  const leftOver = (): Requirement[] => unplanned(wanted, cards.slice(earlier.length));
  for (let left = leftOver(); left.length > 0; left = leftOver()) {
    const due = left.slice(0, size);
    try {
      const part = await askForPart(planning, cards, due);
      cards.push(
        ...part.cards.map((card) => ({ ...card, question: NO_QUESTION.test(card.question) ? "" : card.question })),
      );
      commands ??= { setup: part.setup?.trim() || null, sweep: part.sweep?.trim() || null };
    } catch (error) {
      if (!(error instanceof TooLong) || due.length === 1) throw error;
      size = Math.ceil(due.length / 2);
      continue;
    }
    const open = new Set(leftOver().map(({ id }) => id));
    if (requirements.some(({ id, depends_on = [] }) => !open.has(id) && depends_on.some((need) => open.has(need))))
      continue;
    yield { schema_version: 1, ...commands, cards: inRequiredOrder(cards, requirements).slice(yielded) };
    yielded = cards.length;
  }
}

function askForPart(
  { checklist, survey, ask, project = NO_PROJECT, notesFor }: Planning,
  planned: readonly CardSpec[],
  due: Requirement[],
): Promise<PlannerReply> {
  const userGates = checklist.requirements.map((requirement) => requirement.verify);
  const ids = due.map(({ id }) => id);
  let hasHeardDoubts = false;
  return ask({
    ...plannerQuestion({ checklist, survey, planned, due: ids, notes: notesFor?.(ids) }),
    divisible: due.length > 1,
    async check({ cards, setup }) {
      const faults = [
        ...newFaults(planned, [...planned, ...cards], checklist),
        ...uncoveredFaults(cards, due),
        ...(await modelCardFaults(cards, userGates)),
        ...(await modelAmendFaults(cards, planned, project)),
      ];
      const own = cards.filter((card) => !userGates.includes(card.test_strategy));
      // A doubt may be wrong, so it is raised once, and never fails a plan.
      if (hasHeardDoubts) return faults;
      hasHeardDoubts = true;
      const remarks = cards.filter(({ question }) => !NO_QUESTION.test(question) && !/[?？]/.test(question));
      return [
        ...faults,
        ...(await gateDoubts(own, { planned, setup: setup ?? "" }, project)),
        ...remarks.map(
          ({ id }) => `${id}'s "question" makes the card wait for the user, but asks nothing. Ask, or give "".`,
        ),
      ];
    },
  });
}

/** Where every item brings its gate, no planner is needed: one card an item, each after the one before. */
export function planFromGates({ requirements }: Checklist): Plan | null {
  const items = requirements.filter((requirement) => !requirement.manual);
  if (items.some((requirement) => requirement.verify === null)) return null;
  const idAt = (index: number): string => cardIdAfter([], index);
  const cards = items.map((requirement, index) => ({
    ...cardFor(idAt(index), requirement),
    depends_on: index > 0 ? [idAt(index - 1)] : [],
  }));
  return { schema_version: 1, cards };
}

export function cardFor(id: string, requirement: Requirement): CardSpec {
  return {
    id,
    title: requirement.text,
    description: "",
    covers: [requirement.id],
    depends_on: [],
    kind: requirement.keep ? "keep" : "change",
    acceptance_criteria: [requirement.text],
    test_strategy: requirement.verify ?? "",
    may_amend: [],
  };
}
