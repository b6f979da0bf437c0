import { parseJson } from "../../../shared/util/json.ts";
import type { ProjectFiles } from "../common/files.ts";
import { textIn } from "../common/files.ts";
import { wordsOf } from "../common/patterns.ts";
import type { Table } from "../common/tables.ts";
import { putBack } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";
import { scriptsIn } from "./package-json.ts";

const LINTERS = wordsOf(
  "eslint oxlint biome prettier stylelint markdownlint jshint xo standard knip cspell dprint tsc",
);
const PACKAGE_KEYS = [...LINTERS, "eslintConfig", "eslintIgnore"];

export const NODE_CHECKS: Checks = {
  linters: LINTERS,
  settings: ["{{t,j}sconfig*.json,deno.json,deno.jsonc}"],
  mixes: { "package.json": withOldChecks },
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
