import { text } from "node:stream/consumers";

export async function readBody(request) {
  return JSON.parse((await text(request)) || "{}");
}
