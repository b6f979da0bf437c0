import type { Scripts } from "../common/commands.ts";
import { anywhere } from "../common/patterns.ts";
import { scriptsIn, scriptWordsIn } from "./package-json.ts";

export const PACKAGE_SCRIPTS: Scripts = {
  kind: "package",
  isFile: anywhere("package.json"),
  read: (text) => Object.entries(scriptsIn(text)),
  namedIn: scriptWordsIn,
  askedFor(words) {
    const name = /^(?:p?npm|yarn|bun) run (\w\S*)|^p?npm (test)\b/.exec(words.join(" "))?.slice(1).find(Boolean);
    return name ? { name, file: "package.json" } : null;
  },
};
