// The record of what a person has changed in a run.

import type { Order } from "../../shared/protocol/run.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { USER_SAYS } from "../roles/prompt.ts";
import { moveRun } from "./moves.ts";

export type NewOrder = Omit<Order, "at">;

/** Comes after the changes that the orders make, as its event carries the result. */
export async function recordOrders(tx: Tx, runId: string, given: readonly NewOrder[]): Promise<void> {
  const orders = given.map((order) => ({ ...order, at: tx.now }));
  const run = await tx.runs.update(runId, { orders: [...(await tx.runs.get(runId)).orders, ...orders] });
  const { requirements, cards } = await runView(tx, run);
  await tx.emit(runId, { type: "ordered", orders, requirements, cards });
}

/** A run that had come to its end goes on by itself. One that was stopped stays stopped. */
export async function goOn(tx: Tx, runId: string): Promise<void> {
  const run = await tx.runs.get(runId);
  if (run.status === "complete") await moveRun(tx, run, "reopen");
  else if (run.status === "blocked" || run.status === "awaiting_approval") await moveRun(tx, run, "resume");
}

/** What every new card starts with. */
export function notesOfRun({ orders }: RunRecord): string[] {
  return orders.flatMap(({ kind, about, text }) => (kind === "note" && about === null ? USER_SAYS.run + text : []));
}

/** The tips that a rebase has replaced. Their commits were Foreman's own. */
export function formerTips({ orders }: RunRecord): string[] {
  return orders.flatMap(({ kind, before }) => (kind === "rebased" && before) || []);
}
