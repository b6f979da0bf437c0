import { visibleTo } from "./access.js";
import { callerOf } from "./auth.js";
import { categoryOf, dayOf } from "./fields.js";

/** The expenses that a request asks for and may see, latest first. */
export function select(request) {
  const visible = visibleTo(request.store, callerOf(request));
  const category = request.query.has("category") && categoryOf(request.query.get("category"));
  const [from, to] = ["from", "to"].map((name) => request.query.has(name) && dayOf(request.query.get(name)));
  return visible
    .filter((expense) => !category || expense.category === category)
    .filter(({ date }) => (!from || date >= from) && (!to || date <= to))
    .sort((a, b) => b.date.localeCompare(a.date) || b.id - a.id);
}
