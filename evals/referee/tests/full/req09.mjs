import { holds } from "../service.mjs";
import { BUS, office } from "./office.mjs";

const { first } = await office();
for (const category of ["toys", "", 3, undefined]) await first.refused(400, "POST /expenses", { ...BUS, category });
for (const date of ["2023-02-29", "2024-04-31", "2024-13-01", "2024-6-1", "June", 20240612, undefined])
  await first.refused(400, "POST /expenses", { ...BUS, date });
for (const category of ["travel", "meals", "equipment", "other"])
  holds(await first.file({ category, date: "2024-02-29" }), { category, date: "2024-02-29" });
