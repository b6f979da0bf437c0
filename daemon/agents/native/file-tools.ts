import { isUtf8 } from "node:buffer";
import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { count } from "../../../shared/util/text.ts";
import { nullIfMissing } from "../../host/files.ts";
import { confine } from "./confine.ts";
import { SEARCH_FILES } from "./search-files.ts";
import { defineTool, Path, shortened, type Tool, ToolError } from "./tool.ts";

const FILE_BYTES = 20 * 2 ** 20;
const LINE_CHARACTERS = 2000;
const MATCH_LINES = 40;

const Line = z.coerce.number().optional();

async function readText(file: string, given: string): Promise<string> {
  const info = await stat(file).catch(nullIfMissing);
  if (!info) throw new ToolError(`${given} does not exist.`);
  if (!info.isFile()) throw new ToolError(`${given} is not a file.${info.isDirectory() ? " Use list_dir." : ""}`);
  if (info.size > FILE_BYTES)
    throw new ToolError(`${given} has ${info.size} bytes, which is too many. Search it instead.`);
  const bytes = await readFile(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new ToolError(`${given} is not UTF-8 text.`);
  return bytes.toString();
}

const readFileTool = defineTool(
  "read_file",
  "Read a text file, or a range of its lines. Each line is shown after its number and a tab.",
  { path: Path, start_line: Line.describe("The first line, from 1."), end_line: Line.describe("The last line.") },
  async ({ path: given, start_line = 1, end_line }, { assignment, resultCharacters }) => {
    const text = await readText(await confine(assignment, given), given);
    if (text === "") return "(empty file)";
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const first = Math.max(Math.floor(start_line), 1);
    const last = Math.min(end_line && end_line > 0 ? end_line : lines.length, lines.length);
    if (first > last) throw new ToolError(`No lines are in that range: ${given} has ${count(lines.length, "line")}.`);

    let page = "";
    let next = first;
    for (; next <= last && page.length < resultCharacters - 2 * LINE_CHARACTERS; next++) {
      page += `${next}\t${shortened(lines[next - 1] ?? "", LINE_CHARACTERS)}\n`;
    }
    return next <= last ? `${page}[${lines.length} lines in all. Go on with start_line ${next}.]` : page;
  },
);

const writeFileTool = defineTool(
  "write_file",
  "Create a file, or replace all of it. Missing folders are created.",
  { path: Path, content: z.string() },
  async ({ path: given, content }, { assignment }) => {
    const file = await confine(assignment, given);
    if ((await stat(file).catch(nullIfMissing))?.isFile() === false) throw new ToolError(`${given} is not a file.`);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content);
    return `Wrote ${given}.`;
  },
);

const editFileTool = defineTool(
  "edit_file",
  "Replace one exact piece of a file. old_text must occur once, unless replace_all is true.",
  { path: Path, old_text: z.string(), new_text: z.string(), replace_all: z.boolean().optional() },
  async ({ path: given, old_text, new_text, replace_all }, { assignment }) => {
    if (old_text === "") throw new ToolError("old_text is empty. Use write_file to create a file.");
    const file = await confine(assignment, given);
    const text = await readText(file, given);
    // read_file shows no carriage returns, so the model cannot be expected to write them.
    const asInFile = (piece: string): string => (text.includes("\r\n") ? piece.replace(/\r?\n/g, "\r\n") : piece);
    const parts = text.split(text.includes(old_text) ? old_text : asInFile(old_text));
    const found = parts.length - 1;
    if (found === 0)
      throw new ToolError(
        `old_text is not in ${given}. Read the file and copy the text exactly, without line numbers.${nearestMatch(text, old_text)}`,
      );
    if (found > 1 && !replace_all)
      throw new ToolError(`old_text occurs ${found} times in ${given}. Include more of the lines around it.`);
    await writeFile(file, parts.join(asInFile(new_text)));
    return `Made ${count(found, "replacement")} in ${given}.`;
  },
);

/** The lines of the file that share the most words with the piece, if they share half. */
function nearestMatch(text: string, piece: string): string {
  const wordsOf = (line: string): Set<string> => new Set(line.match(/\w+|\S/g));
  const lines = text.split(/\r?\n/);
  const own = lines.map(wordsOf);
  const wanted = piece.trim().split("\n").slice(0, MATCH_LINES).map(wordsOf);
  const likeness = (a: Set<string>, b = new Set<string>()): number =>
    (2 * [...a].filter((word) => b.has(word)).length + 1) / (a.size + b.size + 1);
  const scores = own.map((_, start) => wanted.reduce((sum, words, at) => sum + likeness(words, own[start + at]), 0));
  const best = scores.reduce((a, b) => Math.max(a, b));
  if (best < wanted.length / 2) return "";
  const start = scores.indexOf(best);
  const shown = lines.slice(start, start + wanted.length).map((line) => shortened(line, LINE_CHARACTERS));
  return `\nThe nearest match starts at line ${start + 1}:\n${shown.join("\n")}`;
}

const listDirTool = defineTool(
  "list_dir",
  "List a folder. Folders end in a slash.",
  { path: Path.optional() },
  async ({ path: given = "." }, { assignment }) => {
    const entries = await readdir(await confine(assignment, given), { withFileTypes: true });
    const names = entries
      .filter(({ name }) => name !== ".git")
      .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
    return names.sort().join("\n") || "(empty folder)";
  },
);

export const READING_TOOLS: readonly Tool[] = [readFileTool, listDirTool, SEARCH_FILES];
export const FILE_TOOLS: readonly Tool[] = [readFileTool, writeFileTool, editFileTool, listDirTool, SEARCH_FILES];
