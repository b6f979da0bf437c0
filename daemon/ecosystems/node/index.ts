// JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

import type { Ecosystem } from "../ecosystem.ts";
import { NODE_CHECKS } from "./checks.ts";
import { NODE_COMMANDS } from "./commands.ts";
import { nodeFormat } from "./format.ts";
import { NODE_HOME } from "./home.ts";
import { NODE_INSTALLS } from "./installs.ts";
import { JAVASCRIPT_LANGUAGE } from "./language.ts";
import { NODE_WORKSPACE, nodeParts } from "./projects.ts";
import { NODE_RUNNERS } from "./runners.ts";
import { PACKAGE_SCRIPTS } from "./scripts.ts";
import { NODE_TESTS } from "./tests.ts";

export const NODE: Ecosystem = {
  projects: {
    marks: /^package\.json$/,
    parts: nodeParts,
    workspace: NODE_WORKSPACE,
    format: nodeFormat,
  },
  installs: NODE_INSTALLS,
  leftovers: {
    caches: [".nyc_output/", ".eslintcache", "*.tsbuildinfo", ".pnpm-store/", ".turbo/"],
    logs: /^(npm-debug|yarn-error)\.log/,
    unsearched: ["node_modules", ".yarn"],
    amongDependencies: [".cache", ".tmp", ".vite*"],
  },
  environment: {
    tiedToCheckout: /^(INIT_CWD|npm_config_local_prefix|npm_(package|lifecycle)_.*)$/,
    pathLists: ["NODE_PATH"],
    programFolder: "node_modules/.bin",
  },
  home: NODE_HOME,
  commands: NODE_COMMANDS,
  scripts: [PACKAGE_SCRIPTS],
  tests: NODE_TESTS,
  runners: NODE_RUNNERS,
  checks: NODE_CHECKS,
  language: JAVASCRIPT_LANGUAGE,
};
