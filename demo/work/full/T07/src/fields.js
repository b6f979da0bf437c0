/** What a caller may set of an expense. */
export function fieldsOf({ description, amount, category, date }) {
  return { description, amount, category, date };
}
