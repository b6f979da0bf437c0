// Takes from CI jobs the steps that only read and check, and says why each other one is left out.

import { isDeepStrictEqual } from "node:util";
import type { CheckJob, LeftOutStep } from "../../../shared/protocol/bar.ts";
import type { Env } from "../../../shared/util/env.ts";
import { omitEnv } from "../../../shared/util/env.ts";
import { oneLine, shellWord } from "../../../shared/util/text.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import { launchedBy, spellingOf } from "../commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { inFolder, wayFrom } from "../common/folders.ts";
import { captures } from "../common/patterns.ts";
import { isPlainInstall } from "../installs.ts";
import { installersFor, toolInstallFor } from "../linters.ts";
import type { CiJob, CiStep, Obstacle } from "./ci-job.ts";
import { portable } from "./ci-job.ts";
import { kindOfName } from "./names.ts";
import type { Leaf, Piece } from "./pieces.ts";
import { piecesOf, settingIn } from "./pieces.ts";

const REASONS: Partial<Record<Leaf["kind"] | Obstacle, string>> = {
  publish: "deploys, publishes or pushes",
  secret: "needs a secret",
  machine: "changes the machine, or reaches another",
  database: "changes a database",
  serve: "starts a server, or only measures",
  audit: "asks an outside service",
  tests: "runs other tests than the sweep",
  unknown: "is not known to be a check",
  install: "installs as it checks",
  ci: "needs what only CI has",
  action: "runs only on GitHub",
  optional: "may fail in CI",
  shell: "is not for a POSIX shell",
  variant: "is one of many variants",
};

