// A package.json holds dependencies, scripts, settings and product alike.

import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import type { ProjectFiles } from "../common/files.ts";
import { packagesWith } from "../common/monorepo.ts";
import { wordsOf } from "../common/patterns.ts";
import { dependenciesInTable, valueAt } from "../common/tables.ts";
import type { MixedManifest, Package } from "../ecosystem.ts";

const Manifest = z.looseObject({ scripts: z.record(z.string(), z.string()).default({}) });

type Manifest = z.infer<typeof Manifest>;

/** What a package offers. Nothing here installs a dependency or runs a test. */
const PRODUCT = wordsOf("version description license author repository keywords engines files bin main exports types");

function parse(text: string | null): Manifest | null {
  return Manifest.safeParse(parseJson(text ?? "")).data ?? null;
}

/** The scripts of a package.json; none if it is malformed. */
export function scriptsIn(text: string): Record<string, string> {
  return parse(text)?.scripts ?? {};
}

/** The words that a command hands to a package manager, among which are the scripts that it calls. */
export function scriptWordsIn([program = "", ...args]: readonly string[]): readonly string[] {
  return /^(p?npm|yarn|bun)$/.test(program) ? args : [];
}

/** Of a package's scripts: those that run tests or are `named`, and the scripts that those call. */
export function testScriptsOf(all: Record<string, string>, named: readonly string[] = []): Map<string, string> {
  const scripts = Object.entries(all);
  const namesIn = (command: string): string[] => command.split(/[\s"';&|()]+/);
  const used = new Map(
    scripts.filter((script) => /test|\b(jest|mocha|ava|tap)\b/.test(script.join(" ")) || named.includes(script[0])),
  );
  for (const [caller, command] of used) {
    for (const [name, called] of scripts) {
      if (namesIn(command).includes(name) || name === `pre${caller}` || name === `post${caller}`)
        used.set(name, called);
    }
  }
  return used;
}

const Scripts = z.record(z.string(), z.string()).default({});

/** The runners' own keys, the scripts that run tests, and the scripts that those call. */
export function packageRunnerPart(text: string): unknown {
  const manifest: unknown = JSON.parse(text || "{}");
  const scripts = testScriptsOf(Scripts.parse(valueAt(manifest, "scripts")));
  return [scripts, ...["jest", "vitest", "mocha", "ava", "tap"].map((key) => valueAt(manifest, key))];
}

export const MIXED_PACKAGE: MixedManifest = {
  name: "package.json",
  withOldScripts: (before, after) =>
    mixed(before, after, (old, now) => ({ ...now, scripts: { ...now.scripts, ...old.scripts } })),
  withOldProduct: (before, after, gate) =>
    mixed(before, after, (old, now) => {
      const kept = testScriptsOf(now.scripts, simpleCommands(gate).flatMap(scriptWordsIn));
      const fields = PRODUCT.map((key) => [key, old[key]]);
      return { ...now, ...Object.fromEntries(fields), scripts: { ...old.scripts, ...Object.fromEntries(kept) } };
    }),
};

function mixed(before: string, after: string, mix: (old: Manifest, now: Manifest) => Manifest): string | null {
  const old = parse(before);
  const now = parse(after);
  return old && now ? JSON.stringify(mix(old, now), null, 2) : null;
}

export function nodePackages(files: ProjectFiles): Promise<Package[]> {
  return packagesWith(files, "package.json", (text) => {
    const manifest = JSON.parse(text);
    return { name: manifest.name, uses: dependenciesInTable(manifest) };
  });
}
