import { holds } from "../service.mjs";
import { BUS, office } from "./office.mjs";

const { first } = await office();
for (const amount of [-1, 0, 2.25, "40", null, undefined])
  await first.refused(400, "POST /expenses", { ...BUS, amount });
for (const description of ["", "  ", 12, undefined])
  await first.refused(400, "POST /expenses", { ...BUS, description });
holds(await first.file({ amount: 1 }), { amount: 1 });
