import { holds, same } from "../service.mjs";
import { fileAll, office } from "./office.mjs";

const { first } = await office();
const ids = (
  await fileAll(
    first,
    Array.from({ length: 23 }, (_, index) => ({ date: `${2001 + index}-06-12` })),
  )
).reverse();
same(await first.listed(), ids.slice(0, 20));
same(await first.listed("limit=3&offset=5"), ids.slice(5, 8));
same([await first.listed("limit=100"), await first.listed("offset=23")], [ids, []]);
holds((await first.call("GET /expenses?limit=1")).body, { count: 23 });
for (const query of ["limit=0", "limit=101", "limit=1.5", "limit=some", "offset=-1", "offset=some"])
  await first.refused(400, `GET /expenses?${query}`);
