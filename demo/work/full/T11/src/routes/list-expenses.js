import { select } from "../selection.js";

export const method = "GET";
export const path = /^\/expenses$/;

export function handle(request) {
  const expenses = select(request);
  return { status: 200, body: { expenses, count: expenses.length } };
}
