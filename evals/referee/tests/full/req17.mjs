import { holds, same } from "../service.mjs";
import { office } from "./office.mjs";

const { head, first, second } = await office();
const roleOf = ({ id }) => `PUT /accounts/${id}/role`;
await first.refused(403, roleOf(second), { role: "manager" });
await head.refused(404, roleOf({ id: 4096 }), { role: "manager" });
await head.refused(400, roleOf(first), { role: "owner" });
const { status, body } = await head.call(roleOf(first), { role: "manager" });
holds({ ...body, status }, { status: 200, id: first.id, name: first.name, role: "manager" });
for (const manager of [head, first]) await manager.refused(403, roleOf(manager), { role: "employee" });
same((await first.call(roleOf(head), { role: "employee" })).status, 200);
await head.refused(403, roleOf(second), { role: "manager" });
