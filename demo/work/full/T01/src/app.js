import { createServer } from "node:http";
import { readBody } from "./body.js";
import { answerTo } from "./refusal.js";
import { createStore, respond } from "./router.js";

export function createApp() {
  const store = createStore();
  return createServer(async (request, response) => {
    const { method, url, headers } = request;
    const { status, body, type } = await readBody(request)
      .then((sent) => respond(store, { method, url, headers, body: sent }))
      .catch(answerTo);
    response.writeHead(status, { "content-type": type ?? "application/json" });
    response.end(type ? body : JSON.stringify(body));
  });
}
