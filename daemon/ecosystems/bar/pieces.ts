// Follows shell text through a project's scripts, to the programs that it would start.

import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { shellWord } from "../../../shared/util/text.ts";
import type { ShellStatement } from "../../host/shell-words.ts";
import { simpleCommands, statementsOf } from "../../host/shell-words.ts";
import { isInterpreter, isPublishing, launchedBy, ownKindOf, scriptsCalledBy, withBareProgram } from "../commands.ts";
import type { CommandKind, Script } from "../common/commands.ts";
import { commandOf } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import { kindOfName } from "./names.ts";

/** One program that is started. */
export interface Leaf {
  kind: CommandKind | "unknown";
  /** Without its launchers. */
  words: readonly string[];
  /** All that lead to it, the outermost first: scripts' programs, launchers, and its own. */
  programs: string[];
  folder: string;
  /** Tells it from the same words with other variables. */
  variables: Env;
}

/** One statement, with all that it leads to. */
export interface Piece {
  text: string;
  folder: string;
  /** The statements before it that set its shell up. */
  context: readonly string[];
  leaves: Leaf[];
  /** The statements that do the same together, where it can be taken apart. */
  parts: Piece[] | null;
  /** Only its parts can be run here. */
  isReplaced: boolean;
}

/** Where some text runs. */
export interface Setting {
  files: ProjectFiles;
  folder: string;
  variables: Env;
  context: readonly string[];
  /** Those of the step and the scripts that it is in, the outermost first. */
  names: readonly string[];
  /** The calls that it is in. One that leads to itself is not followed again. */
  callers: readonly string[];
  /** Their programs, and those of its launchers. */
  programs: readonly string[];
}

