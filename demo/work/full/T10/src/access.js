import { refuse } from "./refusal.js";

export function visibleTo(store, account) {
  return store.expenses.filter((expense) => account.role === "manager" || expense.owner === account.id);
}

/** An expense that the account may not see does not exist for it. */
export function findExpense(store, account, id) {
  return visibleTo(store, account).find((expense) => expense.id === Number(id)) ?? refuse(404, "no such expense");
}
