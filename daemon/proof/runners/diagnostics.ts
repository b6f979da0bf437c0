// Finds the diagnostics in a check's output. Tools print them in a handful of ways, which all name a file of the tree.

import path from "node:path";
import { grouped } from "../../../shared/util/lists.ts";
import { oneLine, plain } from "../../../shared/util/text.ts";
import type { Diagnostic } from "../../ecosystems/common/report.ts";

const MOST = 20_000;

/** A task runner puts the package and the task before each line. */
const TASK_PREFIX = /^(?:[\w@/.-]+:[a-z][\w:-]*|[\w@/.-]+ (?:lint|build|check|type|format)[\w:-]*): /;
const LOCATION =
  /(?<![\w@/.-])(?<file>[\w@/.+$~[\]-]*(?:\([\w.-]+\)\/[\w@/.+$~[\]-]*)*\.[A-Za-z]\w*)(?<place>:\d+(?::\d+)?|\(\d+,\s?\d+\)|:\[\d+,\d+\]| \(\d+:\d+\)|", line \d+)?/g;
/** Under a line that holds only the file, as ESLint prints them. */
const LISTED = /^\s*(?:\S\s+)?(?<place>\d+:\d+)\s+(?<message>.+)/;
/** Before the place of a message that is on the line above, as rustc and Ruff print them. */
const POINTER = /^\s*(-->|[,╭┌]-?─?\[?)\s*$/;
const IGNORED = /^\s*(at |>?\s*\d*\s*[|│]|:::|\d+ {2,}|[+$>] |-(?!--? |-> )|\+\+\+ |File ")/;
const NOTE = /^\W*(note|info|hint|help)\b|^\[(INFO|DEBUG)\]/i;
const COMPLAINT = /\b(warn(ing)?|errors?|fail\w*|would|diff|incorrect\w*|missing|cannot|could not)\b|^--- |━/i;
const TOTAL = /\bFound (\d+) errors?\b/;

/** `files` are those of the tree, relative to its root, and `folder` is where the command ran. */
export function diagnosticsIn(output: string, files: readonly string[], folder: string): Diagnostic[] {
  const resolve = resolverFor(files, folder);
  const lines = plain(output)
    .split("\n")
    .map((line) => line.replace(TASK_PREFIX, "").slice(0, 1000).trimEnd());
  const found: Diagnostic[] = [];
  const add = (file: string, place: string, message: string): void => {
    const isWarning = /^\W*warn(ing)?\b/i.test(message) && place !== "";
    if (!NOTE.test(message))
      found.push({ file, place, message: oneLine(message, 300), ...(isWarning && { isWarning }) });
  };
  let heading = "";
  for (const [index, line] of lines.entries()) {
    const listed = heading ? LISTED.exec(line)?.groups : undefined;
    const total = TOTAL.exec(line)?.[0];
    if (listed) add(heading, `:${listed.place}`, listed.message ?? "");
    else if (total) add("", "", total);
    if (listed || total || IGNORED.test(line) || found.length > MOST) continue;

    const match = [...line.matchAll(LOCATION)].find(({ groups }) => resolve(groups?.file ?? ""));
    if (!match) continue;
    const file = resolve(match.groups?.file ?? "") ?? "";
    const place = match.groups?.place ?? "";
    const before = line.slice(0, match.index);
    const rest = `${before} ${line.slice(match.index + match[0].length)}`.replace(/^[\s:-]+/, "");
    const neighbour = (step: number): string => lines[index + step] || (lines[index + 2 * step] ?? "");
    const isBare = !/[A-Za-z]/.test(rest);
    heading = isBare ? file : "";
    if (isBare && LISTED.test(neighbour(1))) continue;
    if (POINTER.test(before)) add(file, place, neighbour(-1));
    else if (isBare && place) add(file, place, IGNORED.test(neighbour(1)) ? neighbour(-1) : neighbour(1));
    // In a list of files with sizes or times, a file is no complaint.
    else if (place || rest.trim() === "" || COMPLAINT.test(rest)) add(file, place, rest);
  }
  return found;
}

/** A tool may have run in a package below `folder`, and then names its files from there. */
function resolverFor(files: readonly string[], folder: string): (name: string) => string | undefined {
  const byName = grouped(files, (file) => path.basename(file));
  return (given) => {
    const name = path.normalize(given.replace(/^\[(?![^/]*\])/, ""));
    const namesakes = byName.get(path.basename(name)) ?? [];
    const exact = [path.join(folder, name), name].find((file) => namesakes.includes(file));
    const inner = namesakes.filter((file) => file.endsWith(`/${name}`));
    return exact ?? (inner.length > 1 ? name : inner[0]);
  };
}
