// JavaScript and TypeScript, with npm, pnpm, Yarn or Bun.

import type { Ecosystem } from "../ecosystem.ts";
import { NODE_APPS } from "./apps.ts";
import { NODE_CHECKS } from "./checks.ts";
import { NODE_COMMANDS } from "./commands.ts";
import { nodeFormat } from "./format.ts";
import { NODE_HOME } from "./home.ts";
import { NODE_INSTALLS } from "./installs.ts";
import { JAVASCRIPT_LANGUAGE } from "./language.ts";
import { NODE_MIGRATIONS } from "./migrations.ts";
import { nodePackages } from "./package-json.ts";
import { EMPTY_POSTGRES } from "./postgres.ts";
import { managedPackages, NODE_WORKSPACE } from "./projects.ts";
import { NODE_RUNNERS } from "./runners.ts";
import { NODE_RUNTIME } from "./runtime.ts";
import { PACKAGE_SCRIPTS } from "./scripts.ts";
import { SCRIPT_SOURCE } from "./source.ts";
import { NODE_TESTS } from "./tests.ts";

export const NODE: Ecosystem = {
  projects: {
    marks: /^package\.json$/,
    parts: managedPackages,
    workspace: NODE_WORKSPACE,
    packages: nodePackages,
    format: nodeFormat,
  },
  installs: NODE_INSTALLS,
  leftovers: {
    caches: [
      ".nyc_output/",
      ".eslintcache",
      "*.tsbuildinfo",
      ".pnpm-store/",
      ".turbo/",
      ".nx/cache/",
      ".nx/workspace-data/",
      "playwright-report/",
    ],
    logs: /^(npm-debug|yarn-error)\.log/,
    // Playwright leaves this file beside the traces and pictures of its tests.
    builtFolder: /^(.+\/)\.last-run\.json$/,
    unsearched: ["node_modules", ".yarn"],
    amongDependencies: [".cache", ".tmp", ".vite*"],
  },
  environment: {
    tiedToCheckout: /^(INIT_CWD|npm_config_local_prefix|npm_(package|lifecycle)_.*)$/,
    pathLists: ["NODE_PATH"],
    programFolder: "node_modules/.bin",
  },
  runtime: NODE_RUNTIME,
  home: NODE_HOME,
  commands: NODE_COMMANDS,
  scripts: [PACKAGE_SCRIPTS],
  tests: NODE_TESTS,
  runners: NODE_RUNNERS,
  checks: NODE_CHECKS,
  apps: NODE_APPS,
  migrations: [NODE_MIGRATIONS],
  postgres: EMPTY_POSTGRES,
  source: SCRIPT_SOURCE,
  language: JAVASCRIPT_LANGUAGE,
};
