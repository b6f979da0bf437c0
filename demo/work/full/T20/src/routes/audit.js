import { managerOf } from "../roles.js";

export const method = "GET";
export const path = /^\/audit$/;

export function handle(request) {
  managerOf(request);
  return { status: 200, body: { entries: request.store.audit } };
}