const DEEPEST = 12;
const SETS_VARIABLES = /^(export |\w+=\S*$|\w+=(".*"|'.*'|\$\(.*\))$|shopt )/s;
const OPTIONS_AND_VENVS = /^(set [-+]|(\.|source) \S*activate$)/;
/** In a script that is no shell, the signs that it reaches beyond its folder. */
const REACHES_OUT = /git['", ]+push|['"` ]publish['"` ]|[A-Z]_(TOKEN|SECRET|API_KEY|PASSWORD)\b|octokit/;
const HARMFUL: readonly Leaf["kind"][] = ["publish", "machine", "database", "audit", "serve"];

/** For a command that is in no script. */
export function settingIn(files: ProjectFiles, folder: string): Setting {
  return { files, folder, variables: {}, context: [], names: [], callers: [], programs: [] };
}

export async function piecesOf(text: string, outer: Setting): Promise<Piece[]> {
  const pieces: Piece[] = [];
  let setting = outer;
  for (const statement of statementsOf(text)) {
    const commands = simpleCommands(statement.text);
    const [program, target = "."] = commands[0] ?? [];
    if (OPTIONS_AND_VENVS.test(statement.text)) continue;
    if (statement.isSimple && (program === "cd" || program === "pushd") && !/^[/~$-]/.test(target)) {
      setting = { ...setting, folder: resolvedIn(setting.folder, target) };
      continue;
    }
    const piece = await pieceOf(statement, commands, setting);
    const isHarmless = piece.leaves.every(({ kind }) => !HARMFUL.includes(kind));
    if (statement.isSimple && SETS_VARIABLES.test(statement.text)) {
      if (isHarmless) setting = { ...setting, context: [...setting.context, statement.text] };
      // What it runs is no check, as it gives only a value.
      piece.leaves = piece.leaves.filter(({ kind }) => kind !== "compare");
    }
    pieces.push(piece);
  }
  return pieces;
}

async function pieceOf(statement: ShellStatement, commands: string[][], outer: Setting): Promise<Piece> {
  const { text, isSimple, isBackground, assignments } = statement;
  const piece: Piece = {
    text,
    folder: outer.folder,
    context: outer.context,
    leaves: [],
    parts: null,
    isReplaced: false,
  };
  const exported = Object.entries(assignments).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  let setting = {
    ...outer,
    variables: { ...outer.variables, ...assignments },
    context: [...outer.context, ...exported],
  };
  for (const words of commands) {
    if (words[0] === "cd") setting = { ...setting, folder: resolvedIn(setting.folder, words[1] ?? ".") };
    const { leaves, scripts } = await follow(words, setting);
    piece.leaves.push(...leaves, ...scripts.flatMap(({ pieces }) => pieces.flatMap((one) => one.leaves)));
    piece.isReplaced ||= scripts.some(({ runs }) => runs === "instead");
    const isDivisible = scripts.length > 0 && leaves.length === 0 && scripts.every(({ runs }) => runs !== "inside");
    if (isSimple && commands.length === 1 && isDivisible) piece.parts = scripts.flatMap(({ pieces }) => pieces);
  }
  if (isBackground) for (const leaf of piece.leaves) if (!HARMFUL.includes(leaf.kind)) leaf.kind = "serve";
  return piece;
}

interface Followed {
  leaves: Leaf[];
  scripts: { runs: Script["runs"]; pieces: Piece[] }[];
}

/** `launcher` are the words before `given`. */
async function follow(given: readonly string[], setting: Setting, launcher: readonly string[] = []): Promise<Followed> {
  const { files, folder, variables, names, callers } = setting;
  // A script may keep the folder of its tools in a variable.
  const program = (given[0] ?? "").replace(/^\$(\{\w+\}|\w+\/)(?=.)/, "");
  const words = withBareProgram([program, ...given.slice(1)]);
  const programs = [...setting.programs, program];
  const leafOf = (kind: Leaf["kind"]): Leaf => ({ kind, words, programs, folder, variables });
  const own = isPublishing(words) ? "publish" : ownKindOf(words);
  if (own && HARMFUL.includes(own)) return { leaves: [leafOf(own)], scripts: [] };

  const identity = JSON.stringify([folder, words]);
  if (callers.includes(identity) || callers.length > DEEPEST) return { leaves: [], scripts: [] };
  const scripts = await scriptsCalledBy({ words, program, folder, files, variables });
  if (scripts) {
    const followed: Followed = { leaves: [], scripts: [] };
    for (const { name, folder: there, text, runs } of scripts) {
      const inner = { ...setting, folder: there, names: [...names, name], callers: [...callers, identity], programs };
      // The parts of one command need its launcher as much as it does.
      const isSplit = launcher.length > 0 && !name && runs !== "inside";
      const pieces = await piecesOf(isSplit ? text.replace(/^/gm, () => `${commandOf(launcher)} `) : text, inner);
      const kinds = pieces.flatMap(({ leaves }) => leaves.map(({ kind }) => kind));
      // Whatever it is called, a script that only compares files changes nothing.
      const onlyCompares = kinds.includes("compare") && kinds.every((kind) => kind === "compare" || kind === "idle");
      const kind = kindOfName(name);
      if ((kind === "publish" && !onlyCompares) || (name && !text.trim()))
        followed.leaves.push(leafOf(kind ?? "unknown"));
      followed.scripts.push({ runs, pieces });
    }
    return followed;
  }
  const launched = own ? null : launchedBy(words);
  if (launched?.length)
    return follow(launched, { ...setting, programs }, [...launcher, ...given.slice(0, -launched.length)]);
  return { leaves: [leafOf(own ?? (await guessedKindOf(program, words, setting)))], scripts: [] };
}

/** By its own words, and then by the names of the scripts that it is in. One of the project's own is taken for a check. */
async function guessedKindOf(program: string, words: readonly string[], setting: Setting): Promise<Leaf["kind"]> {
  const { files, folder, names } = setting;
  const operands = words.slice(1).filter((word) => !word.startsWith("-"));
  const scripts = isInterpreter(words[0] ?? "") ? operands : [program];
  const file = scripts.map((name) => resolvedIn(folder, name)).find((one) => files.paths.includes(one));
  if (file && REACHES_OUT.test(await files.read(file))) return "publish";
  if (words.some((word) => /^--watch(=true)?$/.test(word))) return "serve";
  const verbs = operands.slice(0, 2).filter((word) => /^[\w:-]+$/.test(word));
  const flags = words.filter((word) => /^--(check|verify)$/.test(word));
  const own = [file ? path.parse(file).name : words[0], ...verbs, ...flags].join(" ");
  const kinds = [own, ...names.toReversed()].flatMap((name) => kindOfName(name) ?? []);
  return kinds.find((kind) => kind === "publish") ?? kinds[0] ?? (file ? "lint" : "unknown");
}
