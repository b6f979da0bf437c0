import { same } from "../service.mjs";
import { file, listed } from "./expenses.mjs";

for (const amount of [-1, 0, 2.25, "40", null, undefined])
  same([amount, (await file("Bad", amount)).status], [amount, 400]);
same((await file("Good", 1)).status, 201);
const stored = await listed();
if (stored) same(stored, ["Good"]);
