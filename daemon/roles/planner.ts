import * as z from "zod";
import type { Checklist } from "../../shared/protocol/checklist.ts";
import { CardDraft, type CardSpec } from "../../shared/protocol/plan.ts";
import { oneLine, some } from "../../shared/util/text.ts";
import type { Question } from "../agents/backend.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import { describeNotes, describeRequirements } from "./prompt.ts";

/** The replanner writes cards by the same rules. */
export const CARD_RULES = `- A card is one behaviour: a few files, and under half an hour of an engineer's work. Usually a requirement is one card. Split a large one. No card only sets up or scaffolds: the first card that needs a file creates it.
- An executor starts with only its own card, the context, the requirements that it covers, its "files", and the handoffs of the cards in its "depends_on". So "description" says which functions to change, and gives the names, routes and formats that other cards will rely on.
- "files" lists the files that the card will change or create, its test file too. Cards that share one take turns, so leave out a changelog that all of them add to.
- "acceptance_criteria" are facts that a test can show, with concrete values. Ask for all that the requirement says, and nothing more.
- "test_strategy" is the card's gate: one sh command, run from the project's root, that runs only this card's tests, such as "node --test test/amount.test.js" or "python -m pytest tests/test_amount.py". The executor writes those tests. Put them where the project would: in the module's existing test file, or in a new one that is named like its neighbours, after what it tests. Never name a file after a requirement or a card. The gate must fail before the work and pass after it, with no network and no server started beforehand. Use the project's own runner: a gate that runs no test proves nothing. Never write prose, "|| true" or a pipe that hides the exit code.
- If the project is shown with an app that walkthroughs can prove, a card whose change only shows, such as a style, a layout or a page's wording, has the one word "walkthrough" as its gate. Foreman then tries it in a browser, so its criteria say what a person sees there. Never plan a test that reads a style sheet or a template as text. Logic still needs tests.
- Where the user gave a requirement's gate, the card that completes the requirement uses exactly that command and that kind.
- "kind" is "change", unless the card adds no behaviour that a test could miss beforehand: refactoring, speed, lint, types, docs, tests alone, or removal. Those are "keep", and their gate may pass already.
- If a card changes behaviour that existing tests assert, name each of those test files in "may_amend", never a glob or a folder. Search the tests for the names and messages that it changes. Adding tests to a file needs no entry.`;

const INSTRUCTIONS = `You are Foreman's planner. Turn a checklist into small task cards. Each card goes to an executor with a clean context, and lands only when its tests prove it.

Where you can read the repository, find the code and the tests that each requirement is about before you plan it.

${CARD_RULES}
- If the code does what a requirement asks already, give it a "keep" card that says where, and whose gate runs the tests that show it. The executor adds any that are missing.
- If a requirement can be read in ways that lead to different work, or contradicts another requirement or the context, and the repository does not settle it, plan your best guess and put one short question in that card's "question". The card then waits for the user, and the others go on. For a detail that any sensible choice would do for, choose, and ask nothing. If the user would notice that choice, such as a limit, a default or a name in the interface, state it in the card's "assumptions", a sentence each. Nearly every card's "question" is "".
- Cards run side by side unless "depends_on" orders them. Each dependency costs time, and holds a card up for good if the other is blocked. So list only the cards whose code it needs: not those that merely come first, or share a file with it. In a new project, every other card depends on the first, directly or not. Put each card after those it depends on.
- "covers" lists the requirements that the card carries out. Cover every requirement that you are asked to plan.
- "setup" installs dependencies in a clean checkout, and "sweep" runs all tests. The project's own commands, where shown, always run: give only what must run besides them, or null. For a new project, choose a plain stack that fits the context, and give its sweep.

Reply with one JSON object and nothing else:
{"setup": null, "sweep": "npm test", "cards": [{"id": "T01", "title": "Reject negative amounts", "description": "…", "covers": ["R1"], "depends_on": [], "kind": "change", "acceptance_criteria": ["An amount of 0 or less gets HTTP 400"], "test_strategy": "node --test test/amount.test.js", "may_amend": [], "files": ["src/amount.js", "test/amount.test.js"], "question": "", "assumptions": []}]}`;

const PlannerReply = z.object({
  setup: z.string().nullable().default(null),
  sweep: z.string().nullable().default(null),
  cards: z.array(CardDraft).min(1),
});
export type PlannerReply = z.infer<typeof PlannerReply>;

export interface PlannerInput {
  checklist: Checklist;
  /** The project's layout, manifests and guidance for agents. */
  survey: string;
  /** A long list is planned in parts: the cards so far, and the requirements to plan now. */
  planned: readonly CardSpec[];
  due: readonly string[];
  /** What the user has said since the run began, and what has landed for a requirement's earlier words. */
  notes?: readonly string[];
}

/** What a part is told of the rest of the list must not grow with all of its text, or a long plan would cost its square. */
const DESCRIBED_CARDS = 20;
const OUTLINE_CHARACTERS = 120;

/** The next free one, or the one so many further on. */
export function cardIdAfter(planned: readonly { id: string }[], skipped = 0): string {
  const last = Math.max(planned.length, ...planned.map(({ id }) => Number(/^T(\d{1,6})/i.exec(id)?.[1] ?? 0)));
  return `T${String(last + skipped + 1).padStart(2, "0")}`;
}

export function plannerQuestion({ checklist, survey, planned, due, notes = [] }: PlannerInput): Question<PlannerReply> {
  const requirements = checklist.requirements.filter(({ manual }) => !manual);
  const others = requirements.filter(({ id }) => !due.includes(id));
  const outline = (card: CardSpec, index: number): string =>
    lines(
      `${card.id} (${card.covers.join(", ") || "no longer counts"}) ${oneLine(card.title, OUTLINE_CHARACTERS)}: ${some(card.files ?? [], 3)}`,
      index >= planned.length - DESCRIBED_CARDS && card.description && `  ${oneLine(card.description, 600)}`,
    );
  const input = compose(
    tag("context", checklist.context),
    survey,
    tag("other_requirements", lines(...others.map(({ id, text }) => `${id} ${oneLine(text, OUTLINE_CHARACTERS)}`))),
    tag("planned", planned.map(outline).join("\n")),
    describeRequirements(requirements.filter(({ id }) => due.includes(id))),
    describeNotes(notes),
    `Plan now: ${due.join(", ")}. Number your cards from ${cardIdAfter(planned)}.`,
    planned.length > 0
      ? 'They may depend on the planned cards. Do not repeat those. "setup" and "sweep" are settled: give null.'
      : others.length > 0 && 'The others are planned later. "setup" and "sweep" must serve them too.',
  );
  return { instructions: INSTRUCTIONS, input, schema: PlannerReply };
}
