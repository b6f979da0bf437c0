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
import { listFiles } from "../../ecosystems/list-files.ts";
import { remove } from "../../host/files.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RequirementRecord, RoleConfig, RunRecord } from "../../ledger/records.ts";
import { requirementOf } from "../../proof/checks/holdout.ts";
import type { RunFacts } from "../facts.ts";
import { needsPlanner, unplannedIn } from "../jobs/plan.ts";
import { holdCard } from "../moves.ts";
import { goOn, type NewOrder, recordOrders } from "../orders.ts";
import { uncover } from "../plan-edits.ts";
import { isLiveCard } from "../state/card.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { allowFor } from "./run.ts";
import { rolesNeeded } from "./start.ts";

type Checklist = RunRecord["checklist"];

export function ordersBetween(before: Checklist, after: Checklist, reason?: string): NewOrder[] {
  const ofRequirements = after.requirements.flatMap((now, index): NewOrder[] => {
    const old = before.requirements[index];
    const { id: about, text } = now;
    if (!old) return [{ kind: "add", about, text, reason }];
    if (now.dropped && !old.dropped) return [{ kind: "drop", about, text, reason: now.dropped.reason }];
    return now.revision === old.revision ? [] : [{ kind: "edit", about, ...differing(old, now), reason }];
  });
  const ofContext = { kind: "context", about: null, text: after.context, before: before.context, reason } as const;
  return [...ofRequirements, ...(after.context === before.context ? [] : [ofContext])];
}

/** The texts, with the heading, the details and the gate where those have changed. */
function differing(old: RequirementRecord, now: RequirementRecord): Pick<NewOrder, "text" | "before"> {
  const describe = ({ text, section, details, verify, keep }: RequirementRecord): string => {
    const parts = [
      text,
      old.section !== now.section && section && `under "${section}"`,
      old.details !== now.details && details,
      isNewGate(old, now) && verify && `${keep ? "check" : "verify"}: \`${verify}\``,
    ];
    return parts.filter(Boolean).join(" · ");
  };
  const before = describe(old);
  return { text: describe(now) === before ? `${before} · in the new context` : describe(now), before };
}

function isNewGate(old: RequirementRecord, now: RequirementRecord): boolean {
  return old.verify !== now.verify || old.keep !== now.keep;
}

/** Only a person drops a requirement, or replaces a gate that a person wrote. */
function refuseIfForAPerson({ run, cards }: Pick<RunFacts, "run" | "cards">, checklist: Checklist): void {
  const decisions = checklist.requirements.flatMap((now, index) => {
    const old = run.checklist.requirements[index];
    if (!old || old.dropped) return [];
    if (now.dropped) return `drop ${now.id}, "${old.text}"`;
    const planned = cards.find(({ own_gate, spec }) => own_gate && spec.covers.includes(now.id))?.spec.test_strategy;
    // New words go to the planner, which writes a gate of its own unless the item has one.
    const isReplanned = now.revision !== old.revision && !now.verify && !run.settings.gates_only;
    const gate = old.verify ?? planned;
    if (!gate || !(isNewGate(old, now) || isReplanned)) return [];
    return `replace the gate of ${now.id}, \`${gate}\`, with ${now.verify ? `\`${now.verify}\`` : "the planner's"}`;
  });
  if (decisions.length > 0)
    throw new ForemanError("confirmation_required", `Only a person can ${decisions.join(", or ")}.`, { decisions });
}

class PlannerNeeded extends Error {}

export async function applyChecklist(tx: Tx, runId: string, checklist: Checklist, reason?: string): Promise<void> {
  const orders = ordersBetween((await tx.runs.get(runId)).checklist, checklist, reason);
  const about = (...kinds: NewOrder["kind"][]): string[] =>
    orders.flatMap((order) => (kinds.includes(order.kind) && order.about) || []);
  const changed = about("edit", "drop");
  const dropped = about("drop");
  await tx.runs.update(runId, { checklist });
  if (orders.length === 0) return;
  for (const card of (await tx.cards.list(runId)).filter(isLiveCard)) {
    const own = card.spec.covers.filter((id) => changed.includes(id));
    if (own.length === 0) continue;
    const isSettled = card.status === "done" || !rulesOfPurpose(card).isInPlan;
    // An open card keeps its other requirements open, and its dependants waiting, until new cards take them over.
    const message = `It is to be planned again, as ${some(own)} changed.`;
    if (!isSettled) await holdCard(tx, card, { code: "outdated", message });
    await uncover(tx, card, isSettled ? own : dropped);
  }
  await recordOrders(tx, runId, orders);
  await allowFor(tx, runId, about("add", "edit").length);
  await goOn(tx, runId);
}

/** A run that began with a plan gets a planner if the change needs one, unless it is `--gates-only`. */
export async function reviseChecklist(
  { host, ledger }: Parts,
  run: RunRecord,
  checklist: Checklist,
  { caller, reason, relayed }: { caller: Caller; reason?: string | undefined; relayed?: boolean },
): Promise<void> {
  const { id, settings } = run;
  if (relayed) refuseIfForAPerson({ run, cards: await ledger.transact((tx) => tx.cards.list(id)) }, checklist);
  const orders = ordersBetween(run.checklist, checklist);
  const renewed = orders.flatMap(({ kind, about }) => ((kind === "add" || kind === "edit") && about) || []);
  if (settings.holdout) await renewHoldout(settings.holdout, runFolder(host.home, id).holdout, renewed);
  const apply = (roles: RoleConfig): Promise<void> =>
    ledger.transact(async (tx) => {
      await tx.runs.update(id, { role_config: roles, cast: describeRoles(roles, settings) });
      await applyChecklist(tx, id, checklist, reason);
      if (!roles.players.planner && needsPlanner(await unplannedIn(tx, id))) throw new PlannerNeeded();
    });
  try {
    await apply(run.role_config);
  } catch (error) {
    if (!(error instanceof PlannerNeeded)) throw error;
    if (settings.gates_only) {
      const message = `An item with no gate needs a planner. Give it one with --verify: ${id} is --gates-only, and has none.`;
      throw new ForemanError("invalid_input", message);
    }
    const access = await accessOf(caller, host.home);
    const roles = await chooseBackends(rolesNeeded(settings, false), settings, access, run.role_config);
    await requirePrices(roles, settings, access, host.home.prices);
    await keepAccess(host.home, id, access);
    await apply(roles);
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
