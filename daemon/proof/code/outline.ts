// A change as the examiner may see it.

import { isOtherCode, languageOf, withTestsOf } from "../../ecosystems/languages.ts";
import { holdsTests } from "../../ecosystems/test-files.ts";
import type { Change, Entry, Repo } from "../../git/repo.ts";
import { type Sides, undoing } from "../sides.ts";
import { withHiddenBodies } from "./bodies.ts";
import { compare } from "./changed-code.ts";

/** The change's test files. Its helpers and fixtures are not among them, as other tests may need those. */
export function ownTests({ tests }: Sides, gate: string): Change[] {
  return tests.filter(({ path }) => holdsTests(path) || gate.includes(path));
}

export interface Outline {
  /** The commit's tree without its own tests, and without the bodies of its functions. Code that cannot be read stays old. */
  after: string;
  /** The base with the same bodies hidden, so that a changed function does not look as if it had lost its body. */
  before: string;
  /** Those that were there before, each with its old text. */
  changedFunctions: { path: string; text: string }[];
}

export async function outlineOf(
  repo: Repo,
  { base, commit, gate }: { base: string; commit: string; gate: string },
  sides: Sides,
): Promise<Outline> {
  const unreadable = sides.source.filter(({ path }) => isOtherCode(path));
  const after = new Map<string, Entry | null>(undoing([...ownTests(sides, gate), ...unreadable]));
  const before = new Map<string, Entry>();
  const changedFunctions: Outline["changedFunctions"] = [];
  for (const change of sides.source.filter((one) => one.after && languageOf(one.path))) {
    const { path } = change;
    const old = (await repo.text(change.before)) ?? "";
    const whole = (await repo.text(change.after)) ?? "";
    const text = (sides.inline.includes(change) ? await withTestsOf(path, whole, old) : null) ?? whole;
    const [file] = await compare([{ path, before: old, text }]);
    if (!file) continue;
    after.set(path, await repo.store(withHiddenBodies(file), change.after?.mode));

    const [reversed] = await compare([{ path, before: text, text: old }]);
    if (!reversed) continue;
    const functions = reversed.functions.filter(({ name }) => file.functions.some((now) => now.name === name));
    before.set(path, await repo.store(withHiddenBodies({ ...reversed, functions }), change.before?.mode));
    for (const { node, isInner } of functions) if (!isInner) changedFunctions.push({ path, text: node.text() });
  }
  return { after: await repo.overlay(commit, after), before: await repo.overlay(base, before), changedFunctions };
}
