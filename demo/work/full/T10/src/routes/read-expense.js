import { findExpense } from "../access.js";
import { callerOf } from "../auth.js";

export const method = "GET";
export const path = /^\/expenses\/(?<id>\d+)$/;

export function handle(request) {
  return { status: 200, body: findExpense(request.store, callerOf(request), request.params.id) };
}
