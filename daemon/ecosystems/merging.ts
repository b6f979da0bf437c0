// Merges the files to which any two changes may add at the same place: manifests and changelogs. Pure.

import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { diff3Merge, diffComm } from "node-diff3";
import { parseJson } from "../../shared/util/json.ts";
import { dependenciesIn, installsOf } from "./installs.ts";

export interface Versions<T = string> {
  base: T;
  ours: T;
  theirs: T;
}

/** Given the lines that only one side has at a conflict, and those that the base had there: the lines to keep. */
type Union = (lines: Versions<string[]>) => string[] | null;

const CHANGELOG = /^(change(log|s)|history|news|release[-_]?notes)(\.(md|rst|txt|adoc))?$/i;

/** The file with both sides' additions. Null if it is of another kind, or if the sides disagree about something. */
export function mergeList(file: string, versions: Versions): string | null {
  if (CHANGELOG.test(path.basename(file))) return mergeLines(versions, unionOfEntries, { keepsBase: true });
  const installs = installsOf(file);
  if (!installs || installs.locks?.isLock(file)) return null;
  if (file.endsWith(".json")) return mergeJson(versions);
  const { dependencyLine } = installs;
  const merged = dependencyLine
    ? mergeLines(versions, unionOfDependencies(dependencyLine), { keepsBase: false })
    : null;
  if (merged === null) return null;
  // A list whose last line had no comma, for example, no longer parses.
  const [old, kept] = [dependenciesIn(file, versions.base), dependenciesIn(file, merged)];
  const added = [versions.ours, versions.theirs].flatMap((text) => dependenciesIn(file, text));
  return added.every((name) => old.includes(name) || kept.includes(name)) ? merged : null;
}

export function relockCommandOf(lock: string): string | undefined {
  return installsOf(lock)?.locks?.relock?.[path.basename(lock)];
}

/** A change to a lock file alone, such as an upgrade, would be lost if the file were made again from the manifests. */
export function isRelockable(lock: string, changed: readonly string[]): boolean {
  const manifests = installsOf(lock)?.locks?.manifests ?? [];
  return relockCommandOf(lock) !== undefined && changed.some((file) => manifests.includes(path.basename(file)));
}

/** With `keepsBase`, neither side may have changed or removed a line where they conflict. */
function mergeLines(
  { base, ours, theirs }: Versions,
  union: Union,
  { keepsBase }: { keepsBase: boolean },
): string | null {
  const newline = ours.includes("\r\n") ? "\r\n" : "\n";
  const linesOf = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
  const merged: string[] = [];
  for (const { ok, conflict } of diff3Merge(linesOf(ours), linesOf(base), linesOf(theirs))) {
    if (!conflict) {
      merged.push(...ok);
      continue;
    }
    const { a, o, b } = conflict;
    if (keepsBase && !o.every((line) => a.includes(line) && b.includes(line))) return null;
    for (const part of diffComm(a, b)) {
      const lines = part.common ?? union({ base: o, ours: part.buffer1, theirs: part.buffer2 });
      if (!lines) return null;
      merged.push(...lines);
    }
  }
  return merged.join(newline) + newline;
}

function unionOfEntries({ ours, theirs }: Versions<string[]>): string[] {
  return [...ours, ...theirs];
}

/** Each line must name a package that no other does. */
function unionOfDependencies(dependencyLine: RegExp): Union {
  const nameIn = (line: string): string | undefined => dependencyLine.exec(line)?.[1]?.toLowerCase();
  return ({ base, ours, theirs }) => {
    const added = [...ours, ...theirs];
    const names = new Set(added.map(nameIn));
    const isNew = !names.has(undefined) && names.size === added.length && !base.some((line) => names.has(nameIn(line)));
    // If the list is sorted, it stays so.
    return isNew ? added.toSorted() : null;
  };
}

const CLASH = Symbol("clash");

function mergeJson(texts: Versions): string | null {
  const [base, ours, theirs] = [texts.base || "{}", texts.ours, texts.theirs].map((text) => parseJson(text));
  if (!isTable(base) || !isTable(ours) || !isTable(theirs)) return null;
  const merged = mergeValues({ base, ours, theirs });
  if (merged === CLASH) return null;
  const text = JSON.stringify(merged, null, /^[ \t]+/m.exec(texts.ours)?.[0]) + (texts.ours.endsWith("\n") ? "\n" : "");
  return texts.ours.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

function mergeValues({ base, ours, theirs }: Versions<unknown>): unknown {
  if (isDeepStrictEqual(ours, theirs) || isDeepStrictEqual(base, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  const old = base ?? {};
  if (!isTable(old) || !isTable(ours) || !isTable(theirs)) return CLASH;

  const keys = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])];
  if (isSorted(ours) && isSorted(theirs)) keys.sort(byName);
  const entries = keys.map((key) => [key, mergeValues({ base: old[key], ours: ours[key], theirs: theirs[key] })]);
  return entries.some(([, value]) => value === CLASH) ? CLASH : Object.fromEntries(entries);
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** As npm sorts dependencies. */
function byName(a: string, b: string): number {
  return a.localeCompare(b, "en");
}

function isSorted(table: object): boolean {
  return isDeepStrictEqual(Object.keys(table), Object.keys(table).sort(byName));
}
