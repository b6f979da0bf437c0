export const method = "DELETE";
export const path = /^\/expenses\/(?<id>\d+)$/;

export function handle({ store, params }) {
  const index = store.expenses.findIndex((expense) => expense.id === Number(params.id));
  if (index < 0) return undefined;
  store.expenses.splice(index, 1);
  return { status: 204 };
}
