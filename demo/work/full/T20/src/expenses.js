import { record } from "./audit.js";

export function addExpense(store, owner, fields) {
  const expense = { id: ++store.lastId, owner: owner.id, ...fields, status: "pending" };
  store.expenses.push(expense);
  record(store, "created", expense, owner);
  return expense;
}
