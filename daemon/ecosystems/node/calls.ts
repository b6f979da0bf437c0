// Which package scripts a command runs, through a package manager or a task runner.

import picomatch from "picomatch";
import { shellWord } from "../../../shared/util/text.ts";
import type { Call, Script } from "../common/commands.ts";
import { argumentsOf, asSeveral, commandOf, valuesFor } from "../common/commands.ts";
import { textIn } from "../common/files.ts";
import { foldersAbove, isBelow, resolvedIn, wayFrom } from "../common/folders.ts";
import { nodePackages, scriptsIn } from "./package-json.ts";

const OPTIONS =
  /^(--(prefix|dir|cwd|filter|workspace|scope|from|include|exclude|concurrency|jobs|log-order|cache-dir)|-C|-F)$/;
const NPM_OPTIONS = new RegExp(`${OPTIONS.source}|^-w$`);
const FOR_ALL = /^(-r|--recursive|--workspaces|-ws)$/;

export async function scriptsCalled(call: Call): Promise<Script[] | null> {
  const [program = "", ...args] = call.words;
  if (/^(p?npm|yarn|bun)$/.test(program)) return managerCall(call, program, args);
  if (program === "node" && args[0] === "--run") return scriptsNamed(call, call.folder, args[1] ?? "");
  if (/^(run-[sp]|npm-run-all2?|concurrently)$/.test(program)) return severalScripts(call, program, args);
  if (/^(turbo|lerna)$/.test(program)) return taskCall(call, program, args);
  return program === "nx" ? nxCall(call, args) : null;
}

async function managerCall(call: Call, manager: string, args: string[]): Promise<Script[] | null> {
  const { values, flags, operands } = argumentsOf(args, manager === "npm" ? NPM_OPTIONS : OPTIONS);
  const folder = resolvedIn(call.folder, valuesFor(values, "--prefix", "--dir", "--cwd", "-C")[0] ?? ".");
  const filters = valuesFor(values, "--filter", "-F", "--workspace", "-w");
  let isForAll = filters.length > 0 || flags.some((flag) => FOR_ALL.test(flag));
  if (operands[0] === "workspace") filters.push(operands.splice(0, 2)[1] ?? "");
  if (operands[0] === "workspaces") isForAll = operands.splice(0, operands[1] === "foreach" ? 2 : 1).length > 0;

  const isRun = /^run(-script)?$/.test(operands[0] ?? "");
  const name = (isRun ? operands[1] : operands[0]?.replace(/^t$/, "test")) ?? "";
  const isOwnVerb =
    /^(exec|dlx|x|install|i|ci|add|pack|config)$/.test(name) || (manager === "bun" && /^(test|build)$/.test(name));
  if (!name || (!isRun && (isOwnVerb || (manager === "npm" && !/^(test|start)$/.test(name))))) return null;

  if (isForAll || filters.length > 0) {
    const members = await membersWith(call, folder, name, filters);
    return members.map((member) => ({
      name: "",
      folder: member,
      text: `${manager} run ${shellWord(name)}`,
      runs: "alone",
    }));
  }
  const scripts = await scriptsNamed(call, folder, name);
  if (scripts.length > 0 || flags.includes("--if-present")) return scripts;
  if (manager === "npm") return [{ name, folder, text: "", runs: "inside" }];
  // The others take the name for a program's.
  return [{ name: "", folder, text: commandOf(args.slice(args.indexOf(name))), runs: "inside" }];
}

/** The script of the nearest package, with those that run before and after it. */
async function scriptsNamed({ files }: Call, from: string, name: string): Promise<Script[]> {
  const folder =
    [from, ...foldersAbove(from)].find((one) => files.paths.includes(resolvedIn(one, "package.json"))) ?? from;
  const all = scriptsIn(await textIn(files, resolvedIn(folder, "package.json")));
  if (!Object.hasOwn(all, name)) return [];
  return [`pre${name}`, name, `post${name}`].flatMap((one) => {
    const text = Object.hasOwn(all, one) ? all[one] : "";
    // wireit keeps the command in settings of its own, so only the name is known.
    return text ? { name, folder, text: text === "wireit" ? "" : text, runs: "alone" as const } : [];
  });
}

