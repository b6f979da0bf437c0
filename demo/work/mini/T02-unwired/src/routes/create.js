export const method = "POST";
export const path = /^\/expenses$/;

export function handle({ store, body: { description, amount } }) {
  const expense = { id: store.nextId++, description, amount };
  store.expenses.push(expense);
  return { status: 201, body: expense };
}
