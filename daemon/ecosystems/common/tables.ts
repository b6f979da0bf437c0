// Manifests that are tables of keys, as in JSON and TOML.

import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";

export type Table = Record<string, unknown>;

export function valueAt(root: unknown, dottedKey: string): unknown {
  return dottedKey.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

const LISTS =
  /(^|-)(dependencies|packages)$|^(dev|peer|optional)Dependencies$|^(require(-dev)?|dependency-groups|libraries)$/;

/** These hold a list of requirements for each group. */
const GROUPS = /^(optional-dependencies|dependency-groups)$/;

/** The packages in all of its lists of dependencies. */
export function dependenciesInTable(table: unknown): string[] {
  if (typeof table !== "object" || table === null) return [];
  return Object.entries(table).flatMap(([key, value]: [string, object]) => {
    if (!LISTS.test(key)) return dependenciesInTable(value);
    const items: unknown[] = Array.isArray(value)
      ? value
      : GROUPS.test(key)
        ? Object.values(value).flat()
        : Object.keys(value);
    return items.flatMap((item) => (typeof item === "string" && /^[@\w./-]+/.exec(item)?.[0]) || []);
  });
}

/** Gives `now` the old values at these paths of keys, and says whether any differed. */
export function putBack(old: Table, now: Table, keys: string[][]): boolean {
  const valueAt = (root: Table, key: string[]): unknown =>
    key.reduce<unknown>((table, name) => (table as Table | undefined)?.[name], root);
  const differing = keys.filter((key) => !isDeepStrictEqual(valueAt(old, key), valueAt(now, key)));
  for (const key of differing) {
    let table = now;
    for (const name of key.slice(0, -1)) {
      table[name] ??= {};
      table = table[name] as Table;
    }
    const [name = "", value] = [key.at(-1), valueAt(old, key)];
    if (value === undefined) delete table[name];
    else table[name] = value;
  }
  return differing.length > 0;
}

/** For a manifest in TOML that defines checks at these paths of keys. */
export function tomlMix(keys: string[][]): (before: string, after: string) => string | null {
  return (before, after) => {
    const now = parseToml(after);
    return putBack(parseToml(before), now, keys) ? stringifyToml(now) : null;
  };
}
