import { existsSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { shellWord } from "../../../shared/util/text.ts";
import { UNSEARCHED } from "../../ecosystems/leftovers.ts";
import { readBytes } from "../../host/files.ts";
import { confine } from "./confine.ts";
import { runInFolder } from "./run-command.ts";
import { defineTool, Path, shortened, type Tool, type ToolContext, ToolError } from "./tool.ts";

const MATCHES = 100;
/** Among more, lines around each would hide the matches. */
const FEW_MATCHES = 20;
const OUTPUT_BYTES = 20 * 2 ** 20;
export const SEARCH_FILES: Tool = defineTool(
  "search_files",
  `Search the contents of the project's files, leaving out ignored ones. Gives path:line:text, and for up to ${FEW_MATCHES} matches the lines around them.`,
  {
    pattern: z.string().describe("A Perl-style regular expression."),
    path: Path.optional(),
    glob: z.string().optional().describe("Only files whose names match, such as *.ts."),
    context: z.coerce
      .number()
      .int()
      .min(0)
      .max(20)
      .optional()
      .describe("Lines before and after a match. 2 unless given."),
  },
  async ({ pattern, path: given = ".", glob, context: around = 2 }, context) => {
    const { folder, root = folder } = context.assignment;
    const start = path.relative(root, await confine(context.assignment, given)) || ".";
    const scope = glob ? `:(glob)${path.join(start, "**", glob.replaceAll("..", ""))}` : `:(literal)${start}`;
    const skipped = UNSEARCHED.map((name) => `:(exclude,glob)**/${name}/**`);
    const flags = ["--no-index", "--exclude-standard", "--no-color", "-nIP", `--max-count=${MATCHES + 1}`];
    const grep = async (lines: number): Promise<string[]> => {
      const { code, output } = await git(
        ["grep", ...flags, `-C${lines}`, "-e", pattern, "--", scope, ...skipped],
        context,
      );
      if (code > 1) throw new ToolError(output.trim());
      return output.split("\n").filter(Boolean);
    };
    const matches = await grep(0);
    if (matches.length === 0) return whyNone(start, given, context);
    const shown = matches.length <= FEW_MATCHES && around > 0 ? await grep(around) : matches.slice(0, MATCHES);
    // Git searches only below its folder, so it names files from the root.
    const down = `${path.relative(root, folder)}/`;
    const up = path.relative(folder, root);
    const fromFolder = (line: string): string => (line.startsWith(down) ? line.slice(down.length) : `${up}/${line}`);
    const more = matches.length > MATCHES ? ["[There are more. Narrow the search.]"] : [];
    return [...shown.map((line) => shortened(up && line !== "--" ? fromFolder(line) : line, 240)), ...more].join("\n");
  },
);

async function whyNone(start: string, given: string, context: ToolContext): Promise<string> {
  const { folder, root = folder } = context.assignment;
  if (!existsSync(path.join(root, start))) return `${given} does not exist.`;
  const isIgnored =
    start.split("/").some((name) => UNSEARCHED.includes(name)) ||
    (start !== "." && (await git(["check-ignore", "--no-index", "--quiet", "--", start], context)).code === 0);
  return isIgnored
    ? `${given} is ignored, so it was not searched. Its files can still be listed and read.`
    : "No matches.";
}

function git(args: string[], context: ToolContext): Promise<{ code: number; output: string }> {
  const { folder, root = folder } = context.assignment;
  const command = ["git", "-C", root, "-c", "core.quotePath=false", ...args].map(shellWord).join(" ");
  return runInFolder(command, context.leftMs, context, async (file) =>
    (await readBytes(file, 0, OUTPUT_BYTES)).toString(),
  );
}
