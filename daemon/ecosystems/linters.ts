// Linters and type checkers, and the files that say what they check.

import path from "node:path";
import { fromAll } from "./all.ts";
import type { ProjectFiles } from "./common/files.ts";
import { anywhere } from "./common/patterns.ts";
import type { CheckMix } from "./ecosystem.ts";

const CHECKS = fromAll(({ checks }) => checks);
const LINTERS = CHECKS.flatMap(({ linters }) => linters);
const NAMES = `{${LINTERS.join(",")}}`;

export const isLinterFile = anywhere(
  `{.,}${NAMES}{rc,rc.*,ignore,.config.*,config.json,-suppressions.json}`,
  `{.,}${NAMES}{,-cli2}.{json,jsonc,toml,yml,yaml,ini,conf,neon}`,
  ...CHECKS.flatMap(({ settings = [] }) => settings),
);

export function isLinter(program: string): boolean {
  return LINTERS.includes(path.basename(program).replace(/-(lint|cli2?)$/, ""));
}

/** For a manifest that holds the settings of checks too. */
export function checkMixFor(file: string): CheckMix | undefined {
  return CHECKS.map(({ mixes }) => mixes?.[path.basename(file)]).find(Boolean);
}

/** The commands of a tree that judge a commit message, given its file. They need not have been installed as hooks. */
export async function messageHooksIn(files: ProjectFiles): Promise<string[]> {
  return (await Promise.all(CHECKS.map(({ messageHooks }) => messageHooks?.(files) ?? []))).flat();
}
