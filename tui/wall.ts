// The status wall: one cell a card. Each state has a sign of its own, as well as a colour.

import type { Card, Run } from "../shared/protocol/run.ts";
import { inPages } from "../shared/util/lists.ts";
import { CELL_SIGNS, type Cell, cellOf, tally } from "../shared/view/standing.ts";
import { type Line, type Span, windowed } from "./lines.tsx";

export const SIGNS: Record<Cell, readonly ["good" | "notable" | "active" | "bad" | "quiet", string]> = {
  done: ["good", CELL_SIGNS.done],
  unproven: ["notable", CELL_SIGNS.unproven],
  active: ["active", CELL_SIGNS.active],
  blocked: ["bad", CELL_SIGNS.blocked],
  waiting: ["quiet", CELL_SIGNS.waiting],
};

export interface WallShape {
  /** Of a cell's id; 0 where there is room only for signs. */
  idWidth: number;
  perRow: number;
  rows: number;
}

export function wallShape(cards: readonly Card[], width: number, maxRows: number): WallShape {
  const longest = cards.reduce((most, { id }) => Math.max(most, id.length), 1);
  const labelled = Math.max(Math.floor(width / (longest + 4)), 1);
  const [idWidth, perRow] = cards.length <= labelled * maxRows ? [longest, labelled] : [0, Math.max(width - 2, 1)];
  return { idWidth, perRow, rows: Math.max(Math.min(Math.ceil(cards.length / perRow), maxRows), 1) };
}

export function wallLines(
  run: Run,
  cards: readonly Card[],
  chosen: number,
  { idWidth, perRow, rows }: WallShape,
): Line[] {
  const cell = (card: Card): Span => {
    const [tone, sign] = SIGNS[cellOf(card, run)];
    const label = idWidth > 0 ? `${sign} ${card.id.padEnd(idWidth)}` : sign;
    return [tone, card === cards[chosen] ? `[${label}]` : idWidth > 0 ? ` ${label} ` : label];
  };
  return windowed(inPages(cards, perRow), Math.floor(chosen / perRow), rows).map((row) => joined(row.map(cell)));
}

/** Neighbours of one tone become one span, so 500 cards cost little to draw. */
function joined(spans: readonly Span[]): Line {
  const line: Span[] = [];
  for (const span of spans) {
    const last = line.at(-1);
    if (typeof span !== "string" && last?.[0] === span[0]) line[line.length - 1] = [span[0], last[1] + span[1]];
    else line.push(span);
  }
  return line;
}

export function legend(run: Run): string {
  return tally(run)
    .map(([cell, count]) => `${CELL_SIGNS[cell]} ${count} ${cell}`)
    .join("  ");
}
