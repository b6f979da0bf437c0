export function addExpense(store, owner, fields) {
  const expense = { id: ++store.lastId, owner: owner.id, ...fields, status: "pending" };
  store.expenses.push(expense);
  return expense;
}
