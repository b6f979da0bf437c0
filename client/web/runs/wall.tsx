// The status wall. Each state has a sign and a word, as well as a colour.
import type { ReactNode } from "react";
import type { Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { standingOf } from "../../../shared/view/describe.ts";
import { liveCards } from "../../../shared/view/run-view.ts";
import { CELL_SIGNS, type Cell, cellOf, landingQueue, tally } from "../../../shared/view/standing.ts";
import { Link } from "../parts/basics.tsx";
import { href } from "../route.ts";

export const CELL_INK: Record<Cell, string> = {
  done: "text-good",
  unproven: "text-notable",
  active: "text-active",
  blocked: "text-bad",
  waiting: "text-quiet",
};

/** With more cards, a cell has room only for its id. */
const ROOMY = 24;

export function Wall({ run }: { run: Run }): ReactNode {
  const cards = liveCards(run.cards);
  const isRoomy = cards.length <= ROOMY;
  if (cards.length === 0)
    return <p className="text-quiet">{run.status === "planning" ? "The planner is at work." : "There is no plan."}</p>;
  const idWidth = Math.max(...cards.map(({ id }) => id.length));
  const width = isRoomy ? `max(9.5rem, ${idWidth + 13}ch)` : `${idWidth + 4}ch`;
  return (
    <ul
      className={`grid ${isRoomy ? "gap-2" : "max-h-96 gap-1 overflow-auto"}`}
      style={{ gridTemplateColumns: `repeat(auto-fill, minmax(min(${width}, 100%), 1fr))` }}
    >
      {cards.map((card) => {
        const cell = cellOf(card, run);
        return (
          <li key={card.id} className={CELL_INK[cell]}>
            <a
              href={href("run", run.id, card.id)}
              title={plain(`${card.id}: ${card.title} (${standingOf(run, card)})`)}
              className={`block h-full rounded-lg border border-current/35 bg-current/8 hover:bg-current/16 ${isRoomy ? "p-2.5" : "px-1.5 py-1"}`}
            >
              <span className="flex justify-between gap-2 text-xs">
                <span className="max-w-full shrink-0 truncate font-semibold">
                  {CELL_SIGNS[cell]} {card.id}
                </span>
                <span className={isRoomy ? "truncate" : "sr-only"}>
                  {cell === "blocked" ? "blocked" : standingOf(run, card)}
                </span>
              </span>
              {isRoomy && <span className="mt-1 line-clamp-2 text-ink">{plain(card.title)}</span>}
            </a>
          </li>
        );
      })}
    </ul>
  );
}

export function Legend({ run }: { run: Run }): ReactNode {
  return (
    <p className="flex flex-wrap gap-x-4 text-xs">
      {tally(run).map(([cell, count]) => (
        <span key={cell} className={CELL_INK[count > 0 ? cell : "waiting"]}>
          {CELL_SIGNS[cell]} {count} {cell}
        </span>
      ))}
    </p>
  );
}

export function ProgressBar({ run }: { run: Run }): ReactNode {
  return (
    <span aria-hidden className="mt-1 flex h-1.5 overflow-hidden rounded-full bg-line">
      {tally(run).map(([cell, count]) => (
        <span
          key={cell}
          className={cell === "waiting" ? "" : `${CELL_INK[cell]} bg-current`}
          style={{ flexGrow: count }}
        />
      ))}
    </span>
  );
}

export function LandingQueue({ run }: { run: Run }): ReactNode {
  const { batch, waiting } = landingQueue(run);
  const groups = Object.entries({ "Being swept together": batch, "Next in the queue": waiting });
  if (batch.length + waiting.length === 0) return null;
  return (
    <section aria-label="Landing queue" className="mt-4 flex flex-wrap gap-x-8 gap-y-1">
      {groups
        .filter(([, cards]) => cards.length > 0)
        .map(([label, cards]) => (
          <p key={label} className="flex flex-wrap gap-x-2">
            <span className="text-quiet">{label}</span>
            {cards.map(({ id }) => (
              <Link key={id} href={href("run", run.id, id)}>
                {id}
              </Link>
            ))}
          </p>
        ))}
    </section>
  );
}
