import type { Scripts } from "../common/commands.ts";
import { anywhere } from "../common/patterns.ts";

export const RECIPE_FILES = "{Makefile,makefile,GNUmakefile,*.mk,justfile,Justfile,Taskfile.y{,a}ml,Rakefile}";

export const RECIPES: Scripts = {
  kind: "recipes",
  isFile: anywhere(RECIPE_FILES),
  read: recipesIn,
  namedIn: (words) => (/^(g?make|just|task|rake)$/.test(words[0] ?? "") ? words : []),
};

/** Each target's prerequisites and commands, as lines of shell. */
function recipesIn(text: string): [name: string, body: string][] {
  return [...text.matchAll(/^([\w-]+) *:(?!=)(.*(?:\n[ \t].*)*)/gm)].map(([, name = "", body = ""]) => [
    name,
    body.replace(/^[ \t]+@?-(.*)/gm, "$1 || true").replace(/^[ \t]+@/gm, ""),
  ]);
}
