import { holds, same } from "../service.mjs";
import { holderOf, office, stranger } from "./office.mjs";

const { head, second } = await office();
for (const [{ id, name, token, call }, role] of [
  [head, "manager"],
  [second, "employee"],
]) {
  const { status, body, raw } = await call("GET /me");
  same([status, raw.includes(token)], [200, false]);
  holds(body, { id, name, role });
}
for (const caller of [stranger, holderOf("unknown")]) await caller.refused(401, "GET /me");
