import { same } from "../service.mjs";
import { fileAll, office } from "./office.mjs";

const { first } = await office();
const [bus, , lamp] = await fileAll(
  first,
  ["travel", "meals", "equipment"].map((category) => ({ category })),
);
for (const [category, ids] of Object.entries({ travel: [bus], equipment: [lamp], other: [] }))
  same(await first.listed(`category=${category}`), ids);
await first.refused(400, "GET /expenses?category=toys");
