import type { Commands } from "../common/commands.ts";
import { tomlMix } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";

export const RUST_COMMANDS: Commands = {
  kinds: [["tests", /^cargo test\b/]],
  publishing: ["cargo publish", "cargo yank"],
  programs: ["cargo"],
};

export const RUST_CHECKS: Checks = {
  linters: ["clippy", "rustfmt"],
  settings: [".cargo/config.toml"],
  mixes: { "Cargo.toml": tomlMix([["lints"], ["workspace", "lints"]]) },
};
