import { holds, same } from "../service.mjs";
import { file, listed } from "./expenses.mjs";

const [paper, ink] = [await file("Paper", 420), await file("Ink", 1999)];
same([paper.status, ink.status], [201, 201]);
holds(paper.expense, { description: "Paper", amount: 420 });
holds(ink.expense, { description: "Ink", amount: 1999 });
same(new Set([paper.expense.id, ink.expense.id, undefined]).size, 3);
const stored = await listed();
if (stored) same(stored.sort(), ["Ink", "Paper"]);
