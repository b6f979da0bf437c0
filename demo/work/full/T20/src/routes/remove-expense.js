import { findExpense } from "../access.js";
import { record } from "../audit.js";
import { callerOf } from "../auth.js";
import { refuse } from "../refusal.js";

export const method = "DELETE";
export const path = /^\/expenses\/(?<id>\d+)$/;

export function handle(request) {
  const { store, params } = request;
  const caller = callerOf(request);
  const expense = findExpense(store, caller, params.id);
  if (expense.owner !== caller.id) refuse(403, "only its owner may remove an expense");
  if (expense.status !== "pending") refuse(409, `the expense is already ${expense.status}`);
  store.expenses.splice(store.expenses.indexOf(expense), 1);
  record(store, "deleted", expense, caller);
  return { status: 204 };
}
