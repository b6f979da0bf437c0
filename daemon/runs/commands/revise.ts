// What a new checklist does to a run. The words and the grades change in one transaction, so no grade outlives its words.

import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import { some } from "../../../shared/util/text.ts";
import { requirePrices } from "../../agents/budget.ts";
import { chooseBackends, describeRoles } from "../../agents/role-config.ts";
import { accessOf, keepAccess } from "../../config/access.ts";
import { remove } from "../../host/files.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RequirementRecord, RunRecord } from "../../ledger/records.ts";
import { requirementOf } from "../../proof/checks/holdout.ts";
import { listFiles } from "../../workspaces/list-files.ts";
import { needsPlanner, unplannedIn } from "../jobs/plan.ts";
import { holdCard } from "../moves.ts";
import { goOn, type NewOrder, recordOrders } from "../orders.ts";
import { uncover } from "../plan-edits.ts";
import { isLiveCard } from "../state/card.ts";
import { allowFor } from "./run.ts";
import { rolesNeeded } from "./start.ts";

type Checklist = RunRecord["checklist"];

export function ordersBetween(before: Checklist, after: Checklist, reason?: string): NewOrder[] {
  const ofRequirements = after.requirements.flatMap((now, index): NewOrder[] => {
    const [old, about, text] = [before.requirements[index], now.id, now.text];
    if (!old) return [{ kind: "add", about, text, reason }];
    if (now.dropped && !old.dropped) return [{ kind: "drop", about, text, reason: now.dropped.reason }];
    return now.revision === old.revision ? [] : [{ kind: "edit", about, ...differing(old, now), reason }];
  });
  const ofContext = { kind: "context", about: null, text: after.context, before: before.context, reason } as const;
  return [...ofRequirements, ...(after.context === before.context ? [] : [ofContext])];
}

/** The texts, with the gate and the details where those have changed. */
function differing(old: RequirementRecord, now: RequirementRecord): Pick<NewOrder, "text" | "before"> {
  const isNewGate = old.verify !== now.verify || old.keep !== now.keep;
  const describe = ({ text, details, verify, keep }: RequirementRecord): string =>
    [text, old.details !== now.details && details, isNewGate && verify && `${keep ? "check" : "verify"}: \`${verify}\``]
      .filter(Boolean)
      .join(" · ");
  return { text: describe(now), before: describe(old) };
}

class PlannerNeeded extends Error {}

export async function applyChecklist(tx: Tx, runId: string, checklist: Checklist, reason?: string): Promise<void> {
  const orders = ordersBetween((await tx.runs.get(runId)).checklist, checklist, reason);
  const about = (...kinds: NewOrder["kind"][]): string[] =>
    orders.flatMap((order) => (kinds.includes(order.kind) && order.about) || []);
  const [changed, dropped] = [about("edit", "drop"), about("drop")];
  await tx.runs.update(runId, { checklist });
  if (orders.length === 0) return;
  for (const card of (await tx.cards.list(runId)).filter(isLiveCard)) {
    const own = card.spec.covers.filter((id) => changed.includes(id));
    if (own.length === 0) continue;
    const isSettled = card.status === "done" || card.spec.replays !== undefined;
    // An open card keeps its other requirements open, and its dependants waiting, until new cards take them over.
    const message = `It is to be planned again, as ${some(own)} changed.`;
    if (!isSettled) await holdCard(tx, card, { code: "outdated", message });
    await uncover(tx, card, isSettled ? own : dropped);
  }
  await recordOrders(tx, runId, orders);
  await allowFor(tx, runId, about("add", "edit").length);
  await goOn(tx, runId);
}

/** A run that began with a plan has no planner, and gets one if the change needs it. Otherwise nothing changes. */
export async function reviseChecklist(
  { host, ledger }: Parts,
  run: RunRecord,
  checklist: Checklist,
  { caller, reason }: { caller: Caller; reason?: string | undefined },
): Promise<void> {
  const { id, settings } = run;
  const orders = ordersBetween(run.checklist, checklist);
  const renewed = orders.flatMap(({ kind, about }) => ((kind === "add" || kind === "edit") && about) || []);
  if (settings.holdout) await renewHoldout(settings.holdout, runFolder(host.home, id).holdout, renewed);
  const apply = (casting: RunRecord["casting"]): Promise<void> =>
    ledger.transact(async (tx) => {
      await tx.runs.update(id, { casting, cast: describeRoles(casting, settings) });
      await applyChecklist(tx, id, checklist, reason);
      if (!casting.players.planner && needsPlanner(await unplannedIn(tx, id))) throw new PlannerNeeded();
    });
  try {
    await apply(run.casting);
  } catch (error) {
    if (!(error instanceof PlannerNeeded)) throw error;
    const access = await accessOf(caller, host.home);
    const casting = await chooseBackends(rolesNeeded(settings, false), settings, access, run.casting).catch(
      (refusal: unknown) => {
        if (!(refusal instanceof ForemanError) || !settings.gates_only) throw refusal;
        const advice = "An item with no gate needs a planner. Give it one with --verify, or get a model.";
        throw new ForemanError(refusal.code, `${advice}\n${refusal.message}`);
      },
    );
    await requirePrices(casting, settings, access, host.home.prices);
    await keepAccess(host.home, id, access);
    await apply(casting);
  }
}

/** The held-out tests of these requirements are copied anew, as the old ones were written for other words. */
async function renewHoldout(source: string, copy: string, requirements: readonly string[]): Promise<void> {
  if (!existsSync(source)) return;
  const ownIn = async (folder: string): Promise<string[]> =>
    (await listFiles(folder)).flatMap((file) =>
      requirements.includes(requirementOf(file) ?? "") ? path.relative(folder, file) : [],
    );
  const fresh = await ownIn(source);
  for (const file of fresh) await cp(path.join(source, file), path.join(copy, file), { dereference: true });
  for (const file of await ownIn(copy)) if (!fresh.includes(file)) await remove(path.join(copy, file));
}
