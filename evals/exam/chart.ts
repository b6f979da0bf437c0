import { XMLBuilder } from "fast-xml-parser";
import type { Share } from "./interval.ts";

export interface Bar {
  label: string;
  passed: Share;
  falseDone: Share;
}

const WIDTH = 720;
const LEFT = 160;
const SCALE = 500;
const TOP = 96;
const ROW = 62;
const THICKNESS = 20;
const SERIES = [
  { key: "passed", title: "Passed by the referee", fill: "#4c9bd6" },
  { key: "falseDone", title: "Called done, and failed", fill: "#e8833a" },
] as const;

/** Two bars a condition, each with its interval. */
export function chartOf(title: string, subtitle: string, bars: readonly Bar[]): string {
  const bottom = TOP + bars.length * ROW;
  const xOf = (share: number): number => Math.round(LEFT + share * SCALE);
  const label = (x: number, y: number, words: string, more: object = {}): object => ({ x, y, "#text": words, ...more });
  const ticks = [0, 0.25, 0.5, 0.75, 1];
  const drawn = bars.flatMap((bar, row) =>
    SERIES.map(({ key, fill }, index) => ({ ...bar[key], fill, y: TOP + row * ROW + index * (THICKNESS + 3) })),
  );
  const svg = {
    xmlns: "http://www.w3.org/2000/svg",
    viewBox: `0 0 ${WIDTH} ${bottom + 30}`,
    role: "img",
    "aria-label": `${title}. ${subtitle}`,
    "font-family": "sans-serif",
    "font-size": 13,
    rect: [
      { width: "100%", height: "100%", fill: "white" },
      ...ticks.map((tick) => ({ x: xOf(tick), y: TOP - 8, width: 1, height: bottom - TOP, fill: "#ddd" })),
      ...SERIES.map(({ fill }, index) => ({ x: LEFT + index * 190, y: 63, width: 12, height: 12, fill })),
      ...drawn.map(({ value, y, fill }) => ({ x: LEFT, y, width: xOf(value) - LEFT, height: THICKNESS, fill })),
    ],
    path: drawn.map(({ low, high, y }) => ({
      d: `M${xOf(low)} ${y + 6}v8m0 -4H${xOf(high)}m0 -4v8`,
      stroke: "#222",
      fill: "none",
    })),
    text: [
      label(16, 26, title, { "font-size": 17, "font-weight": "bold" }),
      label(16, 46, subtitle, { fill: "#555" }),
      ...SERIES.map((series, index) => label(LEFT + 18 + index * 190, 74, series.title)),
      label(LEFT + 390, 74, "Lines: 95% intervals", { fill: "#555" }),
      ...ticks.map((tick) =>
        label(xOf(tick), bottom + 10, `${100 * tick}%`, { "text-anchor": "middle", fill: "#555" }),
      ),
      ...bars.map((bar, row) => label(16, TOP + row * ROW + THICKNESS + 6, bar.label)),
      ...drawn.map(({ value, high, y }) => label(xOf(high) + 8, y + 15, `${Math.round(100 * value)}%`)),
    ],
  };
  // With no prefix, every plain value becomes an attribute. The builder escapes them all.
  return new XMLBuilder({ ignoreAttributes: false, attributeNamePrefix: "", format: true }).build({ svg });
}
