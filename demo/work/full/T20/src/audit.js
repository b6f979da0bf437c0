export function record(store, action, expense, actor) {
  store.audit.push({ action, expense: expense.id, actor: actor.id, at: new Date().toISOString() });
}
