import { visibleTo } from "./access.js";
import { callerOf } from "./auth.js";

/** The expenses that a request asks for and may see, latest first. */
export function select(request) {
  const visible = visibleTo(request.store, callerOf(request));
  return visible.sort((a, b) => b.date.localeCompare(a.date) || b.id - a.id);
}
