import type { HomeFolder } from "../common/home-folder.ts";

const FETCHING_PROGRAM = /^(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack|bunx)$/;
const FETCHING_SCRIPT = /(^|\/)(np[mx](-cli)?|pnp[mx]|yarn(pkg)?(-[\d.]+)?|corepack|node-gyp)(\.(c?js|mjs))?$/;

export const NODE_HOME: HomeFolder = {
  toolchains: [".bun/bin", ".local/share/fnm", "Library/Application Support/fnm", ".nodenv", ".nvm", ".volta"],
  versioned: [
    ".cache/Cypress",
    ".cache/ms-playwright",
    ".cache/puppeteer/chrome",
    ".cache/puppeteer/chrome-headless-shell",
    "Library/Caches/Cypress",
    "Library/Caches/ms-playwright",
  ],
  caches: [
    { path: ".npm", variable: "npm_config_cache" },
    // npm warns of this variable, which it does not know.
    {
      path: ".local/share/pnpm/store",
      variable: "npm_config_store_dir",
      onlyWith: /(^|\/)pnpm-(lock|workspace)\.yaml$/,
    },
    { path: ".cache/pnpm" },
    { path: ".cache/yarn" },
    { path: ".yarn/berry", variable: "YARN_GLOBAL_FOLDER" },
    { path: ".bun/install/cache", variable: "BUN_INSTALL_CACHE_DIR" },
    { path: ".cache/node/corepack", variable: "COREPACK_HOME" },
    { path: ".cache/node-gyp" },
  ],
  written: [".local/share/pnpm", "Library/pnpm"],
  settings: [
    { path: ".npmrc" },
    { path: ".yarnrc" },
    { path: ".yarnrc.yml" },
    { path: ".bunfig.toml" },
    { path: ".config/pnpm/rc" },
  ],
  projectSettings: [".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"],
  cacheSetting: /^\s*(store-dir|globalFolder)\s*[=: ].*$/gim,
  movedBy: {
    npm_config_userconfig: ".npmrc",
    NPM_CONFIG_USERCONFIG: ".npmrc",
    NPM_CONFIG_CACHE: ".npm",
    PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
    CYPRESS_CACHE_FOLDER: ".cache/Cypress",
    YARN_CACHE_FOLDER: ".cache/yarn",
  },
  packageVariables: /^(NPM|YARN|PNPM|BUN|COREPACK)_|^NODE_AUTH_TOKEN$/i,
  isPackageManager({ name, script }) {
    if (name === "bun") return /^(install|i|add|x)$/.test(script);
    return FETCHING_PROGRAM.test(name) || (/^node(js)?[\d.]*$/i.test(name) && FETCHING_SCRIPT.test(script));
  },
};
