// What has been done to a checklist file since a run read it. Pure. A file has no ids, so its items are known by their words.

import type { Checklist, Requirement } from "../../../shared/protocol/checklist.ts";
import type { RequirementRecord, RunRecord } from "../../ledger/records.ts";
import { isSameWording, listedWording, numberedAfter, revised, reworded, wordingOf } from "./revise.ts";
import { differsOnlyInSpelling } from "./spelling.ts";
import { bareWords } from "./status.ts";

/** Two texts that share less of their words are two items. */
const LEAST_LIKENESS = 0.5;
/** A ticked item stays in the context if anything is nested under it, but asks nothing of the others. */
const TICKED_ITEM = /^( *)(?:[-*+]|\d+[.)])? *(?:\[x\]|[☑☒]).*(?:\n+\1[ \t]+.*)*/gim;

/** The file's open item for each requirement that still has its words there. */
export function itemsByWords(requirements: readonly RequirementRecord[], file: Checklist): Map<string, Requirement> {
  const found = new Map<string, Requirement>();
  const left = new Set(file.requirements);
  const closed = new Set(file.skipped.map(({ text }) => text));
  // The same words under another heading are a new item, unless the old one has left its place for that.
  const mayHaveMoved = (known: RequirementRecord, item: Requirement): boolean =>
    known.section === item.section || !closed.has(item.text);
  const tests: ((known: RequirementRecord, item: Requirement) => boolean)[] = [
    (known, item) => listedWording(known)?.text === item.text && known.section === item.section,
    (known, item) => listedWording(known)?.text === item.text && mayHaveMoved(known, item),
    (known, item) =>
      !known.dropped &&
      known.text === item.text &&
      (known.section === item.section || (known.section === undefined && mayHaveMoved(known, item))),
  ];
  for (const matches of tests) {
    for (const known of requirements.filter(({ id }) => !found.has(id))) {
      const item = [...left].find((one) => matches(known, one));
      if (item && left.delete(item)) found.set(known.id, item);
    }
  }
  return found;
}

/** Only the file's own edits count, so what was ordered by hand since is not undone. `graded` have a grade. */
export function syncedRequirements(
  { requirements, context }: Pick<RunRecord["checklist"], "requirements" | "context">,
  file: Checklist,
  graded: ReadonlySet<string>,
): RequirementRecord[] {
  const items = itemsByWords(requirements, file);
  const closed = new Set(file.skipped.map(({ text }) => text));
  const isClosed = (known: RequirementRecord): boolean => closed.has(listedWording(known)?.text ?? "");
  const missing = requirements.filter((known) => !items.has(known.id) && listedWording(known) && !isClosed(known));
  const taken = new Set(items.values());
  for (const [id, item] of byLikeness(
    missing,
    file.requirements.filter((one) => !taken.has(one)),
  ))
    items.set(id, item);

  const next = requirements.map((known): RequirementRecord => {
    const item = items.get(known.id);
    const listed = listedWording(known);
    if (item && known.dropped && listed && !isSameWording(listed, item)) items.delete(known.id);
    else if (item) {
      const isEdited = listed !== null && !isSameWording(listed, item);
      const now = underHeading(isEdited ? reworded(known, item) : known, item.section, listed !== null);
      return { ...now, listed: isSameWording(now, item) ? undefined : wordingOf(item) };
    }
    // A tick says that the words in the file are done, which is news only if they are the run's and it has not done them.
    const isSettled = isClosed(known) && (graded.has(known.id) || known.listed !== undefined);
    if (!listed || known.dropped || isSettled) return { ...known, listed: null };
    const reason = `It was ${isClosed(known) ? "ticked or cancelled in" : "taken out of"} the checklist.`;
    return { ...known, listed: null, dropped: { reason } };
  });
  const known = new Map([...items].map(([id, item]) => [item.id, id]));
  const fresh = file.requirements.filter(({ id }) => !known.has(id));
  const added = numberedAfter(next, fresh, known);
  const { before, after } = sharedContexts(context, file.context, [...requirements, ...added], next);
  const inNewContext = (one: RequirementRecord): RequirementRecord =>
    one.dropped || before === after ? one : revised(one, differsOnlyInSpelling(before, after));
  return [...next.map(inNewContext), ...added];
}

/** The heading is part of what an item asks. One that was added by hand has none until it appears in the file. */
function underHeading(known: RequirementRecord, section: string | undefined, wasListed: boolean): RequirementRecord {
  if (known.section === section || known.dropped) return known;
  if (!wasListed) return { ...known, section };
  return { ...revised(known, differsOnlyInSpelling(known.section ?? "", section ?? "")), section };
}

/**
 * What two contexts say to the requirements that `remain`. An item's own heading is compared with the item, the prose of
 * a section that comes or goes with its items is about those alone, and a new heading by itself says nothing.
 */
function sharedContexts(
  before: string,
  after: string,
  all: readonly RequirementRecord[],
  remain: readonly RequirementRecord[],
): { before: string; after: string } {
  const partsOf = (context: string): { heading: string; prose: string }[] =>
    context
      .replace(TICKED_ITEM, "")
      .split(/^(?=#+ )/m)
      .map((part) => {
        const [line = "", heading = ""] = /^#+ +(.*)/.exec(part) ?? [];
        return { heading: bareWords(heading), prose: part.slice(line.length) };
      });
  const sectionsOf = (some: readonly RequirementRecord[]): Set<string> =>
    new Set(some.flatMap(({ section }) => (section ? bareWords(section) : [])));
  const ofItems = sectionsOf([...all, ...remain]);
  const inUse = sectionsOf(remain.filter(({ dropped }) => !dropped));
  const old = new Set(partsOf(before).map(({ heading }) => heading));
  const moved = sectionsOf(all.filter((one, index) => remain[index] && remain[index].section !== one.section));
  const shared = (context: string): string =>
    partsOf(context)
      .filter(({ heading }) => !ofItems.has(heading) || inUse.has(heading) || moved.has(heading))
      .map(({ heading, prose }) => `${old.has(heading) && !ofItems.has(heading) ? heading : ""} ${prose}`)
      .join(" ")
      .replace(/\s+/g, " ")
      // Some editors curl every quote on saving.
      .replace(/[‘’]/g, "'")
      .replace(/[“”]/g, '"')
      .trim();
  return { before: shared(before), after: shared(after) };
}

/** Pairs each with the item that shares the most words with it, the likeliest first. */
function byLikeness(missing: readonly RequirementRecord[], fresh: readonly Requirement[]): Map<string, Requirement> {
  const wordsOf = (text: string): Set<string> => new Set(bareWords(text).split(" "));
  const news = fresh.map((item) => ({ item, words: wordsOf(item.text) }));
  const pairs = missing.flatMap((known) => {
    const old = wordsOf(listedWording(known)?.text ?? "");
    return news.flatMap(({ item, words }) => {
      const likeness = (2 * [...old].filter((word) => words.has(word)).length) / (old.size + words.size);
      return likeness >= LEAST_LIKENESS ? { id: known.id, item, likeness } : [];
    });
  });
  const found = new Map<string, Requirement>();
  const taken = new Set<Requirement>();
  for (const { id, item } of pairs.sort((a, b) => b.likeness - a.likeness)) {
    if (found.has(id) || taken.has(item)) continue;
    found.set(id, item);
    taken.add(item);
  }
  return found;
}
