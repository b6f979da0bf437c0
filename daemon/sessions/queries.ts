// Listing sessions, and adding up their cost.

import type { Params } from "../../shared/protocol/methods.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import type { Cost, CostGroup, Session } from "../../shared/protocol/sessions.ts";
import { addDays, dayIn } from "../../shared/util/days.ts";
import { naturally } from "../../shared/util/text.ts";
import { nullIfNoRepo, openCheckout } from "../git/checkout.ts";
import type { Clock } from "../host/clock.ts";
import type { Period } from "../ledger/costs.ts";
import type { Parts } from "../ledger/parts.ts";
import { readPrices } from "../models/prices.ts";

export function ago(clock: Clock, age: string | undefined): string | undefined {
  return age && new Date(Math.max(clock.now().getTime() - durationMs(age), 0)).toISOString();
}

function periodOf(
  clock: Clock,
  { since, days, timezone }: Pick<Params<"session/cost">, "since" | "days" | "timezone">,
): Period {
  const first_day = days ? addDays(dayIn(timezone, clock.now().getTime()), 1 - days) : undefined;
  return { started_since: ago(clock, since), first_day, timezone };
}

export async function listSessions({ host, ledger }: Parts, request: Params<"session/list">): Promise<Session[]> {
  const { caller, project, source, unattached, text, limit } = request;
  const project_path = project && ((await openCheckout(project, caller.env).catch(nullIfNoRepo))?.root ?? project);
  const filter = { source, unattached, text, limit, project_path, ...periodOf(host.clock, request) };
  return ledger.transact((tx) => tx.sessions.list(filter));
}

export async function costOf({ host, ledger }: Parts, request: Params<"session/cost">): Promise<Cost> {
  // A price list that cannot be read would silently give other figures.
  await readPrices(host.home.prices);
  const { by, timezone } = request;
  const period = periodOf(host.clock, request);
  const [overall, groups] = await ledger.transact(
    async (tx) => [await tx.costs.overall(period), await tx.costs.groups(by, period)] as const,
  );
  const byIds = (a: CostGroup, b: CostGroup): number =>
    naturally(a.task_id ?? "", b.task_id ?? "") || naturally(a.chunk_id ?? "", b.chunk_id ?? "");
  if (by === "task" || by === "chunk") groups.sort(byIds);
  return { by, since: period.started_since ?? null, first_day: period.first_day ?? null, timezone, overall, groups };
}
