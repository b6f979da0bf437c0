import { isDeepStrictEqual } from "node:util";

type Row = Record<string, unknown>;

/** GitHub's own limit. */
const ROWS = 256;

/** The rows of a workflow's matrix. A list that an expression gives is not known, and stays that expression. */
export function rowsOf({ include, exclude, ...axes }: Row): Row[] {
  let rows: Row[] = [{}];
  for (const [name, values] of Object.entries(axes))
    rows = rows.flatMap((row) => [values].flat().map((value) => ({ ...row, [name]: value }))).slice(0, ROWS);
  const fits = (row: Row, entry: Row, names: string[]): boolean =>
    names.every((name) => isDeepStrictEqual(row[name], entry[name]));
  rows = rows.filter((row) => !entriesIn(exclude).some((entry) => fits(row, entry, Object.keys(entry))));

  const original = Object.keys(axes).length > 0 ? rows : [];
  const added: Row[] = [];
  for (const entry of entriesIn(include)) {
    const shared = Object.keys(entry).filter((name) => name in axes);
    const extended = original.filter((row) => fits(row, entry, shared));
    for (const row of extended) Object.assign(row, entry);
    if (extended.length === 0) added.push(entry);
  }
  return original.length + added.length > 0 ? [...original, ...added] : [{}];
}

function entriesIn(list: unknown): Row[] {
  return Array.isArray(list) ? list.filter((entry) => typeof entry === "object" && entry !== null) : [];
}
