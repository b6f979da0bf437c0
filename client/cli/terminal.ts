import { styleText } from "node:util";
import { indent, oneLine, plain } from "../../shared/util/text.ts";
import type { Tone as SharedTone } from "../../shared/view/tone.ts";

export type Tone = SharedTone | "command";

const FORMATS = {
  good: "green",
  bad: "red",
  notable: "yellow",
  quiet: "dim",
  strong: "bold",
  command: "cyan",
} as const;

export const IS_LIVE: boolean = Boolean(process.stdout.isTTY) && process.env.TERM !== "dumb";

/** Takes any text, and never relies on colour alone. */
export function paint(tone: Tone, text: string): string {
  return IS_LIVE && !process.env.NO_COLOR
    ? styleText(FORMATS[tone], plain(text), { validateStream: false })
    : plain(text);
}

/** What a line may take up. A pipe gets it whole. */
export function columns(): number {
  return IS_LIVE ? process.stdout.columns || 80 : Number.POSITIVE_INFINITY;
}

/** A text, or a tone and a text. */
export type Cell = string | readonly [Tone, string];

interface Layout {
  /** The columns that hold figures, by their positions. */
  right?: readonly number[];
  /** Characters of each line that something else will take. */
  reserved?: number;
}

/** Lines up every column but the last, which is cut to fit. */
export function table(
  rows: readonly (readonly Cell[])[],
  margin = "",
  { right = [], reserved = 0 }: Layout = {},
): string {
  const texts = rows.map((row) => row.map((cell) => oneLine(typeof cell === "string" ? cell : cell[1])));
  const widths = (texts[0] ?? [])
    .slice(0, -1)
    .map((_, column) => texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const room = Math.max(columns() - margin.length - widths.reduce((sum, width) => sum + width + 2, reserved), 20);
  const render = (cell: Cell, text: string, column: number): string => {
    const width = widths[column];
    const fitted =
      width === undefined ? oneLine(text, room) : right.includes(column) ? text.padStart(width) : text.padEnd(width);
    return typeof cell === "string" ? fitted : paint(cell[0], fitted);
  };
  return rows
    .map((row, index) =>
      (margin + row.map((cell, column) => render(cell, texts[index]?.[column] ?? "", column)).join("  ")).trimEnd(),
    )
    .join("\n");
}

/** A table under column titles. With no rows it is empty. */
export function headed(
  titles: readonly string[],
  rows: readonly (readonly Cell[])[],
  right: readonly number[] = [],
): string {
  return rows.length > 0 ? table([titles.map((title) => ["quiet", title]), ...rows], "", { right }) : "";
}

/** One line for each label that has a value. Values are never cut, as people copy them. */
export function facts(values: Record<string, string | false | null | undefined>): string {
  const known = Object.entries(values).filter(([, value]) => value);
  const width = Math.max(...known.map(([label]) => label.length));
  return known.map(([label, value]) => `${paint("quiet", label.padEnd(width))}  ${oneLine(value || "")}`).join("\n");
}

/** Empty if the body is. */
export function section(title: string, body: string): string {
  return body && `${paint("strong", title)}\n${indent(body)}`;
}

export function suggestion(lead: string, ...commands: string[]): string {
  return `${lead}:\n${commands.map((command) => `  ${paint("command", command)}`).join("\n")}`;
}

export function paragraphs(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Never asks in a pipe, where the answer is no. */
export async function confirm(warning: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const prompt = (await import("node:readline/promises")).createInterface(process.stdin, process.stdout);
  const answer = await prompt.question(`${paint("notable", warning)}\nGo ahead? [y/N] `).catch(() => "");
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
