import type { Commands } from "../common/commands.ts";
import { each } from "../common/commands.ts";
import { wordsOf } from "../common/patterns.ts";

export const NODE_COMMANDS: Commands = {
  launchers: [
    ...wordsOf("npx pnpx bunx corepack cross-env"),
    ...["exec", "dlx", "x", "run"].flatMap((verb) => each("npm pnpm yarn bun", verb)),
  ],
  launcherOptions: /^(-p|--package|--filter|--workspace)$/,
  interpreters: /^(node|tsx)$/,
  runsText: /^npx$/,
  kinds: [["tests", /^(node|tsx) (.* )?--test\b|^(vitest|jest|_?mocha|ava|tap|bun test|(p?npm|yarn) (run )?test)\b/]],
  publishing: [
    ...each("npm pnpm yarn bun deno jsr lerna changeset vsce", "publish"),
    ...each("npm pnpm", "unpublish"),
    "npm deprecate",
    "yarn npm publish",
    "yarn workspace * publish",
    "yarn workspace * npm publish",
  ],
  spellings: [
    [/^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?)( -\S+)*$/, "install"],
    [/^(npm (run-script|run)|(pnpm|yarn)( run)?|bun run) /, "npm "],
    [/^npm t$/, "npm test"],
    [/^npx /, ""],
    [/^vitest (--)?run$/, "vitest"],
  ],
  programs: wordsOf("biome bun deno eslint jest mocha node npm npx playwright pnpm tsc tsx vitest yarn"),
};
