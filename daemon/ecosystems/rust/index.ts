import path from "node:path";
import { parse as parseToml } from "smol-toml";
import type { Env } from "../../../shared/util/env.ts";
import { foldersAbove } from "../common/folders.ts";
import { anywhere } from "../common/patterns.ts";
import { dependenciesInTable } from "../common/tables.ts";
import type { Ecosystem, WorkspaceLayout } from "../ecosystem.ts";
import { RUST_CHECKS, RUST_COMMANDS } from "./commands.ts";
import { RUST_LANGUAGE } from "./language.ts";
import { RUST_PROJECTS } from "./projects.ts";
import { RUST_RUNNERS, RUST_TESTS } from "./tests.ts";

export const RUST: Ecosystem = {
  projects: RUST_PROJECTS,
  installs: {
    manifests: ["Cargo.toml", "Cargo.lock"],
    locks: {
      isLock: anywhere("Cargo.lock"),
      manifests: ["Cargo.toml"],
      relock: { "Cargo.lock": "cargo update --workspace" },
    },
    dependencyLine: /^([\w-]+)(\.workspace)? *= *\S.*[^[{,\s]\s*$/,
    dependenciesIn: (name, text) => (name === "Cargo.toml" ? dependenciesInTable(parseToml(text)) : null),
    commands: [/^cargo fetch( |$)/],
    failedDownloads: [
      /^(warning: spurious network error[\s\S]*^error: failed to (get|download|load source)|error: failed to download )/m,
      /^error: failed to get `.*` as a dependency[\s\S]*(download of \S+ failed|failed to fetch `)/m,
    ],
  },
  environment: { tiedToCheckout: /^CARGO_(BUILD_)?TARGET_DIR$/, variables },
  home: {
    toolchains: [".cargo/bin"],
    versioned: [".rustup/toolchains"],
    mixed: [".cargo"],
    caches: [
      { path: ".cargo/registry" },
      { path: ".cargo/git" },
      { path: ".cargo/.package-cache", isFile: true },
      { path: ".cargo/.package-cache-mutate", isFile: true },
      { path: ".cache/sccache", variable: "SCCACHE_DIR" },
    ],
    settings: [
      { path: ".cargo/config" },
      { path: ".cargo/config.toml" },
      { path: ".rustup/settings.toml" },
      { path: ".cargo/credentials", isLogin: true },
      { path: ".cargo/credentials.toml", isLogin: true },
    ],
    projectSettings: [".cargo/config.toml"],
    cacheSetting: /^\s*target-dir\s*[=: ].*$/gim,
    movedBy: { CARGO_HOME: ".cargo", RUSTUP_HOME: ".rustup" },
    movedForAgents: ["CARGO_HOME"],
    packageVariables: /^(CARGO_REGISTR[A-Z]+|RUSTUP)_/i,
    isPackageManager: ({ name }) => name === "cargo" || name === "rustup",
  },
  commands: RUST_COMMANDS,
  tests: RUST_TESTS,
  runners: RUST_RUNNERS,
  checks: RUST_CHECKS,
  source: {
    files: /\.rs$/,
    silencers: { wholeFile: /^#!\[(allow|expect)\(/, oneLine: /#!?\[(allow|expect)\(/ },
  },
  language: RUST_LANGUAGE,
};

function variables({ root, pkg, paths, cache }: WorkspaceLayout): Env {
  // Intermediate files outlive `target`, so that dependencies are compiled once for each workspace.
  const added: Env = { CARGO_BUILD_BUILD_DIR: path.join(cache, "cargo", "{workspace-path-hash}") };
  // This overrides a shared folder named in Cargo's own configuration.
  const crate = [pkg, ...foldersAbove(pkg)].findLast((folder) => paths.includes(path.join(folder, "Cargo.toml")));
  if (crate) added.CARGO_TARGET_DIR = path.join(root, crate, "target");
  return added;
}
