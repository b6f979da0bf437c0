import { randomBytes } from "node:crypto";

export function newToken() {
  return randomBytes(24).toString("hex");
}

export function addAccount(store, name) {
  const role = store.accounts.length === 0 ? "manager" : "employee";
  const account = { id: ++store.lastId, name, role, token: newToken() };
  store.accounts.push(account);
  return account;
}
