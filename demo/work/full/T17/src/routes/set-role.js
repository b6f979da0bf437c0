import { profileOf } from "../auth.js";
import { refuse } from "../refusal.js";
import { managerOf, ROLES } from "../roles.js";

export const method = "PUT";
export const path = /^\/accounts\/(?<id>\d+)\/role$/;

export function handle(request) {
  const manager = managerOf(request);
  const account = request.store.accounts.find(({ id }) => id === Number(request.params.id));
  if (!account) refuse(404, "no such account");
  // So there is always a manager left.
  if (account === manager) refuse(403, "you cannot change your own role");
  if (!ROLES.includes(request.body.role)) refuse(400, `role must be ${ROLES.join(" or ")}`);
  account.role = request.body.role;
  return { status: 200, body: profileOf(account) };
}
