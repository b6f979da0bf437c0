// What belongs to no one language: the shell, Git, version managers, and tools that reach other machines.

import { wordsOf } from "../common/patterns.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { SYSTEM_COMMANDS } from "./commands.ts";
import { NUMBERED_MIGRATIONS } from "./migrations.ts";
import { procfileServers } from "./procfile.ts";

export const SYSTEM: Ecosystem = {
  installs: { manifests: [], commands: [/^cd .+/] },
  leftovers: {
    caches: [".DS_Store"],
    // The standard mark of a cache, which Cargo for one leaves in its target folder.
    builtFolder: /^(.+\/)CACHEDIR\.TAG$/,
    unsearched: [".git"],
  },
  environment: { tiedToCheckout: /^OLDPWD$/ },
  home: {
    toolchains: wordsOf(
      ".asdf .config/mise .local/bin .local/lib .local/share/fonts .local/share/mise .local/state/mise",
    ),
    mixed: [".local", ".local/share", ".docker", ".config", ".cache"],
    written: [".cache", "Library/Caches"],
    settings: [
      { path: ".tool-versions" },
      { path: ".config/git/ignore" },
      { path: ".config/git/attributes" },
      { path: ".netrc", isLogin: true },
      { path: ".git-credentials", isLogin: true },
      { path: ".config/gh/hosts.yml", isLogin: true },
    ],
    cacheSetting: /^\s*cache([-_]?(dir|folder))?\s*[=: ].*$/gim,
    movedBy: {
      XDG_CACHE_HOME: ".cache",
      XDG_CONFIG_HOME: ".config",
      XDG_DATA_HOME: ".local/share",
      XDG_STATE_HOME: ".local/state",
    },
    movedForAgents: ["XDG_CACHE_HOME"],
    packageVariables: /^SSH_AUTH_SOCK$|_(PROXY|MIRROR|DOWNLOAD_HOST|DOWNLOAD_BASE_URL)$/i,
    isPackageManager: ({ name }) => /^git-remote-https?$/.test(name),
  },
  commands: SYSTEM_COMMANDS,
  apps: { found: procfileServers },
  migrations: [NUMBERED_MIGRATIONS],
  tests: {
    files: ["*.{snap,snap.new,snapshot,golden,feature}", "{*.bats,{test{-,_}*,*{.,-,_}{test,spec}}.{sh,bash}}"],
    runnerFiles: ["test_helper.bash", "{,run,run-,run_}{test,tests}.{sh,bash}"],
    programs: ["bats"],
  },
  checks: { linters: ["shellcheck", "hadolint"], settings: ["{.editorconfig,.ignore}"] },
};
