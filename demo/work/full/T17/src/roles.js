import { callerOf } from "./auth.js";
import { refuse } from "./refusal.js";

export const ROLES = ["manager", "employee"];

/** The caller, who must be a manager. */
export function managerOf(request) {
  const caller = callerOf(request);
  return caller.role === "manager" ? caller : refuse(403, "only a manager may do this");
}
