import { styleText } from "node:util";
import type { News } from "../../shared/news.ts";
import { oneLine, plain } from "../../shared/text.ts";

export type Tone = News["tone"] | "command";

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

/** Lines up every column but the last, which is cut to fit. A cell is its text, or a tone and its text. */
export function table(rows: readonly (readonly (string | readonly [Tone, string])[])[], margin = ""): string {
  const textOf = (cell: (typeof rows)[number][number] | undefined): string =>
    oneLine((typeof cell === "string" ? cell : cell?.[1]) ?? "");
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => Math.max(...rows.map((row) => textOf(row[column]).length)));
  const room = Math.max(columns() - margin.length - widths.reduce((sum, width) => sum + width + 2, 0), 20);
  const render = (cell: (typeof rows)[number][number], column: number): string => {
    const text = column < widths.length ? textOf(cell).padEnd(widths[column] ?? 0) : oneLine(textOf(cell), room);
    return typeof cell === "string" ? text : paint(cell[0], text);
  };
  return rows.map((row) => (margin + row.map(render).join("  ")).trimEnd()).join("\n");
}

export function paragraphs(...parts: readonly (string | false | null)[]): string {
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
