import { refuse } from "./refusal.js";

/** What a caller may set of an expense. */
export function fieldsOf({ description, amount, category, date }) {
  if (!Number.isSafeInteger(amount) || amount <= 0) refuse(400, "amount must be a whole number above 0");
  if (typeof description !== "string" || !description.trim()) refuse(400, "description must not be blank");
  return { description, amount, category, date };
}
