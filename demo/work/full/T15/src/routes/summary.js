import { select } from "../selection.js";

export const method = "GET";
export const path = /^\/summary$/;

export function handle(request) {
  const summary = { count: 0, total: 0, by_category: {} };
  for (const { amount, category } of select(request)) {
    summary.count += 1;
    summary.total += amount;
    summary.by_category[category] = (summary.by_category[category] ?? 0) + amount;
  }
  return { status: 200, body: summary };
}
