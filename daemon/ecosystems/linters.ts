// Linters and type checkers, and the files that say what they check.

import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { simpleCommands } from "../host/shell-words.ts";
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

/** For a command that installs tools: one that puts them into the checks' own folder. Null for any other. */
export function toolInstallFor(words: readonly string[]): string | null {
  return CHECKS.map(({ toolInstall }) => toolInstall?.(words)).find(Boolean) ?? null;
}

/**
 * The commands that install the programs which checks start with, where the machine lacks them. Each of `chains` lists
 * programs that start one another. The first with an installer brings the others along, as a rule.
 */
export function installersFor(chains: readonly (readonly string[])[], installs: readonly string[]): string[] {
  const installerOf = (program: string): string | undefined =>
    CHECKS.map((checks) => checks.installerOf?.(program)).find(Boolean) ?? undefined;
  const commands = installs.flatMap(simpleCommands);
  const named = commands.flatMap((words) => words.slice(1).map((word) => word.replace(/.*\/|[^\w/-].*/g, "")));
  const programs = [
    ...commands.flatMap(([program = ""]) => program),
    ...chains.flatMap((chain) => chain.find(installerOf) ?? []).filter((program) => !named.includes(program)),
  ];
  return [...new Set(programs)].flatMap((program) => {
    const installer = installerOf(program);
    return installer ? `command -v ${program} >/dev/null || { ${installer}; }` : [];
  });
}

/** The variables with which installs fill the folder `tools`, and checks find what is there. */
export function checkToolVariables(tools: string, given: Env): Env {
  const env: Env = { ...given, FOREMAN_CHECK_TOOLS: tools, PATH: `${tools}/bin:${given.PATH}` };
  for (const { toolVariables } of CHECKS) Object.assign(env, toolVariables?.(tools, env));
  return env;
}
