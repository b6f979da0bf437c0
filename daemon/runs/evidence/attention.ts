// The top of a report: what a reviewer should look at before anything else.

import type { Concern } from "../../../shared/protocol/report.ts";
import type { Card, Run } from "../../../shared/protocol/run.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { appFaultsIn } from "../../../shared/view/app.ts";
import { isLive } from "../../../shared/view/run-view.ts";
import { stateOfRequirement } from "../../../shared/view/standing.ts";
import type { CardWork } from "./work.ts";

type Detail = Pick<Concern, "text" | "names">;
type Finder = (card: Card, work: CardWork | undefined) => Detail[];

const listed = (names: readonly string[] = []): Detail[] => (names.length > 0 ? [{ names: [...names] }] : []);
const said = (text: string): Detail => ({ text });

const KINDS: Record<string, Finder> = {
  "Breaking change": (_, work) => work?.breaking.map(said) ?? [],
  "New dependencies": (_, work) => listed(work?.dependencies),
  "Tests removed": ({ evidence }) => listed(evidence?.tests?.removed),
  "Tests changed": ({ evidence }) => listed(evidence?.tests?.changed),
  "Test files changed": ({ evidence }) => {
    const named = [...(evidence?.tests?.removed ?? []), ...(evidence?.tests?.changed ?? [])];
    return listed(evidence?.amended_tests.filter((file) => !named.some((test) => test.startsWith(`${file}: `))));
  },
  "Checks switched off": ({ evidence }) => listed(evidence?.silenced),
  "The planner assumed": ({ assumptions = [] }) => assumptions.map(said),
  "The verifier warns": ({ attempts, commit }) => {
    const verdict = commit ? attempts.findLast((attempt) => attempt.verdict)?.verdict : null;
    return [...new Set(verdict?.map(({ note }) => note.trim()))].flatMap((note) => (note ? said(note) : []));
  },
  "Files outside the plan": (_, work) => listed(work?.unplanned),
  "Not examined": ({ evidence }) =>
    evidence?.examination?.outcome === "void" ? [said(evidence.examination.note)] : [],
  "Not walked through": ({ evidence }) =>
    evidence?.walkthrough?.outcome === "void" ? [said(oneLine(evidence.walkthrough.note, 400))] : [],
  "New faults in the app": ({ evidence }) => appFaultsIn(evidence ?? {}).map(said),
  "Overruled by a person": ({ evidence }) => listed([...new Set(evidence?.accepted?.map(({ code }) => code))]),
  "Commit message refused by the hook": ({ evidence }) =>
    evidence?.message_refusal ? [said(oneLine(evidence.message_refusal, 300))] : [],
};

/** What was wrong with the project before any card was worked on. */
export interface Inheritance {
  failing: readonly string[];
  /** Whether a check of the whole tree has seen them fail since. */
  isConfirmed: boolean;
  /** For each check that could hide a new failure: why. */
  unheld: readonly string[];
}

export function needingAttention(
  run: Run,
  work: ReadonlyMap<string, CardWork>,
  { failing, isConfirmed, unheld }: Inheritance,
): Concern[] {
  const cards = run.cards.filter((card) => isLive(card) || card.commit);
  const graded = (state: string, label: string): Concern[] => {
    const requirements = run.requirements.flatMap((item) => (stateOfRequirement(item) === state ? item.id : []));
    return requirements.length > 0 ? [{ label, requirements }] : [];
  };
  const labelled = (label: string, details: Detail[], requirements: string[] = []): Concern[] =>
    details.map((detail) => ({ label, requirements, ...detail }));
  return joinedIfAlike([
    ...graded("open", "Not done"),
    ...graded("placeholder", "Not built"),
    ...graded("dropped", "Dropped"),
    ...labelled(`Failing before the run${isConfirmed ? ", and still" : ""}`, listed(failing)),
    ...labelled("Check not held", unheld.map(said)),
    ...Object.entries(KINDS).flatMap(([kind, find]) =>
      cards.flatMap((card) =>
        labelled(kind, find(card, work.get(card.id)), [...card.covers, ...(card.covered_before ?? [])]),
      ),
    ),
    ...(["accepted", "judged", "checked"] as const).flatMap((grade) => graded(grade, `Only ${grade}`)),
  ]);
}

/** The same thing may be said of every card of a long run, and would hide the rest. */
function joinedIfAlike(concerns: readonly Concern[]): Concern[] {
  const alike = grouped(concerns, ({ label, text, names }) => JSON.stringify([label, text, names]));
  return [...alike.values()].map((group) => ({
    ...(group[0] as Concern),
    requirements: [...new Set(group.flatMap(({ requirements }) => requirements))],
  }));
}
