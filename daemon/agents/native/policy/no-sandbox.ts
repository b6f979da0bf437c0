// The slips that only matter on a machine where no sandbox starts.

import { tmpdir } from "node:os";
import { posix } from "node:path";
import picomatch from "picomatch";
import { isInterpreter } from "../../../ecosystems/commands.ts";
import { isInside } from "../../../host/files.ts";

/** Absolute paths. */
export interface Place {
  worktree: string;
  /** Where the command starts. */
  folder: string;
}

const DOWNLOAD = String.raw`(curl|wget)\b`;
const PIPES_A_DOWNLOAD = new RegExp(
  String.raw`\b${DOWNLOAD}[^;&\n]*\|\s*(sudo\s+(-\S+\s+)*)?(?<program>[\w.]+)\s*(-s\b|-?\s*($|[;&|)'"\n]))`,
  "g",
);
const READS_A_DOWNLOAD = new RegExp(String.raw`\b((ba|z|da)?sh|source|eval)\s+(-c\s+|<\s+)?["']?[$<]\(\s*${DOWNLOAD}`);

const WRITES_A_DISK = /(>\s*|\bof=)(\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper)\S*)/;

/** `calls` are the words of each program in `command`. */
export function harmIn(command: string, calls: readonly string[][], place: Place): string | null {
  const has = (name: RegExp): boolean => calls.some(([program = ""]) => name.test(program));
  if (has(/^(curl|wget)$/) && runsADownload(command))
    return "this would run a download that nobody has read. Use the project's package manager, or save the file and read it first.";
  const disk = WRITES_A_DISK.exec(command)?.[2];
  if (disk) return `writing to ${disk} acts on this machine's power or disks.`;

  let { folder } = place;
  for (const [program, ...args] of calls) {
    const operands = args.filter((arg) => !arg.startsWith("-"));
    if (program === "cd" || program === "pushd") folder = located(operands[0] ?? "~", folder, command);
    if (program === "env" && args[0] === "-C") folder = located(args[1] ?? "", folder, command);
    const target = deletedBy(program ?? "", args, calls)
      .map((given) => located(given, folder, command))
      .find((one) => !isDisposable(one, place.worktree));
    if (target)
      return `\`${program}\` would recursively delete ${target}. Delete only your own files, by paths inside the worktree, in a command that does not leave it.`;
  }
  return null;
}

function runsADownload(command: string): boolean {
  const readers = [...command.matchAll(PIPES_A_DOWNLOAD)].map(({ groups }) => groups?.program ?? "");
  return readers.some(isInterpreter) || READS_A_DOWNLOAD.test(command);
}

function deletedBy(program: string, args: readonly string[], calls: readonly string[][]): string[] {
  const isRecursive =
    program === "rimraf" || (program === "rm" && args.some((arg) => /^(-\w*r|--recursive)/i.test(arg)));
  // What `find` gives it is judged as find's own.
  const given = calls.some(([other]) => other === "find") ? [] : "$(what it is given)";
  const operands = args.filter((arg) => !/^(-|\\?;$|\+$)/.test(arg));
  if (isRecursive)
    return operands.flatMap((arg) => (arg === "{}" ? given : arg.replace(/^\{(.*)\}$/, "$1").split(",")));
  const isDeleting = args.includes("-delete") || calls.some(([other]) => other === "rm");
  if (program !== "find" || !isDeleting) return [];
  const root = args.find((arg) => !/^-[HLP]$/.test(arg)) ?? ".";
  return [`${root.startsWith("-") ? "." : root}/*`];
}

/** A variable that the command sets itself is taken to name a folder of its own. Any other gives a path that is not absolute. */
function located(given: string, folder: string, command: string): string {
  const [start = "", name] = /^\$\{?(\w+)(?::[^}]*)?\}?|^\$\([^)]*\)|^~/.exec(given) ?? [];
  const rest = given.slice(start.length);
  if (name === "PWD" || /^\$\((pwd|git rev-parse --show-toplevel)\)/.test(start)) return posix.join(folder, rest);
  if (name === "TMPDIR") return posix.join(tmpdir(), rest);
  const values =
    name && new RegExp(`\\b(?:${name}=|for ${name} in |read (?:-r )?${name}\\b)([^;&|\\n]*)`).exec(command)?.[1];
  // If it is empty after all, as in another shell, `$DIR/` is the root.
  const isBare = /^\/\*?$/.test(rest) && !start.includes(":?");
  const isOwn = typeof values === "string" && !/(^|\s)["']?(\/|~|\.\.|\$\{?HOME)/.test(values) && !isBare;
  if (isOwn) return posix.join(folder, "own", rest);
  return start || posix.isAbsolute(given) ? posix.normalize(given) : posix.join(folder, given);
}

function isDisposable(target: string, worktree: string): boolean {
  const path = target.replace(/(?<=.)\/$/, "");
  if (isInside(worktree, path)) return path !== worktree && !isInside(`${worktree}/.git`, path);
  // A worktree under the temp folder has other worktrees and Foreman's own files beside it.
  return [tmpdir(), "/tmp"].some((temp) => {
    const [child, holder] = [path, worktree].map((one) =>
      isInside(temp, one) ? one.slice(temp.length + 1).split("/")[0] : "",
    );
    return child && !/^[*?.]+$/.test(child) && !(holder && picomatch.isMatch(holder, child));
  });
}
