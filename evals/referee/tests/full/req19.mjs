import { same } from "../service.mjs";
import { fileAll, office } from "./office.mjs";

const { head, first, second } = await office();
const [pending, approved, rejected] = await fileAll(first, [{}, {}, {}]);
await head.call(`POST /expenses/${approved}/approve`);
await head.call(`POST /expenses/${rejected}/reject`);
for (const id of [approved, rejected]) await first.refused(409, `DELETE /expenses/${id}`);
await head.refused(403, `DELETE /expenses/${pending}`);
await second.refused(404, `DELETE /expenses/${pending}`);
same((await first.call(`DELETE /expenses/${pending}`)).status, 204);
for (const id of [pending, 4096]) await first.refused(404, `DELETE /expenses/${id}`);
