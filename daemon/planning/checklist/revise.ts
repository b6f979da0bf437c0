// A run's requirements, as a person changes them. Pure. An id is never reused.

import type { Requirement } from "../../../shared/protocol/checklist.ts";
import type { RequirementRecord, Wording } from "../../ledger/records.ts";
import { differsOnlyInSpelling } from "./spelling.ts";

export function wordingOf({ text, details, verify, keep, manual }: Wording): Wording {
  return { text, details, verify, keep, manual };
}

export function isSameWording(a: Wording, b: Wording): boolean {
  return JSON.stringify(wordingOf(a)) === JSON.stringify(wordingOf(b));
}

/** As the checklist file last had it; null if it was not an open item there. */
export function listedWording(requirement: RequirementRecord): Wording | null {
  return requirement.listed === undefined ? wordingOf(requirement) : requirement.listed;
}

export function reworded(requirement: RequirementRecord, wording: Wording): RequirementRecord {
  if (isSameWording(requirement, wording)) return requirement;
  const isRespelling =
    differsOnlyInSpelling(`${requirement.text}\n${requirement.details}`, `${wording.text}\n${wording.details}`) &&
    isSameWording({ ...wording, text: requirement.text, details: requirement.details }, requirement);
  return { ...revised(requirement, isRespelling), ...wordingOf(wording), listed: listedWording(requirement) };
}

/** The next revision of a requirement, for which nothing has been proven. */
export function revised(requirement: RequirementRecord, isRespelling: boolean): RequirementRecord {
  const { revision = 1, respelt_from = revision } = requirement;
  return { ...requirement, revision: revision + 1, respelt_from: isRespelling ? respelt_from : undefined };
}

/** Gives a checklist's items the next ids. `known` says which of the run's requirements its other items are. */
export function numberedAfter(
  requirements: readonly RequirementRecord[],
  items: readonly Requirement[],
  known: ReadonlyMap<string, string> = new Map(),
): RequirementRecord[] {
  const ids = new Map([
    ...known,
    ...items.map(({ id }, index) => [id, `R${requirements.length + index + 1}`] as const),
  ]);
  return items.map(({ depends_on, ...item }) => ({
    ...item,
    id: ids.get(item.id) ?? item.id,
    ...(depends_on && { depends_on: depends_on.flatMap((id) => ids.get(id) ?? []) }),
  }));
}
