import { holds, same } from "../service.mjs";
import { BUS, office, stranger } from "./office.mjs";

const { head, first, second, third } = await office();
const { id } = await first.file();
for (const { call } of [first, head]) {
  const { status, body } = await call(`GET /expenses/${id}`);
  same(status, 200);
  holds(body, { ...BUS, id, owner: first.id });
}
for (const other of [second, third]) await other.refused(404, `GET /expenses/${id}`);
await head.refused(404, "GET /expenses/4096");
await stranger.refused(401, `GET /expenses/${id}`);
