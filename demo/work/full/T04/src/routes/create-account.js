import { addAccount } from "../accounts.js";
import { refuse } from "../refusal.js";

export const method = "POST";
export const path = /^\/accounts$/;

export function handle({ store, body: { name } }) {
  if (typeof name !== "string" || !name.trim()) refuse(400, "name must not be blank");
  if (store.accounts.some((other) => other.name.toLowerCase() === name.toLowerCase())) refuse(409, "name is taken");
  return { status: 201, body: addAccount(store, name) };
}
