import path from "node:path";
import type { Call, Commands, Script } from "../common/commands.ts";
import { each, under } from "../common/commands.ts";
import { resolvedIn } from "../common/folders.ts";
import { captures, wordsOf } from "../common/patterns.ts";

export const SYSTEM_COMMANDS: Commands = {
  launchers: wordsOf("sudo doas env exec time nice nohup timeout xargs find xvfb-run"),
  interpreters: /^((ba|z|da)?sh|perl)$/,
  runsText: /^((ba|z|da|k)?sh|eval|trap)$/,
  kinds: [
    ["publish", /^(git (.* )?(push|tag|commit|send-email)|codecov|coveralls|sonar-scanner)( |$)/],
    [
      "publish",
      /^(terraform|pulumi|kubectl|helm|aws|gcloud|az|fly(ctl)?) (.* )?(apply|up|upgrade|deploy|sync|destroy)( |$)/,
    ],
    [
      "machine",
      /^(sudo|doas|apt(-get)?|apk|yum|dnf|brew|choco|snap|nix\S*|systemctl|service|sysctl|mount|p?kill(all)?|chown|docker(-compose)?|podman|kubectl|kind|minikube|helm(?! lint| template)|terraform(?! fmt| validate)|pulumi|ansible(-playbook)?|aws|gcloud|gsutil|az|gh|fly(ctl)?|heroku|ssh\S*|scp|rsync|curl|wget|git (-\S+ )*(fetch|pull|clone|config|remote|submodule|lfs|checkout|reset|clean))( |$)/,
    ],
    ["database", /^(psql|createdb|dropdb|pg_\w+|mysql\w*|mongo(sh)?|redis-cli)( |$)/],
    // Outside of the repository and the temporary folder, or at a place that only a variable names.
    [
      "machine",
      /^(rm|rimraf|mv|cp|ln|mkdir|touch|chmod|tee|install|truncate|dd|tar|unzip|sed -i\S*|find(?=.* -delete))( .*)? (\/(?!tmp\/|dev\/)|~|\$\{?(HOME|GITHUB|RUNNER)|\.\.\/\.\.)|^(rm|rimraf)( .*)? (\$|\.\.)/,
    ],
    ["files", /^(rm|mv|cp|ln|mkdir|touch|chmod|tar|zip|unzip|gzip|git add|sed -i\S*) /],
    ["compare", /^(git (--no-pager )?(diff\S*|status|grep)|[ef]?grep|rg|diff|cmp|test|\[|exit [1-9]|false)( |$)/],
    [
      "idle",
      /^(echo|printf|cat|ls|pwd|cd|pushd|popd|true|:|exit|return|set|unset|export|local|readonly|read|shift|trap|wait|sleep|date|which|type|command -v|printenv|uname|nproc|du|df|tee|head|tail|wc|sort|uniq|cut|tr|sed|awk|jq|basename|dirname|realpath|readlink|mktemp|tree|find(?!.* -exec)|git (--no-pager )?(log|show|ls-files|rev-parse|describe|branch|--version))( |$)|^env$/,
    ],
    ["lint", /^(shfmt|typos|terraform (fmt|validate)|taplo|vale)( |$)/],
    ["build", /^(cc|gcc|g\+\+|clang(\+\+)?) /],
  ],
  expand: shellScriptCalled,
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

/** The text that a shell is given, or that of a script in the repository. */
async function shellScriptCalled({ words, program, folder, files }: Call): Promise<Script[] | null> {
  const [name = "", ...args] = words;
  const isShell = /^((ba|z|da)?sh|\.|source)$/.test(name);
  const textAt = args.findIndex((arg) => /^-\w*c$/.test(arg));
  if (isShell && textAt >= 0) return [{ name: "", folder, text: args[textAt + 1] ?? "", runs: "inside" }];

  const given = isShell ? args.find((arg) => !arg.startsWith("-")) : program.includes("/") && program;
  const file = given && resolvedIn(folder, given);
  // A build tool's wrapper stands for that tool.
  if (!file || !files.paths.includes(file) || /w$/.test(file)) return null;
  const text = await files.read(file);
  if (!isShell && !/^#!.*\b(ba|z|da)?sh\b/.test(text) && !file.endsWith(".sh")) return null;
  // Its own functions are no programs.
  const functions = captures(text, /^\s*(?:function +)?([\w:-]+) *(?:\(\)|(?<=function .*))\s*\{/gm);
  const calls = new RegExp(
    `(?<=^\\s*|[;&|(]\\s*|\\b(then|if|do) )(${functions.join("|") || "$^"})(?=[ ;)]|$)(?! *[({])`,
    "gm",
  );
  return [{ name: path.parse(file).name, folder, text: text.replace(calls, ":") || ":", runs: "inside" }];
}
