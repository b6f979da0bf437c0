import { tmpdir } from "node:os";
import { readFind } from "./find.ts";
import { flagValue, hasFlag, readArguments, words } from "./options.ts";
import { DOWNLOADERS, FILTERS } from "./programs.ts";
import { DOWNLOAD, isDownload, UNKNOWN, type Values } from "./values.ts";

/** One program that a command line would start. */
export interface Call {
  program: string;
  args: string[];
  folder: string;
  input: Values;
}

/** What a call may print. It is known for the few programs whose output is commonly deleted or run. */
export function outputOf({ program, args, folder, input }: Call, worktree: string): Values {
  if (DOWNLOADERS.has(program) || input.some(isDownload)) return [DOWNLOAD];
  const { operands } = readArguments(args);
  if (FILTERS.has(program)) return operands.length > (program === "grep" ? 1 : 0) ? [UNKNOWN] : input;
  switch (program) {
    case "echo":
      return [args.filter((word, index) => index > 0 || !/^-[neE]+$/.test(word)).join(" ")];
    case "pwd":
      return [folder];
    case "find":
      return readFind(args).matches;
    case "ls":
      return operands.length > 0 ? operands : ["*"];
    case "mktemp":
      return [tempName(args)];
    case "git":
      if (args[0] === "ls-files") return ["*"];
      return [
        args.join(" ") === "rev-parse --show-toplevel" && `${folder}/`.startsWith(`${worktree}/`) ? worktree : UNKNOWN,
      ];
    default:
      return [UNKNOWN];
  }
}

function tempName(args: string[]): string {
  const given = readArguments(args, ["-p"]);
  const [template] = given.operands;
  if (template && !hasFlag(given, words("-p -t --tmpdir"))) return template;
  return `${flagValue(given, words("-p --tmpdir")) || tmpdir()}/${template ?? "tmp.XXXXXXXXXX"}`;
}
