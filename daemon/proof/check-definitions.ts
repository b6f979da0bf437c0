// Which parts of a change alter what a build or lint command checks, and how to take just those back.

import path from "node:path";
import picomatch from "picomatch";
import { inRepo } from "../ecosystems/common/folders.ts";
import type { CheckMix } from "../ecosystems/ecosystem.ts";
import { isManifest } from "../ecosystems/installs.ts";
import { checkMixFor, isLinter, isLinterFile } from "../ecosystems/linters.ts";
import {
  definesScripts,
  holdsRecipes,
  packageScriptsOf,
  recipeWordsIn,
  scriptsDefinedIn,
} from "../ecosystems/scripts.ts";
import type { Change, Entry, Overlay, Repo } from "../git/repo.ts";
import { simpleCommands } from "../host/shell-words.ts";
import { cannotFail, scriptsOf } from "./gate.ts";

const CONFIG_FLAG = /^(-[cfp]|--(config(-file|-path)?|project|rcfile|ignore-path|exclude-from|file))$/;
/** All that a command leads to at a commit, through package scripts, recipes and shell scripts. */
export interface Reach {
  /** Scripts and recipes are matched by name, so these may name some that are not run. */
  words: Set<string>;
  /** The programs, and the files that they are given as configuration. Their folder is not known. */
  files: Set<string>;
}

export async function reachOf(repo: Repo, commit: string, command: string, pkg?: string): Promise<Reach> {
  const paths = await repo.paths(commit);
  const read = async (file: string): Promise<string> => (await repo.read(commit, file)) ?? "";
  const named: [name: string, body: string][] = [];
  for (const file of paths.filter(definesScripts)) named.push(...scriptsDefinedIn(file, await read(file)));

  const reach: Reach = { words: new Set(), files: new Set() };
  const lines = new Set([command]);
  for (const line of lines) {
    const words = simpleCommands(line).flatMap((each) => each.flatMap((word) => word.split("=")));
    const configs = words.filter((_, index) => CONFIG_FLAG.test(words[index - 1] ?? ""));
    // Some tools write a script's name after its package manager's, with a colon between.
    const scriptNames = words.flatMap((word) => packageScriptsOf(word.replace(":", " ")));
    for (const word of [...words, ...scriptNames]) reach.words.add(word);
    for (const file of [...scriptsOf(line), ...configs])
      reach.files.add(path.normalize(file)).add(inRepo(pkg, path.normalize(file)));
    for (const [name, body] of named) if (isCalled(reach, name)) lines.add(body);
    const scripts = scriptsOf(line).flatMap((file) => [file, inRepo(pkg, file)]);
    for (const script of scripts.filter((file) => isShell(file) && paths.includes(file))) lines.add(await read(script));
  }
  return reach;
}

export function reachesLinter({ words }: Reach): boolean {
  return [...words].some(isLinter);
}

function isCalled({ words }: Reach, name: string): boolean {
  const family = `${name.split(":")[0]}:*`;
  return [name, name.replace(/^(pre|post)/, ""), family, `${family}*`].some((word) => words.has(word));
}

function isShell(file: string): boolean {
  return /^(\.(ba)?sh)?$/.test(path.extname(file));
}

/** The changes that redefine a command. */
export interface Redefinition {
  changes: Change[];
  /** Takes them back. A manifest keeps its new dependencies. */
  undo: Overlay;
  /** The scripts and recipes that could fail before, and cannot now. */
  disabled: string[];
}

/** `changes` are those in question, and `all` the whole that they are part of. */
export async function redefinitionOf(
  repo: Repo,
  reach: Reach,
  changes: readonly Change[],
  all: readonly Change[] = changes,
): Promise<Redefinition> {
  const undo = new Map<string, Entry | null>();
  const disabled: string[] = [];
  const usesRecipes = [...reach.words].some((word) => recipeWordsIn([word]).length > 0);
  for (const change of changes) {
    const { path: file } = change;
    const isNamed = !isManifest(file) && [...reach.files].some((name) => `/${file}`.endsWith(`/${name}`));
    const isWhole = isNamed || isLinterFile(file) || (usesRecipes && holdsRecipes(file));
    const mix = checkMixFor(file);
    if (!isWhole && !mix && path.basename(file) !== ".gitignore") continue;
    const [before, after] = [(await repo.text(change.before)) ?? "", (await repo.text(change.after)) ?? ""];
    const old = mix && change.after ? mixed(mix, before, after, reach) : null;
    if (old !== null) undo.set(file, await repo.store(old));
    else if (isWhole || (!mix && hidesChanged(file, before, after, all))) undo.set(file, change.before);
    if (!undo.has(file)) continue;

    const [was, is] = [bodiesIn(file, before, reach), bodiesIn(file, after, reach)];
    for (const [name, body] of is) if (cannotFail(body) && !cannotFail(was.get(name) ?? "")) disabled.push(name);
  }
  return { changes: changes.filter((change) => undo.has(change.path)), undo, disabled };
}

function bodiesIn(file: string, text: string, reach: Reach): Map<string, string> {
  const called = (entries: [string, string][]): Map<string, string> =>
    new Map(entries.filter(([name]) => reach.words.has(name)).map(([name, body]) => [`"${name}" in ${file}`, body]));
  if (definesScripts(file)) return called(scriptsDefinedIn(file, text));
  return new Map(text && /\.(ba)?sh$/.test(file) ? [[file, text]] : []);
}

/** Many linters skip what Git ignores. Ignoring a build's output is no change to them, but ignoring the work is. */
function hidesChanged(file: string, before: string, after: string, all: readonly Change[]): boolean {
  const known = new Set(before.split(/\r?\n/));
  const globs = after
    .split(/\r?\n/)
    .filter((line) => !known.has(line) && /^\/?[^\s#!/]/.test(line))
    .map((line) => `**/${line.trim().replace(/^\/|\/$/g, "")}{,/**}`);
  return all.some(
    (change) => change.after && change.path !== file && picomatch.isMatch(change.path, globs, { dot: true }),
  );
}

/** The project's own tools report a malformed manifest. */
function mixed(mix: CheckMix, before: string, after: string, reach: Reach): string | null {
  try {
    return mix(before, after, (name) => isCalled(reach, name));
  } catch {
    return null;
  }
}
