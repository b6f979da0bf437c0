import { holds, same } from "../service.mjs";
import { fileAll, office, stranger } from "./office.mjs";

const { head, first, second, third } = await office();
const [middle, old, late, twin] = await fileAll(
  first,
  ["06", "01", "09", "06"].map((month) => ({ date: `2024-${month}-12` })),
);
const other = (await second.file({ date: "2024-07-01" })).id;
same(await first.listed(), [late, twin, middle, old]);
same(await head.listed(), [late, other, twin, middle, old]);
for (const [{ call }, count] of [
  [head, 5],
  [first, 4],
  [third, 0],
])
  holds((await call("GET /expenses")).body, { count });
await stranger.refused(401, "GET /expenses");