const ONLY_IN_CI = /\$\{\{|\$\{?(GITHUB|RUNNER|CI)_|\borigin\/|\bHEAD[~^]|--(affected|since)\b/;
const CHOOSING = /^[A-Z]+(ENV|OS|ARCH|SESSION)$|^[A-Z]{3}_ENV$/;
const MAY_FAIL = /\|\|\s*(true|:|exit 0|echo .*)$/;
const NEEDS_THE_APP = /e2e|integration|playwright|cypress|browser/i;
const PLAIN_SHELL = /^[\w ./:=@,+*'"-]+$/;

/** What a project has already, beside its checks. */
export interface Groundwork {
  files: ProjectFiles;
  /** The folder in which commands start. */
  pkg: string;
  /** Those that its sweep starts; null if it has none. */
  swept: readonly Leaf[] | null;
  /** The folders whose dependencies its set-up installs. */
  installed: readonly string[];
  /** The steps have failed in CI, so they are known to check something, whatever their programs are. */
  takesUnknown?: boolean;
}

/** One job, as far as it has been read. */
interface Draft {
  taken: { command: string; leaves: Leaf[]; isNew: boolean }[];
  tools: string[];
  /** Statements that prepare files for the next check. */
  pending: string[];
}

function isCheck({ kind }: Leaf): boolean {
  return kind === "build" || kind === "types" || kind === "lint";
}

function keyOf({ folder, words, variables }: Leaf): string {
  return JSON.stringify([folder, spellingOf(words), variables]);
}

function withValues(text: string, env: Env): string {
  return text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => {
    const value = env[braced ?? bare];
    return value !== undefined && PLAIN_SHELL.test(`${value} `) && !/['"]/.test(value) ? value : whole;
  });
}

/** Whether it asks for a value that CI would have given it. */
function needsCi({ text, context }: Pick<Piece, "text" | "context">): boolean {
  const all = [...context, text].join("\n");
  const isUnset = (name: string): boolean =>
    !/^(PWD|HOME|PATH|CI)$/.test(name) && !new RegExp(`\\b${name}(=| in )`).test(all);
  return ONLY_IN_CI.test(text) || captures(text, /\$\{?([A-Z]\w+)(?![\w:-])/g).some(isUnset);
}

/** An `if` that only sets variables or prints cannot fail, whatever its conditions run. */
function onlyChooses(text: string): boolean {
  const branches = text.replace(/\b(if|elif)\s.*?[;\n]\s*then\b/gs, "$1 :; then");
  return (
    text.startsWith("if ") && simpleCommands(branches).every(([program = ""]) => /^(export|echo|:)$/.test(program))
  );
}

export class CheckChooser {
  readonly jobs: CheckJob[] = [];
  readonly #leftOut = new Map<string, LeftOutStep>();
  /** All that the sweep and the checks so far run on every change. */
  readonly #held: Set<string>;
  /** The jobs that build, and whether any step that was left out does. */
  readonly builders: CheckJob[] = [];
  hasMetBuild: boolean;

  constructor(private readonly ground: Groundwork) {
    this.#held = new Set(ground.swept?.map(keyOf));
    this.hasMetBuild = ground.swept?.some(({ kind }) => kind === "build") ?? false;
  }

  get leftOut(): LeftOutStep[] {
    return [...this.#leftOut.values()];
  }

  async add({ file, env, paths, steps }: CiJob): Promise<void> {
    const draft: Draft = { taken: [], tools: [], pending: [] };
    for (const step of steps) await this.#read(step, env, draft);
    // A build that has been run already is run again only for the sake of a check after it.
    const taken = draft.taken.slice(0, draft.taken.findLastIndex(({ isNew }) => isNew) + 1);
    const commands = taken.map(({ command }) => command);
    const isRepeat = this.jobs.some((job) => isDeepStrictEqual([job.commands, job.paths], [commands, paths]));
    if (commands.length === 0 || isRepeat) return;

    const leaves = taken.flatMap((one) => one.leaves);
    if (!paths) for (const leaf of leaves) this.#held.add(keyOf(leaf));
    const tools = [
      ...new Set([
        ...installersFor(
          leaves.map(({ programs }) => programs),
          draft.tools,
        ),
        ...draft.tools,
      ]),
    ];
    const job: CheckJob = { commands, from: file };
    if (tools.length > 0) job.tools = tools;
    if (Object.keys(portable(env)).length > 0) job.env = portable(env);
    if (paths) job.paths = paths;
    this.jobs.push(job);
    if (!paths && leaves.some(({ kind }) => kind === "build")) this.builders.push(job);
  }

  async #read(step: CiStep, jobEnv: Env, draft: Draft): Promise<void> {
    const { text, name, folder, obstacle } = step;
    if (obstacle === "action" || obstacle === "shell") return this.#leaveOut(step, obstacle);
    // Such a variable chooses what a command does, so it tells one call from another.
    const variables = { ...omitEnv(portable(jobEnv), (key) => !CHOOSING.test(key)), ...portable(step.env) };
    const context = Object.entries(variables).map(([key, value]) => `export ${key}=${shellWord(value)}`);
    const setting = { ...settingIn(this.ground.files, folder), variables, context, names: [name] };
    const pieces = await piecesOf(withValues(text, portable({ ...jobEnv, ...step.env })), setting);
    const leaves = pieces.flatMap((piece) => piece.leaves);
    this.hasMetBuild ||= leaves.some(({ kind }) => kind === "build");
    const refusal = obstacle ?? (kindOfName(name) === "publish" ? "publish" : null);
    if (!refusal) for (const piece of pieces) this.#sort(piece, draft);
    else if (leaves.some(({ kind }) => kind !== "idle" && kind !== "install")) this.#leaveOut(step, refusal);
  }

  #sort(piece: Piece, draft: Draft): void {
    const { leaves, parts } = piece;
    const work = leaves.filter((leaf) => isCheck(leaf) || leaf.kind === "tests");
    const isHeld = work.length > 0 && work.every((leaf) => this.#isHeld(leaf, draft));
    if (isHeld && !leaves.every((leaf) => leaf.kind !== "tests" && this.#isWanted(leaf, piece))) return;
    if (isHeld && !work.some(({ kind }) => kind === "build")) return;

    const unwanted = leaves.filter((leaf) => !this.#isWanted(leaf, piece));
    const hasCheck = leaves.some(isCheck);
    const hasNewCheck = leaves.some((leaf) => isCheck(leaf) && !this.#isHeld(leaf, draft));
    if (parts && hasCheck && (unwanted.length > 0 || piece.isReplaced)) {
      for (const part of parts) this.#sort(part, draft);
    } else if (unwanted.length === 0 || (hasNewCheck && unwanted.every(({ kind }) => kind === "tests"))) {
      this.#take(piece, draft, !isHeld);
    } else if (unwanted.every(({ kind }) => kind === "install" || kind === "machine") && !hasCheck) {
      this.#prepare(piece, draft);
    } else {
      const [worst] = Object.keys(REASONS).flatMap((kind) => unwanted.find((leaf) => leaf.kind === kind) ?? []);
      this.#leaveOut(piece, worst?.kind ?? "unknown");
    }
  }

  #isHeld(leaf: Leaf, draft: Draft): boolean {
    const key = keyOf(leaf);
    return this.#held.has(key) || draft.taken.some(({ leaves }) => leaves.some((other) => keyOf(other) === key));
  }

  #isWanted(leaf: Leaf, { text, leaves }: Piece): boolean {
    // With no sweep, CI's own tests are all that there is.
    if (leaf.kind === "tests")
      return this.ground.swept === null && !NEEDS_THE_APP.test(`${text} ${leaf.words.join(" ")}`);
    if (leaf.kind === "unknown") return this.ground.takesUnknown ?? false;
    // A recipe may fetch its own linter.
    if (leaf.kind === "install") return leaves.some(isCheck) && toolInstallFor(leaf.words) !== null;
    return isCheck(leaf) || leaf.kind === "compare" || leaf.kind === "files" || leaf.kind === "idle";
  }

  #take(piece: Piece, draft: Draft, isNew: boolean): void {
    const { text, leaves } = piece;
    const isUnusable = needsCi(piece) || piece.isReplaced || piece.folder.startsWith("..");
    const canFail = ({ kind, words }: Leaf): boolean =>
      kind !== "idle" && kind !== "files" && (!/^(exit|false)$/.test(words[0] ?? "") || /^(if |\[\[)/.test(text));
    if (!leaves.some(canFail) || MAY_FAIL.test(text) || onlyChooses(text)) {
      if (!isUnusable && leaves.some(({ kind }) => kind === "files")) draft.pending.push(this.#commandOf(piece));
    } else if (isUnusable) {
      if (leaves.some(isCheck)) this.#leaveOut(piece, "ci");
    } else {
      const command = [...draft.pending.splice(0), this.#commandOf(piece)].join(" && ");
      if (!draft.taken.some((one) => one.command === command)) draft.taken.push({ command, leaves, isNew });
    }
  }

  /** Tools go into a folder of their own. A package that set-up passes over is installed before its check. */
  #prepare(piece: Piece, draft: Draft): void {
    for (const { words, folder } of piece.leaves) {
      const own = words[0] === "sudo" ? (launchedBy(words) ?? []) : words;
      const tool = own.join(" ").includes("$") ? null : toolInstallFor(own);
      if (tool) draft.tools.push(inFolder(wayFrom(this.ground.pkg, folder), tool));
    }
    const isElsewhere = (leaf: Leaf): boolean =>
      !this.ground.installed.includes(leaf.folder) && !toolInstallFor(leaf.words);
    if (isPlainInstall(piece.text) && piece.folder !== "." && piece.leaves.every(isElsewhere))
      draft.pending.push(this.#commandOf(piece));
  }

  /** CI runs its steps with `bash -e`, and Foreman its commands with `sh`. */
  #commandOf({ text, folder, context }: Piece): string {
    const line = text.replace(/\s*\\\n\s*/g, " ");
    const usable = context.filter((statement) => !ONLY_IN_CI.test(statement));
    const isPlain = [line, ...usable].every((one) => PLAIN_SHELL.test(one));
    const assignments = usable.map((statement) => statement.replace(/^export /, ""));
    const command = isPlain ? [...assignments, line].join(" ") : `bash -ec ${shellWord([...usable, line].join("; "))}`;
    return inFolder(wayFrom(this.ground.pkg, folder), command);
  }

  #leaveOut({ text, folder }: { text: string; folder: string }, cause: keyof typeof REASONS): void {
    const command = inFolder(folder, oneLine(text, 120));
    // One stands for the rows of a matrix, which differ in their later words.
    const key = `${cause} ${folder} ${/^(case|if)\b|^(\S+\s*){1,3}/.exec(text)?.[0]}`;
    if (!this.#leftOut.has(key)) this.#leftOut.set(key, { command, reason: REASONS[cause] ?? "" });
  }
}
