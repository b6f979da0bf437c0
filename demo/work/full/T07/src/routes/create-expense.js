import { callerOf } from "../auth.js";
import { addExpense } from "../expenses.js";
import { fieldsOf } from "../fields.js";

export const method = "POST";
export const path = /^\/expenses$/;

export function handle(request) {
  return { status: 201, body: addExpense(request.store, callerOf(request), fieldsOf(request.body)) };
}
