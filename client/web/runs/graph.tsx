// Which card waits for which.

import dagre from "@dagrejs/dagre";
import { type ReactNode, useMemo } from "react";
import type { Run } from "../../../shared/protocol/run.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { standingOf } from "../../../shared/view/describe.ts";
import { liveCards } from "../../../shared/view/run-view.ts";
import { CELL_SIGNS, cellOf } from "../../../shared/view/standing.ts";
import { href } from "../route.ts";
import { CELL_INK } from "./wall.tsx";

function nodeOf(id: string): { width: number; height: number } {
  return { width: Math.max(72, id.length * 8 + 30), height: 30 };
}

interface Point {
  x: number;
  y: number;
}

function layOut(needs: [id: string, depends_on: string[]][]): {
  width: number;
  height: number;
  at: Map<string, Point>;
  paths: string[];
} {
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: "LR",
    nodesep: 12,
    ranksep: 40,
    marginx: 4,
    marginy: 4,
    ranker: "tight-tree",
  });
  for (const [id] of needs) graph.setNode(id, nodeOf(id));
  for (const [id, parents] of needs)
    for (const parent of parents) if (graph.hasNode(parent)) graph.setEdge(parent, id, {});
  dagre.layout(graph);
  const at = new Map<string, Point>(needs.map(([id]) => [id, graph.node(id)]));
  const paths = graph.edges().map((edge) => {
    const from = graph.node(edge.v);
    const to = graph.node(edge.w);
    const between: Point[] = graph.edge(edge).points.slice(2, -2);
    const points = [{ x: from.x + from.width / 2, y: from.y }, ...between, { x: to.x - to.width / 2, y: to.y }];
    const curve = ({ x, y }: Point, index: number): string => {
      const last = points[index - 1];
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    };
    return points.map(curve).join("");
  });
  return { width: graph.graph().width ?? 0, height: graph.graph().height ?? 0, at, paths };
}

export function Graph({ run }: { run: Run }): ReactNode {
  const cards = liveCards(run.cards);
  // Cards change all the time, and their order hardly ever.
  const order = JSON.stringify(cards.map(({ id, depends_on }) => [id, depends_on]));
  const { width, height, at, paths } = useMemo(() => layOut(JSON.parse(order)), [order]);
  if (cards.length === 0) return null;
  return (
    <div className="max-h-[32rem] overflow-auto">
      <svg viewBox={`0 0 ${width} ${height}`} className="mx-auto" style={{ maxWidth: width, minWidth: width * 0.75 }}>
        <title>Each card waits for those to its left</title>
        <path d={paths.join("")} className="fill-none stroke-quiet/55" />
        {cards.map((card) => {
          const { x = 0, y = 0 } = at.get(card.id) ?? {};
          const cell = cellOf(card, run);
          const node = nodeOf(card.id);
          return (
            <a key={card.id} href={href("run", run.id, card.id)} className={CELL_INK[cell]}>
              <title>{`${oneLine(card.title)} (${standingOf(run, card)})`}</title>
              <rect
                x={x - node.width / 2}
                y={y - node.height / 2}
                {...node}
                rx={7}
                className="fill-current/10 stroke-current/60"
              />
              <text
                x={x}
                y={y}
                textAnchor="middle"
                dominantBaseline="central"
                className="fill-current font-semibold text-xs"
              >
                {CELL_SIGNS[cell]} {card.id}
              </text>
            </a>
          );
        })}
      </svg>
    </div>
  );
}
