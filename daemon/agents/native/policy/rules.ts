// The commands that act beyond this machine or on all of it. A grant or a login in the workspace lets them out of any sandbox.

import { PUBLISHING } from "../../../ecosystems/commands.ts";
import { under } from "../../../ecosystems/common/commands.ts";
import { wordsOf } from "../../../ecosystems/common/patterns.ts";

export interface Rule {
  /** Each is a program and the subcommands after it; `*` is any one word. */
  commands: readonly string[];
  /** Follows the command's name in a sentence, and says what to do instead. */
  reason: string;
}

export const RULES: Rule[] = [
  {
    commands: [...under("git", "push send-pack"), "git subtree push", "git lfs push"],
    reason:
      "sends work to a remote, and only the user may do that. Leave your changes in the worktree; Foreman commits them.",
  },
  {
    commands: PUBLISHING,
    reason:
      "publishes or changes something outside this machine, and only the user may do that. Build or pack locally instead.",
  },
  {
    commands: [
      ...wordsOf("shutdown reboot halt poweroff mkfs mke2fs mkswap wipefs blkdiscard"),
      ...under("systemctl", "poweroff reboot halt suspend hibernate kexec"),
      ...under("diskutil", "eraseDisk eraseVolume partitionDisk zeroDisk"),
    ],
    reason: "acts on this machine's power or disks. Work with ordinary files in the worktree instead.",
  },
];
