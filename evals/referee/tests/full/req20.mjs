import { same } from "../service.mjs";
import { fileAll, office } from "./office.mjs";

const { head, second } = await office();
const ids = await fileAll(second, [{}, {}, {}]);
await head.call(`POST /expenses/${ids[0]}/approve`);
await head.call(`POST /expenses/${ids[1]}/reject`);
await second.call(`DELETE /expenses/${ids[2]}`);
await second.refused(403, "GET /audit");
const { status, body } = await head.call("GET /audit");
same(status, 200);
same(
  body.entries.map(({ action, expense, actor }) => [action, expense, actor]),
  [
    ...ids.map((id) => ["created", id, second.id]),
    ["approved", ids[0], head.id],
    ["rejected", ids[1], head.id],
    ["deleted", ids[2], second.id],
  ],
);
for (const { at } of body.entries)
  same(/^\d{4}-\d\d-\d\dT/.test(at) && Math.abs(Date.parse(at) - Date.now()) < 600_000, true);
