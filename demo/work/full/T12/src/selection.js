import { visibleTo } from "./access.js";
import { callerOf } from "./auth.js";
import { categoryOf } from "./fields.js";

/** The expenses that a request asks for and may see, latest first. */
export function select(request) {
  const visible = visibleTo(request.store, callerOf(request));
  const category = request.query.has("category") && categoryOf(request.query.get("category"));
  return visible
    .filter((expense) => !category || expense.category === category)
    .sort((a, b) => b.date.localeCompare(a.date) || b.id - a.id);
}
