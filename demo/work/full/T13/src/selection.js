import { visibleTo } from "./access.js";
import { callerOf } from "./auth.js";
import { dayOf } from "./fields.js";

/** The expenses that a request asks for and may see, latest first. */
export function select(request) {
  const visible = visibleTo(request.store, callerOf(request));
  const [from, to] = ["from", "to"].map((name) => request.query.has(name) && dayOf(request.query.get(name)));
  return visible
    .filter(({ date }) => (!from || date >= from) && (!to || date <= to))
    .sort((a, b) => b.date.localeCompare(a.date) || b.id - a.id);
}
