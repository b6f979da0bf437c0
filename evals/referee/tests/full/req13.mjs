import { same } from "../service.mjs";
import { fileAll, office } from "./office.mjs";

const { first } = await office();
const [may, start, end, july] = await fileAll(
  first,
  ["05-31", "06-01", "06-30", "07-01"].map((day) => ({ date: `2024-${day}` })),
);
same(await first.listed("from=2024-06-01&to=2024-06-30"), [end, start]);
same([await first.listed("from=2024-07-01"), await first.listed("to=2024-05-31")], [[july], [may]]);
for (const query of ["from=2023-02-29", "to=soon"]) await first.refused(400, `GET /expenses?${query}`);
