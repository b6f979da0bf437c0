import { parseJson } from "../../../shared/util/json.ts";
import { asArguments, commandOf } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { textIn } from "../common/files.ts";
import { isBelow, resolvedIn } from "../common/folders.ts";
import { wordsOf } from "../common/patterns.ts";
import type { Table } from "../common/tables.ts";
import { putBack } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";
import { scriptsIn } from "./package-json.ts";
import { managedPackages } from "./projects.ts";

const LINTERS = wordsOf(
  "eslint oxlint biome prettier stylelint markdownlint jshint xo standard knip cspell dprint tsc",
);
const PACKAGE_KEYS = [...LINTERS, "eslintConfig", "eslintIgnore"];

/** Each list is one check under its usual names, in the order in which they are run. */
const USUAL_SCRIPTS = [
  ["build"],
  ["typecheck", "type-check", "check-types", "check:types", "types:check", "lint:types", "test:types", "tsc", "types"],
  ["lint:ci", "lint:check", "lint"],
  ["format:check", "check:format", "check-format", "fmt:check", "prettier:check", "format-check"],
  ["check"],
];

export const NODE_CHECKS: Checks = {
  linters: LINTERS,
  settings: ["{{t,j}sconfig*.json,deno.json,deno.jsonc}"],
  mixes: { "package.json": withOldChecks },
  usual: usualScripts,
  actions: {
    "davidanson/markdownlint-cli2-action": ({ globs = "*.md" }) => commandOf(["markdownlint-cli2", ...wordsOf(globs)]),
    "streetsidesoftware/cspell-action": ({ files = "**" }) => commandOf(["cspell", ...wordsOf(files)]),
  },
  toolInstall(words) {
    const [program, verb = "", ...args] = words;
    // The package manager is the user's own.
    const tools = args.filter((arg) => !/^([-./]|(p?npm|yarn|bun|corepack)(@|$))|\.tgz$/.test(arg));
    return program === "npm" && /^(i|install)$/.test(verb) && tools.length > 0 && !args.includes("--prefix")
      ? installing(tools)
      : null;
  },
  installerOf: (program) => (/^(markdownlint-cli2|cspell)$/.test(program) ? installing([program]) : null),
  // The last entry is for a statement that is taken out of a package's script, and is relative to that package.
  toolVariables: (tools, { PATH }) => ({ PATH: `${tools}/node_modules/.bin:${PATH}:node_modules/.bin` }),
  messageHooks,
};

function withOldChecks(before: string, after: string, isCalled: (script: string) => boolean): string | null {
  const old: Table = Object(parseJson(before));
  const now: Table = JSON.parse(after);
  // A new package brings scripts of its own.
  const names = Object.keys({ ...scriptsIn(before), ...(before && scriptsIn(after)) });
  const keys = [...PACKAGE_KEYS.map((key) => [key]), ...names.filter(isCalled).map((name) => ["scripts", name])];
  if (!putBack(old, now, keys)) return null;
  return JSON.stringify(now, null, /^[ \t]+/m.exec(after)?.[0]) + after.slice(after.trimEnd().length);
}

async function messageHooks(files: ProjectFiles): Promise<string[]> {
  const hasCommitlint =
    files.paths.some((file) => /^(\.commitlintrc|commitlint\.config)(\.\w+)?$/.test(file)) ||
    /"commitlint"\s*:\s*\{/.test(await textIn(files, "package.json"));
  const hooks = files.paths.includes(".husky/commit-msg") ? ["sh -e .husky/commit-msg"] : [];
  return hasCommitlint ? [...hooks, "commitlint --edit"] : hooks;
}

function installing(tools: readonly string[]): string {
  return `npm install --prefix "$FOREMAN_CHECK_TOOLS" --no-audit --no-fund ${asArguments(tools)}`;
}

/** A package's own is passed over where one around it has the same, which then runs it as a rule. */
async function usualScripts(files: ProjectFiles): Promise<{ folder: string; command: string }[]> {
  const packages = await managedPackages(files);
  const found: { folder: string; command: string }[] = [];
  for (const names of USUAL_SCRIPTS) {
    const folders: string[] = [];
    for (const { folder, manager } of packages) {
      const scripts = scriptsIn(await files.read(resolvedIn(folder, "package.json")));
      const name = names.find((one) => scripts[one]);
      const isCovered = folders.some(
        (outer) => isBelow(outer, folder) && packages.some((one) => one.folder === outer && one.isWorkspace),
      );
      if (!name || isCovered) continue;
      folders.push(folder);
      found.push({ folder, command: `${manager.program} run ${name}` });
    }
  }
  return found;
}
