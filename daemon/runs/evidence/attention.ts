// The top of a report: what a reviewer should look at before anything else.

import type { Card, Run } from "../../../shared/protocol/run.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { appFaultsIn } from "../../../shared/view/app.ts";
import { codes, text } from "../../../shared/view/markdown.ts";
import { isLive } from "../../../shared/view/run-view.ts";
import { stateOfRequirement } from "../../../shared/view/standing.ts";
import type { CardWork } from "./work.ts";

type Finder = (card: Card, work: CardWork | undefined) => string[];

const listed = (items: readonly string[] = []): string[] => (items.length > 0 ? [codes(items)] : []);

const KINDS: Record<string, Finder> = {
  "Breaking change": (_, work) => work?.breaking.map(text) ?? [],
  "New dependencies": (_, work) => listed(work?.dependencies),
  "Tests removed": ({ evidence }) => listed(evidence?.tests?.removed),
  "Tests changed": ({ evidence }) => listed(evidence?.tests?.changed),
  "Test files changed": ({ evidence }) => {
    const named = [...(evidence?.tests?.removed ?? []), ...(evidence?.tests?.changed ?? [])];
    return listed(evidence?.amended_tests.filter((file) => !named.some((test) => test.startsWith(`${file}: `))));
  },
  "Checks switched off": ({ evidence }) => listed(evidence?.silenced),
  "The planner assumed": ({ assumptions = [] }) => assumptions.map(text),
  "The verifier warns": ({ attempts, commit }) => {
    const verdict = commit ? attempts.findLast((attempt) => attempt.verdict)?.verdict : null;
    return [...new Set(verdict?.map(({ note }) => note.trim()))].flatMap((note) => (note ? text(note) : []));
  },
  "Files outside the plan": (_, work) => listed(work?.unplanned),
  "Not examined": ({ evidence }) =>
    evidence?.examination?.outcome === "void" ? [text(evidence.examination.note)] : [],
  "Not walked through": ({ evidence }) =>
    evidence?.walkthrough?.outcome === "void" ? [text(oneLine(evidence.walkthrough.note, 400))] : [],
  "New faults in the app": ({ evidence }) => appFaultsIn(evidence ?? {}).map(text),
  "Overruled by a person": ({ evidence }) => listed([...new Set(evidence?.accepted?.map(({ code }) => code))]),
  "Commit message refused by the hook": ({ evidence }) =>
    evidence?.message_refusal ? [text(oneLine(evidence.message_refusal, 300))] : [],
};

/** What was wrong with the project before any card was worked on. */
export interface Inheritance {
  failing: readonly string[];
  /** Whether a check of the whole tree has seen them fail since. */
  isConfirmed: boolean;
  /** For each check that could hide a new failure: why. */
  unheld: readonly string[];
}

/** Markdown bullets. */
export function needingAttention(
  run: Run,
  work: ReadonlyMap<string, CardWork>,
  { failing, isConfirmed, unheld }: Inheritance,
): string[] {
  const cards = run.cards.filter((card) => isLive(card) || card.commit);
  const graded = (state: string, label: string): string[] => {
    const ids = run.requirements.flatMap((item) => (stateOfRequirement(item) === state ? item.id : []));
    return ids.length > 0 ? [`- **${label}**: ${ids.join(", ")}`] : [];
  };
  return [
    ...graded("open", "Not done"),
    ...graded("placeholder", "Not built"),
    ...graded("dropped", "Dropped"),
    ...listed(failing).map((names) => `- **Failing before the run${isConfirmed ? ", and still" : ""}**: ${names}`),
    ...unheld.map((reason) => `- **Check not held**: ${text(reason)}`),
    ...Object.entries(KINDS).flatMap(([kind, find]) =>
      cards.flatMap((card) =>
        find(card, work.get(card.id)).map(
          (found) => `- **${kind}** (${[...card.covers, ...(card.covered_before ?? [])].join(", ")}): ${found}`,
        ),
      ),
    ),
    ...(["accepted", "judged", "checked"] as const).flatMap((grade) => graded(grade, `Only ${grade}`)),
  ];
}
