import { readdir, realpath } from "node:fs/promises";
import path from "node:path";
import { isInside } from "../../host/files.ts";
import { anywhere, wordsOf } from "../common/patterns.ts";
import { dependenciesInTable } from "../common/tables.ts";
import type { Installs } from "../ecosystem.ts";
import { installScriptsOf } from "./install-scripts.ts";

const NPM_RELOCK = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund";
const NEW_YARN_RELOCK = "yarn install --mode update-lockfile --no-immutable";

export const NODE_INSTALLS: Installs = {
  manifests: wordsOf(`package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml
    yarn.lock .yarnrc.yml .npmrc bun.lock bun.lockb`),
  locks: {
    isLock: anywhere("{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb,deno.lock}"),
    manifests: ["package.json"],
    needsLock: /ependencies"\s*:\s*\{\s*"|"workspaces"/,
    relock: {
      "package-lock.json": NPM_RELOCK,
      "npm-shrinkwrap.json": NPM_RELOCK,
      "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
      "yarn.lock": `if grep -q '^__metadata:' yarn.lock; then ${NEW_YARN_RELOCK}; else yarn install --ignore-scripts; fi`,
      "bun.lock": "bun install --lockfile-only --ignore-scripts",
    },
  },
  dependenciesIn: (name, text) => (name === "package.json" ? dependenciesInTable(JSON.parse(text)) : null),
  commands: [/^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install| -\S+|$)|corepack enable)( |$)/],
  failedDownloads: [
    /^npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|ERR_SOCKET_TIMEOUT|E(NET|HOST)UNREACH|ENOTCACHED|E5\d\d|E429)$/m,
    /^\W*(ERR_PNPM_(META_FETCH_FAIL|FETCH_5\d\d)|error .*(getaddrinfo|ECONNREFUSED|ESOCKETTIMEDOUT).*\ninfo )/m,
  ],
  // Yarn's loader is useless without the rest, so it is here too.
  folders: ["node_modules/", "**/.yarn/cache/", "**/.yarn/unplugged/", "**/.yarn/install-state.gz", ".pnp.*"],
  packageFolder: "node_modules",
  // The patches of patch-package, and the schemas of code generators.
  inputs: /(^|\/)patches\/.*\.patch$|\.(prisma|graphql|gql|proto)$/,
  ownScripts: installScriptsOf,
  foreignLinks,
};

async function foreignLinks(root: string, checkout: string, files: readonly string[]): Promise<string[]> {
  const realCheckout = await realpath(checkout);
  const packages = files.filter((file) => path.basename(file) === "package.json").map((file) => path.dirname(file));
  const found = await Promise.all([...new Set([root, ...packages])].map((folder) => linksIn(folder, ["node_modules"])));
  const links = found.flat();
  const foreign: string[] = [];
  for (const link of links) {
    const target = await realpath(link).catch(() => null);
    if (!target || !isInside(realCheckout, target) || isInside(root, target)) continue;
    // Borrowing the checkout's installed packages is harmless. Its workspace links among them are not.
    if (!path.relative(realCheckout, target).split(path.sep).includes("node_modules"))
      foreign.push(path.relative(root, link));
    else if (/^(node_modules|@.*)$/.test(path.basename(link))) links.push(...(await linksIn(link)));
  }
  return foreign.sort();
}

/** The links in `folder` (those in `only`, if given), and in the scopes and package folders below it. */
async function linksIn(folder: string, only?: readonly string[]): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const lists = await Promise.all(
    entries
      .filter((entry) => only?.includes(entry.name) ?? true)
      .map((entry) => {
        const file = path.join(folder, entry.name);
        if (entry.isSymbolicLink()) return [file];
        return /^(node_modules|@.*|\.bin)$/.test(entry.name) ? linksIn(file) : [];
      }),
  );
  return lists.flat();
}
