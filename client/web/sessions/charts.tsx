import { type ReactNode, useState } from "react";
import type { Cost, CostGroup } from "../../../shared/protocol/sessions.ts";
import { addDays, dayIn, daysBetween } from "../../../shared/util/days.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { count, plain } from "../../../shared/util/text.ts";
import { describeCost, describeGroup, describeSpend, leadingGroups } from "../../../shared/view/describe.ts";
import { Button } from "../parts/basics.tsx";

const MOST_COLUMNS = 90;
const SHARES = 8;

function spendOf({ total_cost_usd, unpriced_count }: CostGroup): string {
  return describeSpend(total_cost_usd, unpriced_count === 0);
}

/** From the period's first day to today, so that a gap shows as one. Over a long time, a column takes several days. */
function columnsOf({ groups, first_day, timezone }: Cost): (CostGroup & { day: string })[] {
  const days = [dayIn(timezone, Date.now()), ...groups.flatMap(({ day }) => day ?? [])].sort();
  const [first = "", last = ""] = [first_day ?? days[0], days.at(-1)];
  const span = daysBetween(first, last) + 1;
  const step = Math.ceil(span / MOST_COLUMNS);
  const byColumn = grouped(groups, ({ day = "" }) => Math.floor(daysBetween(first, day) / step));
  return Array.from({ length: Math.ceil(span / step) }, (_, index) => {
    const sum = (key: "total_cost_usd" | "session_count" | "unpriced_count"): number =>
      byColumn.get(index)?.reduce((total, group) => total + group[key], 0) ?? 0;
    const [from, to] = [index * step, Math.min((index + 1) * step, span) - 1].map((days) => addDays(first, days));
    return {
      day: from === to ? `${from}` : `${from} to ${to}`,
      total_cost_usd: sum("total_cost_usd"),
      session_count: sum("session_count"),
      unpriced_count: sum("unpriced_count"),
    };
  });
}

export function DayChart({ cost }: { cost: Cost }): ReactNode {
  const columns = columnsOf(cost);
  const [pointedAt, point] = useState<string>();
  const most = Math.max(...columns.map(({ total_cost_usd }) => total_cost_usd));
  const shown = columns.find(({ day }) => day === pointedAt) ?? columns.findLast(({ session_count }) => session_count);
  return (
    <figure className="text-quiet text-xs">
      <p className="flex justify-between gap-3">
        <span>{most > 0 ? describeCost({ cost_usd: most }) : "No price is known for these sessions."}</span>
        <output className="text-ink">{shown && `${shown.day}: ${spendOf(shown)}`}</output>
      </p>
      <div aria-hidden className="flex h-36 items-end gap-px border-line border-y sm:gap-0.5">
        {columns.map(({ day, session_count, total_cost_usd, unpriced_count }) => (
          <div
            key={day}
            className={`flex h-full flex-1 items-end ${day === shown?.day ? "bg-ink/5" : ""}`}
            onPointerEnter={() => point(day)}
          >
            {session_count > 0 && (
              <span
                className={`mx-auto min-h-1 w-full max-w-24 rounded-t-sm ${unpriced_count > 0 ? "bg-notable" : "bg-active"}`}
                style={{ height: `${most && (total_cost_usd / most) * 100}%` }}
              />
            )}
          </div>
        ))}
      </div>
      <figcaption className="mt-1 flex justify-between gap-3">
        <span>{columns[0]?.day.slice(0, 10)}</span>
        <span>
          {cost.timezone}
          {cost.overall.unpriced_count > 0 && " · amber: a price is unknown"}
        </span>
        <span>{columns.at(-1)?.day.slice(-10)}</span>
      </figcaption>
      <details className="mt-2">
        <summary className="w-fit cursor-pointer">Each day's figures</summary>
        <ol className="mt-1 gap-8 text-ink tabular-nums sm:columns-2 lg:columns-3">
          {cost.groups.toReversed().map((group) => (
            <li key={group.day}>{`${group.day}: ${spendOf(group)} in ${count(group.session_count, "session")}`}</li>
          ))}
        </ol>
      </details>
    </figure>
  );
}

export function ShareChart({ cost }: { cost: Cost }): ReactNode {
  const [showsAll, showAll] = useState(false);
  const groups = leadingGroups(cost, showsAll ? cost.groups.length : SHARES);
  const most = Math.max(...groups.map(({ total_cost_usd }) => total_cost_usd)) || 1;
  return (
    <ul className="flex flex-col gap-2.5">
      {groups.map((group) => {
        const name = plain(describeGroup(group, cost.groups));
        return (
          <li key={name}>
            <p className="flex justify-between gap-3">
              <span>{name}</span>
              <span className="whitespace-nowrap tabular-nums">{spendOf(group)}</span>
            </p>
            <div aria-hidden className="mt-1 h-1.5 rounded-full bg-line">
              <div
                className="h-full rounded-full bg-active"
                style={{ width: `${(group.total_cost_usd / most) * 100}%` }}
              />
            </div>
          </li>
        );
      })}
      {cost.groups.length > groups.length && (
        <li>
          <Button onClick={() => showAll(true)}>Show {cost.groups.length - SHARES} more</Button>
        </li>
      )}
    </ul>
  );
}
