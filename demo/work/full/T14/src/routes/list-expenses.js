import { refuse } from "../refusal.js";
import { select } from "../selection.js";

export const method = "GET";
export const path = /^\/expenses$/;

export function handle(request) {
  const matches = select(request);
  const limit = wholeNumber(request.query.get("limit") ?? "20");
  const offset = wholeNumber(request.query.get("offset") ?? "0");
  if (limit < 1 || limit > 100) refuse(400, "limit must be 1 to 100");
  return { status: 200, body: { expenses: matches.slice(offset, offset + limit), count: matches.length } };
}

function wholeNumber(text) {
  return /^\d+$/.test(text) ? Number(text) : refuse(400, "limit and offset must be whole numbers");
}
