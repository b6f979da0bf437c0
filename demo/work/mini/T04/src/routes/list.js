export const method = "GET";
export const path = /^\/expenses$/;

export function handle({ store: { expenses } }) {
  const total = expenses.reduce((sum, expense) => sum + expense.amount, 0);
  return { status: 200, body: { expenses: expenses.toReversed(), total } };
}
