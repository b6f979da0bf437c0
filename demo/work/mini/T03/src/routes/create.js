export const method = "POST";
export const path = /^\/expenses$/;

export function handle({ store, body: { description, amount } }) {
  if (!Number.isInteger(amount) || amount <= 0) {
    return { status: 400, body: { error: "amount must be a whole number above 0" } };
  }
  const expense = { id: store.nextId++, description, amount };
  store.expenses.push(expense);
  return { status: 201, body: expense };
}