/** The folders of the packages below `root` that have the script. A filter that names none of them leaves them all. */
async function membersWith(call: Call, root: string, script: string, filters: readonly string[]): Promise<string[]> {
  const all = (await nodePackages(call.files)).filter(({ folder }) => isBelow(root, folder));
  const globs = filters.map((filter) => filter.replace(/^\.\/|\.\.\.|\/$/g, "")).filter((glob) => /^[^!]/.test(glob));
  const named = all.filter(({ name, folder }) =>
    [name, wayFrom(root, folder)].some((one) => picomatch.isMatch(one, globs)),
  );
  const folders: string[] = [];
  for (const { folder } of named.length > 0 ? named : all)
    if ((await scriptsNamed(call, folder, script)).length > 0) folders.push(folder);
  return folders;
}

async function severalScripts(call: Call, program: string, args: string[]): Promise<Script[]> {
  const { operands } = argumentsOf(args, /^(-[ncm]|--(names|prefix-colors|max-parallel|max-processes))$/);
  const names = Object.keys(scriptsIn(await textIn(call.files, resolvedIn(call.folder, "package.json"))));
  const commands = operands.flatMap((operand) => {
    const pattern = program === "concurrently" ? /^(?:p?npm|yarn|bun):(\S+)/.exec(operand)?.[1] : operand.split(" ")[0];
    if (!pattern) return operand;
    const matches = picomatch(pattern.replace(/\(!.*/, "").replaceAll(":", "/"));
    return names.filter((name) => matches(name.replaceAll(":", "/"))).map((name) => `npm run ${shellWord(name)}`);
  });
  return asSeveral(call, commands);
}

async function taskCall(call: Call, program: string, args: string[]): Promise<Script[] | null> {
  const { values, flags, operands } = argumentsOf(args, OPTIONS);
  if (operands[0] !== "run" && (program === "lerna" || /^(prune|login|link|gen|watch)$/.test(operands[0] ?? "")))
    return null;
  const tasks = operands.slice(Number(operands[0] === "run"));
  const given = valuesFor(values, "--filter", "-F", "--scope");
  // Which packages have changed is known only to CI, so all are taken.
  const filters = given.filter((filter) => !/[[$]/.test(filter));
  const isForChanges = filters.length < given.length || flags.some((flag) => /^--(affected|since)/.test(flag));
  const commandFor = (task: string): string =>
    commandOf([
      program,
      "run",
      task,
      ...filters.map((filter) => `--${program === "lerna" ? "scope" : "filter"}=${filter}`),
    ]);
  if (tasks.length !== 1 || isForChanges)
    return asSeveral(call, tasks.map(commandFor), isForChanges ? "instead" : "alone");
  return taskScripts(call, tasks[0]?.replace(/.*#/, "") ?? "", filters);
}

async function nxCall(call: Call, args: string[]): Promise<Script[] | null> {
  const [verb = "", ...rest] = args;
  if (verb === "format:check") return asSeveral(call, ["prettier --check ."], "instead");
  if (verb === "run") return taskScripts(call, rest[0]?.split(":")[1] ?? "", []);
  if (verb !== "run-many" && verb !== "affected") return taskScripts(call, verb, []);
  const listed = /(?:^| )(?:-t|--targets?)[ =](.*?)(?= -|$)/.exec(rest.join(" "))?.[1] ?? "";
  const targets = listed.split(/[ ,]/).filter(Boolean);
  if (verb === "run-many" && targets.length === 1) return taskScripts(call, targets[0] ?? "", []);
  const commands = targets.map((target) => `nx run-many -t ${shellWord(target)}`);
  return asSeveral(call, commands, verb === "affected" ? "instead" : "alone");
}

/** A task that is no package's script is known by its name alone. */
async function taskScripts(call: Call, task: string, filters: readonly string[]): Promise<Script[]> {
  const members = await membersWith(call, call.folder, task, filters);
  const scripts = (await Promise.all(members.map((member) => scriptsNamed(call, member, task)))).flat();
  if (scripts.length === 0) return [{ name: task, folder: call.folder, text: "", runs: "inside" }];
  return scripts.map((script) => ({ ...script, runs: "inside" }));
}
