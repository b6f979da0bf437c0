import { findExpense } from "../access.js";
import { record } from "../audit.js";
import { refuse } from "../refusal.js";
import { managerOf } from "../roles.js";

export const method = "POST";
export const path = /^\/expenses\/(?<id>\d+)\/(?<decision>approve|reject)$/;

export function handle(request) {
  const manager = managerOf(request);
  const expense = findExpense(request.store, manager, request.params.id);
  if (expense.owner === manager.id) refuse(403, "you cannot decide on your own expense");
  if (expense.status !== "pending") refuse(409, `the expense is already ${expense.status}`);
  expense.status = request.params.decision === "approve" ? "approved" : "rejected";
  record(request.store, expense.status, expense, manager);
  return { status: 200, body: expense };
}
