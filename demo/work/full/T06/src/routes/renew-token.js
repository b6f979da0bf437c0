import { newToken } from "../accounts.js";
import { callerOf } from "../auth.js";

export const method = "POST";
export const path = /^\/tokens$/;

export function handle(request) {
  const caller = callerOf(request);
  caller.token = newToken();
  return { status: 201, body: { token: caller.token } };
}
