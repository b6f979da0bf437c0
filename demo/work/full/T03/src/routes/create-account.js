import { addAccount } from "../accounts.js";

export const method = "POST";
export const path = /^\/accounts$/;

export function handle({ store, body }) {
  return { status: 201, body: addAccount(store, body.name) };
}
