// The commands that act beyond this machine or on all of it. A grant or a login in the workspace lets them out of any sandbox.

function words(text: string): string[] {
  return text.split(" ");
}

export interface Rule {
  /** Each is a program and the subcommands after it; `*` is any one word. */
  commands: string[];
  /** Follows the command's name in a sentence, and says what to do instead. */
  reason: string;
}

const each = (programs: string, rest: string): string[] => words(programs).map((name) => `${name} ${rest}`);
const under = (program: string, names: string): string[] => words(names).map((name) => `${program} ${name}`);

export const RULES: Rule[] = [
  {
    commands: [...under("git", "push send-pack"), "git subtree push", "git lfs push"],
    reason:
      "sends work to a remote, and only the user may do that. Leave your changes in the worktree; Foreman commits them.",
  },
  {
    commands: [
      ...each("npm pnpm yarn bun deno jsr lerna changeset vsce cargo uv poetry hatch flit pdm", "publish"),
      ...each("npm pnpm", "unpublish"),
      "npm deprecate",
      "yarn npm publish",
      "yarn workspace * publish",
      "yarn workspace * npm publish",
      "twine upload",
      ...each("cargo gem", "yank"),
      ...each("gem docker podman helm nuget", "push"),
      "docker * push",
      "dotnet nuget push",
      ...under("gh release", "create delete delete-asset edit upload"),
      ...under("gh pr", "create merge close"),
      ...under("gh repo", "create delete archive rename sync"),
    ],
    reason:
      "publishes or changes something outside this machine, and only the user may do that. Build or pack locally instead.",
  },
  {
    commands: [
      ...words("shutdown reboot halt poweroff mkfs mke2fs mkswap wipefs blkdiscard"),
      ...under("systemctl", "poweroff reboot halt suspend hibernate kexec"),
      ...under("diskutil", "eraseDisk eraseVolume partitionDisk zeroDisk"),
    ],
    reason: "acts on this machine's power or disks. Work with ordinary files in the worktree instead.",
  },
];

/** They may run the command that is among their words. */
export const WRAPPER =
  /^(sudo|doas|env|exec|time|nice|nohup|timeout|xargs|find|corepack|cross-env|p?npx|bunx|uvx|pipx|python[\d.]*|(npm|pnpm|yarn|bun|uv|poetry|bundle) (exec|dlx|x|run))( |$)/;

/** Their words are shell text. */
export const RUNS_TEXT = /^((ba|z|da|k)?sh|eval|trap|npx)$/;

/** Flags whose value must not be mistaken for a subcommand. */
export const TAKES_A_VALUE = /^(-[CcRFwHt]|--(git-dir|work-tree|workspace|prefix|registry|filter|dir|cwd|repo|tag))$/;
