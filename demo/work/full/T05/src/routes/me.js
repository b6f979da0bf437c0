import { callerOf, profileOf } from "../auth.js";

export const method = "GET";
export const path = /^\/me$/;

export function handle(request) {
  return { status: 200, body: profileOf(callerOf(request)) };
}
