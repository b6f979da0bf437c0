import { text } from "node:stream/consumers";
import { refuse } from "./refusal.js";

export async function readBody(request) {
  const body = parse((await text(request)) || "{}");
  if (typeof body !== "object" || body === null || Array.isArray(body)) refuse(400, "the body must be a JSON object");
  return body;
}

function parse(json) {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}
