import { refuse } from "./refusal.js";

const CATEGORIES = ["travel", "meals", "equipment", "other"];

/** What a caller may set of an expense. */
export function fieldsOf({ description, amount, category, date }) {
  if (!Number.isSafeInteger(amount) || amount <= 0) refuse(400, "amount must be a whole number above 0");
  if (typeof description !== "string" || !description.trim()) refuse(400, "description must not be blank");
  return { description, amount, category: categoryOf(category), date: dayOf(date) };
}

export function categoryOf(value) {
  return CATEGORIES.includes(value) ? value : refuse(400, `category must be one of ${CATEGORIES.join(", ")}`);
}

/** Date turns 30 February into a day in March, so the text has to survive the round trip. */
export function dayOf(value) {
  const isDay = typeof value === "string" && new Date(`${value}T00:00Z`).toJSON()?.slice(0, 10) === value;
  return isDay ? value : refuse(400, "a date must be a day of the calendar, as YYYY-MM-DD");
}
