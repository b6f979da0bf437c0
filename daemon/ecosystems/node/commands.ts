import type { Commands } from "../common/commands.ts";
import { each } from "../common/commands.ts";
import { wordsOf } from "../common/patterns.ts";
import { scriptsCalled } from "./calls.ts";

export const NODE_COMMANDS: Commands = {
  launchers: [
    ...wordsOf("npx pnpx bunx corepack cross-env dotenv"),
    ...["exec", "dlx", "x", "run"].flatMap((verb) => each("npm pnpm yarn bun", verb)),
  ],
  launcherOptions: /^(-p|-e|--package|--filter|--workspace)$/,
  interpreters: /^(node|tsx|ts-node|zx|jiti)$/,
  runsText: /^npx$/,
  kinds: [
    [
      "publish",
      /^((p?npm|yarn) (version|login|dist-tag)|changeset (version|tag)|semantic-release|release-it|np|pkg-pr-new|chromatic|gh-pages|surge)\b/,
    ],
    ["machine", /^(vercel|netlify|firebase|serverless|sls|cdk|sst|eas|wrangler (?!types))\b/],
    ["audit", /^((p?npm|yarn( npm)?|bun) (audit|outdated)|audit-ci)\b/],
    [
      "database",
      /^(prisma (migrate (?!diff)|db )|drizzle-kit (push|migrate|drop)|knex (migrate|seed)|sequelize(-cli)? db:|typeorm.* (migration|schema):)/,
    ],
    [
      "serve",
      /^(vite( dev| preview| serve|$)|nodemon|wait-on|start-server-and-test|http-server|serve|vitest bench|(tsc|rollup|webpack) (.* )?(-w|--watch))( |$)/,
    ],
    [
      "install",
      /^((npm|pnpm|bun) (-\S+ )*(ci|clean-install|install|i|add|rebuild|config)|yarn( install| add| global| config| set| -[^ ]+$|$)|corepack (enable|prepare|install|use)|playwright install\S*|cypress install|husky)( |$)/,
    ],
    ["idle", /^(node|p?npm|yarn|bun) (-v|--version|ls|list|store path|cache dir)\b/],
    [
      "tests",
      /^(node|tsx) (.* )?--test\b|^(vitest|jest|_?mocha|ava|tap|tape|uvu|borp|jasmine|karma|c8|nyc|(bun|deno|playwright|ng|react-scripts) test|cypress run|(p?npm|yarn) (run )?test)( |$)/,
    ],
    ["types", /^((vue-)?tsc|tsgo) (.* )?--noEmit\b|^(tsd|tstyche|attw|flow|svelte-check)( |$)/i],
    [
      "lint",
      /^(xo|(semi|ts-)?standard|prettier|biome|dprint|oxfmt|jshint|knip|cspell|gts|publint|size-limit|madge|depcruise|syncpack|sherif|manypkg)( |$)/,
    ],
    [
      "build",
      /^((vue-)?tsc|tsgo|tsup(-node)?|tsdown|rollup|rolldown|webpack|esbuild|babel|swc|unbuild|ncc|tshy|(p?npm|yarn) pack)( |$)/,
    ],
    ["files", /^(rimraf|del(-cli)?|shx|cpy|copyfiles|mkdirp|premove) /],
  ],
  expand: scriptsCalled,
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
