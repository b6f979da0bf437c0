// Which recipes a call of make, just or Task runs.

import path from "node:path";
import * as z from "zod";
import { parseYaml } from "../../host/typed-text.ts";
import type { Call, Script } from "../common/commands.ts";
import { argumentsOf, asSeveral, commandOf, valuesFor } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest, textIn, within } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import { captures, wordsOf } from "../common/patterns.ts";

const USUAL_TARGETS = wordsOf(
  "build typecheck type-check types mypy vet lint fmt-check format-check check-fmt check-format",
);
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const DEEPEST = 10;

/** A target's commands, with a call for each prerequisite before them. */
type Recipes = Map<string, string[]>;

export async function recipesCalled(call: Call): Promise<Script[] | null> {
  const [program = "", ...args] = call.words;
  if (!/^(g?make|just|task)$/.test(program)) return null;
  const { values, operands } = argumentsOf(args, /^(-C|--directory|-f|--file)$/);
  const folder = resolvedIn(call.folder, valuesFor(values, "-C", "--directory")[0] ?? ".");
  const files = within(call.files, folder);
  const settings = operands.filter((operand) => operand.includes("="));
  const recipes = program.endsWith("make")
    ? await makeRecipes(files, valuesFor(values, "-f", "--file")[0], settings)
    : await (program === "just" ? justRecipes(files) : taskRecipes(files));

  const named = operands.filter((operand) => !settings.includes(operand) && !/^\d+$/.test(operand));
  // The words after a recipe of just's are its arguments.
  const targets = program === "just" ? named.filter((name, at) => at === 0 || recipes.has(name)) : named;
  if (targets.length > 1)
    return asSeveral(
      { ...call, folder },
      targets.map((target) => commandOf([program, target, ...settings])),
    );
  const [name = [...recipes.keys()][0] ?? "build"] = targets;
  const lines = recipes.get(name);
  // Each line has a shell of its own, so a change of folder does not last.
  const text = lines?.map((line) => (/(^|[;&] *)cd /.test(line) ? `(${line})` : line)).join("\n") || (lines ? ":" : "");
  // These stand for the target and its prerequisites, and only make knows them.
  return [{ name: path.basename(name), folder, text, runs: /\$[@<^*]/.test(text) ? "inside" : "alone" }];
}

export async function usualTargets(files: ProjectFiles): Promise<{ folder: string; command: string }[]> {
  const tools = {
    make: await makeRecipes(files, undefined, []),
    just: await justRecipes(files),
    task: await taskRecipes(files),
  };
  return Object.entries(tools).flatMap(([program, recipes]) =>
    USUAL_TARGETS.filter((target) => recipes.has(target)).map((target) => ({
      folder: ".",
      command: `${program} ${target}`,
    })),
  );
}

async function makeRecipes(
  files: ProjectFiles,
  given: string | undefined,
  settings: readonly string[],
): Promise<Recipes> {
  const own = await textIn(files, given ?? MAKEFILES.find((name) => files.paths.includes(name)) ?? "");
  const included = await Promise.all(
    captures(own, /^-?include +(\S+)/gm).map((file) => textIn(files, path.normalize(file))),
  );
  const text = [own, ...included]
    .join("\n")
    .replaceAll("\r", "")
    .replace(/\\\n\s*/g, " ");
  const expanded = makeExpander([text, ...settings].join("\n"));

  const rules = [
    ...text.matchAll(/^([^\s:=#][^:=#\n]*)::?(?![=:])([^=\n]*(?:#.*)?)((?:\n(?:\t.*|#.*|(?:if|else|endif).*|))*)$/gm),
  ];
  const namesIn = (list: string): string[] => expanded(list.replace(/[#;].*/, "")).match(/[^\s|]+/g) ?? [];
  const targets = new Set(rules.flatMap(([, names = ""]) => namesIn(names)).filter((name) => !/^\.[A-Z]|%/.test(name)));
  const recipes: Recipes = new Map();
  for (const [, names = "", needs = "", body = ""] of rules) {
    const calls = namesIn(needs).flatMap((need) => (targets.has(need) ? commandOf(["make", need, ...settings]) : []));
    const lines = captures(body, /^\t\s*(?!#)(.+)/gm).map((line) =>
      expanded(line)
        .replace(/^[@+]*-[@+]*(.*)/, "$1 || true")
        .replace(/^[@+\s]+/, "")
        .replaceAll("$$", "$"),
    );
    for (const name of namesIn(names).filter((one) => targets.has(one)))
      recipes.set(name, [...(recipes.get(name) ?? []), ...calls, ...lines]);
  }
  return recipes;
}

/** Puts in the variables that a Makefile sets plainly. Its functions stay as they are, but for `shell`. */
function makeExpander(text: string): (line: string) => string {
  const variables = new Map([
    ["MAKE", "make"],
    ["CURDIR", "."],
    ["PWD", "."],
    ["CC", "cc"],
  ]);
  for (const [, name = "", sign, value = ""] of text.matchAll(/^(?:export +)?([\w-]+)\s*([:?+]*)=[ \t]*([^#\n]*)/gm))
    variables.set(name, (sign === "+" ? `${variables.get(name) ?? ""} ${value}` : value).trim());
  const expanded = (line: string, depth = 0): string =>
    line
      .replace(/(?<!\$)\$[({]([\w-]+)[)}]/g, (_, name: string) =>
        depth < DEEPEST ? expanded(variables.get(name) ?? "", depth + 1) : "",
      )
      .replace(/(?<!\$)\$\(shell /g, "$$(");
  return expanded;
}

async function justRecipes(files: ProjectFiles): Promise<Recipes> {
  const text = await textIn(files, files.paths.find((file) => /^\.?justfile$/i.test(file)) ?? "");
  const rules = text.replaceAll("\r", "").matchAll(/^@?([\w-]+)[^:\n]*:(?!=)(.*)((?:\n(?:[ \t].*|))*)$/gm);
  return new Map(
    [...rules].map(([, name = "", needs = "", body = ""]) => [
      name,
      [
        ...captures(needs.replace(/#.*/, ""), /([\w-]+)/g).map((need) => `just ${need}`),
        body.replace(/^[ \t]+@?|\{\{.*?\}\}/gm, ""),
      ],
    ]),
  );
}

const TaskStep = z.union([
  z.string(),
  z.object({ cmd: z.string() }).transform(({ cmd }) => cmd),
  z.object({ task: z.string() }).transform(({ task }) => `task ${task}`),
]);
const Taskfile = z.object({
  tasks: z.record(
    z.string(),
    z
      .object({ deps: z.array(z.string()).catch([]), cmds: z.array(TaskStep.catch("")).catch([]) })
      .catch({ deps: [], cmds: [] }),
  ),
});

async function taskRecipes(files: ProjectFiles): Promise<Recipes> {
  const file = files.paths.find((name) => /^Taskfile\.ya?ml$/.test(name)) ?? "";
  const { tasks = {} } = (await readManifest(files, file, (text) => Taskfile.parse(parseYaml(text)))) ?? {};
  return new Map(
    Object.entries(tasks).map(([name, { deps, cmds }]) => [name, [...deps.map((need) => `task ${need}`), ...cmds]]),
  );
}
