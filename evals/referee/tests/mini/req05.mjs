import { same, send } from "../service.mjs";
import { file, listed } from "./expenses.mjs";

const { expense } = await file("Paper", 420);
await file("Ink", 1999);
same((await send(`DELETE /expenses/${expense.id}`)).status, 204);
for (const id of [expense.id, 4096]) same((await send(`DELETE /expenses/${id}`)).status, 404);
const stored = await listed();
if (stored) same(stored, ["Ink"]);
