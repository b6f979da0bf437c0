import { same, send } from "../service.mjs";
import { file, listed } from "./expenses.mjs";

same([await listed(), (await send("GET /expenses")).body.total], [[], 0]);
for (const [description, amount] of Object.entries({ Paper: 420, Ink: 1999, Tape: 75 }))
  await file(description, amount);
same([await listed(), (await send("GET /expenses")).body.total], [["Tape", "Ink", "Paper"], 2494]);
