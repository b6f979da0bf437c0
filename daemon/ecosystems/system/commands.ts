import type { Commands } from "../common/commands.ts";
import { each, under } from "../common/commands.ts";
import { wordsOf } from "../common/patterns.ts";

export const SYSTEM_COMMANDS: Commands = {
  launchers: wordsOf("sudo doas env exec time nice nohup timeout xargs find"),
  interpreters: /^((ba|z|da)?sh|perl)$/,
  runsText: /^((ba|z|da|k)?sh|eval|trap)$/,
  publishing: [
    ...each("docker podman helm", "push"),
    "docker * push",
    ...under("gh release", "create delete delete-asset edit upload"),
    ...under("gh pr", "create merge close"),
    ...under("gh repo", "create delete archive rename sync"),
  ],
  spellings: [[/ (-q|-v+|--quiet|--silent|--verbose|--workspace)(?= |$)/g, ""]],
  // With the toolchains that have no folder of their own.
  programs: wordsOf("bash cd curl dart diff docker false flutter git grep mix sh swift test true zig"),
};
