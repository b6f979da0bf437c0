import { refuse } from "./refusal.js";

export function callerOf({ store, headers }) {
  const token = /^Bearer (\S+)$/i.exec(headers.authorization ?? "")?.[1];
  return store.accounts.find((account) => account.token === token) ?? refuse(401, "a valid token is needed");
}

/** What may be shown of an account. */
export function profileOf({ id, name, role }) {
  return { id, name, role };
}
