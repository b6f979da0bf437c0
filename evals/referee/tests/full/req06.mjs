import { same } from "../service.mjs";
import { holderOf, office, stranger } from "./office.mjs";

const { first, second } = await office();
let holder = first;
for (let round = 0; round < 2; round++) {
  const { status, body } = await holder.call("POST /tokens");
  same(status, 201);
  await holder.refused(401, "POST /tokens");
  holder = holderOf(body.token);
}
for (const { call } of [holder, second]) same((await call("POST /tokens")).status, 201);
await stranger.refused(401, "POST /tokens");
