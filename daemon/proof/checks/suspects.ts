// Which changes the output of a failed command points at. It is a guess, which only decides what is tried first. Pure.

import { basename, normalize } from "node:path";
import { plain } from "../../../shared/util/text.ts";

interface Outputs {
  before: string;
  now: string;
}

/** Gives the places of the changes, each a list of paths, that have a file which a new line of the output names. */
export function suspectsIn(outputs: Outputs, changes: readonly (readonly string[])[]): number[] {
  const words = [...new Set(newLinesOf(outputs).flatMap(pathWordsOf))];
  const names = new Set(words.map((word) => basename(word)));
  const isNamed = (file: string): boolean =>
    names.has(basename(file)) && words.some((word) => endsWithPath(word, file) || endsWithPath(file, word));
  const suspects = changes.flatMap((files, place) => (files.some(isNamed) ? place : []));
  // Such output is rather a list of all that was built or run.
  return suspects.length > changes.length / 2 ? [] : suspects;
}

/** Times and counts differ from run to run, so numbers that stand alone are not compared. */
function newLinesOf({ before, now }: Outputs): string[] {
  const shapeOf = (line: string): string => line.replace(/(?<![\w/-])\d+/g, "0");
  const known = new Set(plain(before).split("\n").map(shapeOf));
  return plain(now)
    .split("\n")
    .filter((line) => !known.has(shapeOf(line)));
}

function pathWordsOf(line: string): string[] {
  const words = line.match(/[\p{L}\p{N}_./@+-]+/gu) ?? [];
  return words.map((word) => normalize(word).replace(/^(\.\.\/)+|\.$/g, ""));
}

function endsWithPath(long: string, short: string): boolean {
  return long === short || long.endsWith(`/${short}`);
}
