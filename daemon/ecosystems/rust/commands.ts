import type { Commands } from "../common/commands.ts";
import { tomlMix } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";

export const RUST_COMMANDS: Commands = {
  kinds: [
    ["machine", /^cross /],
    ["audit", /^cargo (\+\S+ )?(audit|deny|outdated|semver-checks|update)\b/],
    ["serve", /^cargo (\+\S+ )?(bench|fuzz|run|watch)\b/],
    ["install", /^(rustup|cargo (\+\S+ )?(install|binstall|fetch|generate-lockfile))\b/],
    ["idle", /^(rustc|cargo) (-[vV]+|--version|version|tree|metadata|clean)\b/],
    ["tests", /^cargo (\+\S+ )?(test|t|nextest|miri|tarpaulin|llvm-cov|hack .*\btest)\b/],
    ["lint", /^(cargo (\+\S+ )?(clippy|fmt)|rustfmt)\b/],
    ["build", /^cargo (\+\S+ )?(build|check|doc|package)\b/],
  ],
  publishing: ["cargo publish", "cargo yank"],
  programs: ["cargo"],
};

export const RUST_CHECKS: Checks = {
  linters: ["clippy", "rustfmt"],
  settings: [".cargo/config.toml"],
  actions: {
    "actions-rs/cargo": ({ command = "", args = "" }) => `cargo ${command} ${args}`.trim(),
    "actions-rs/clippy-check": ({ args = "" }) => `cargo clippy ${args}`.trim(),
    "clechasseur/rs-clippy-check": ({ args = "" }) => `cargo clippy ${args}`.trim(),
    "actions-rust-lang/rustfmt": () => "cargo fmt --all -- --check",
  },
  mixes: { "Cargo.toml": tomlMix([["lints"], ["workspace", "lints"]]) },
};
