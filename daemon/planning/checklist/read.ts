import type { Checklist } from "../../../shared/protocol/checklist.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import { itemKind, readList } from "./layouts/list.ts";
import { findTables, readTables } from "./layouts/table.ts";
import { isTaskFile, readTaskFile } from "./layouts/task-files.ts";
import { findTasks, readTasks } from "./layouts/tasks.ts";
import { CODE_SPAN, splitLines, textOf } from "./lines.ts";
import { markMarkup } from "./markup.ts";
import { Reading } from "./reading.ts";
import { markSections } from "./sections.ts";
import { markVerbatim } from "./verbatim.ts";
import { Warnings } from "./warnings.ts";

const LIMITS = { characters: 8_000_000, lines: 50_000, requirements: 5000, depth: 100 };
/** Markers on one line, or an item that is indented by four columns for each level. */
const TOO_DEEP = new RegExp(
  `^(?:[ \\t]*(?:>|[-*+][ \\t]|\\d+[.)][ \\t])){${LIMITS.depth + 1}}|^[ \\t]{${LIMITS.depth * 4 + 1},}[-*+\\d]`,
);

const BOX = /\[ \]|☐/;

/**
 * Reads a checklist, as docs/checklists.md describes. Throws `empty_checklist` if nothing is left to do, and
 * `invalid_input` where a guess could lose an item or a gate.
 */
export function readChecklist(text: string): Checklist {
  const checklist = readItems(text);
  if (checklist.requirements.length > 0) return checklist;
  const advice = isTaskFile(text)
    ? "The file has no open task, so there is nothing to do."
    : checklist.skipped.length > 0
      ? "Every item of the checklist is ticked or cancelled, so there is nothing to do. Untick one, or add one."
      : 'The checklist has no requirements. Write one a line, such as "- [ ] Reject negative amounts".';
  throw new ForemanError("empty_checklist", [advice, ...checklist.warnings].join("\n"));
}

/** The same for a file in which nothing need be left. */
export function readItems(text: string): Checklist {
  const refuse = (limit: string): ForemanError => new ForemanError("invalid_input", `A checklist may ${limit}.`);
  if (text.length > LIMITS.characters)
    throw refuse(`have at most ${LIMITS.characters} characters. Split it into several runs`);
  const lines = text.split(/\r\n?|\n/);
  if (lines.length > LIMITS.lines) throw refuse(`have at most ${LIMITS.lines} lines. Split it into several runs`);
  const deep = lines.findIndex((line) => TOO_DEEP.test(line));
  if (deep >= 0) throw refuse(`nest at most ${LIMITS.depth} levels deep, and line ${deep + 1} goes deeper. Flatten it`);
  const checklist = readWithinLimits(text);
  if (checklist.requirements.length <= LIMITS.requirements) return checklist;
  throw refuse(
    `have at most ${LIMITS.requirements} requirements, and this has ${checklist.requirements.length}. Split it into several runs`,
  );
}

function readWithinLimits(text: string): Checklist {
  if (isTaskFile(text)) return readTaskFile(text);
  const warnings = new Warnings();
  const lines = splitLines(text);
  markVerbatim(lines, warnings);
  markMarkup(lines);
  markSections(lines);

  const reading = new Reading(lines, warnings);
  readLayout(reading);
  return reading.checklist();
}

/** Reads the first layout that the file has, and warns of what its author may think was read too. */
function readLayout(reading: Reading): void {
  const { lines, warnings } = reading;
  const kind = itemKind(lines);
  const tasks = findTasks(lines, kind);
  const tables = findTables(lines);
  const ofWork = tables.filter(({ listsWork }) => listsWork);
  const tablesWin = {
    checkbox: false,
    number: tables.some(({ status }) => status >= 0),
    bullet: ofWork.length > 0,
    line: tables.length > 0,
  }[kind];

  if (tasks.length > 0) readTasks(reading, tasks);
  else if (tablesWin) readTables(reading, ofWork.length > 0 ? ofWork : tables);
  else readList(reading, kind);

  // Beside real items, the checkboxes in a code block are an example.
  if (tasks.length > 0 || kind === "checkbox") warnings.clear("fencedBox");
  for (const { line } of (tablesWin ? tables : ofWork).flatMap(({ rows }) => rows)) {
    if (!reading.isTaken(line) && !BOX.test(line.body)) warnings.add("contextRow", line);
  }
  for (const line of tasks.length > 0 || tablesWin ? reading.left() : lines) {
    if (line.kind === "fence" || line.kind === "code") continue;
    const isShown =
      line.marker || line.kind === "row" || line.excludedBy === line || (kind === "line" && line.kind === "text");
    if (line.excludedBy && isShown && !reading.isTaken(line)) warnings.add("excluded", line);
    if (!line.excludedBy && BOX.test(textOf(line).replace(CODE_SPAN, ""))) warnings.add("strayBox", line);
  }
}
