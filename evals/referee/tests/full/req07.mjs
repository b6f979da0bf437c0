import { holds, same } from "../service.mjs";
import { BUS, office, stranger } from "./office.mjs";

const { head, first, second } = await office();
let lastId = -1;
for (const [{ id, call }, amount] of [
  [first, 45],
  [second, 8100],
]) {
  const { status, body } = await call("POST /expenses", { ...BUS, amount, owner: head.id });
  same([status, Number.isInteger(body.id) && body.id > lastId], [201, true]);
  holds(body, { ...BUS, amount, owner: id });
  lastId = body.id;
}
await stranger.refused(401, "POST /expenses", BUS);
