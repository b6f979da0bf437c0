import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const page = readFileSync(new URL("page.html", import.meta.url));

// Each file in routes/ exports a method, a path pattern and a handler.
const folder = new URL("routes/", import.meta.url);
const routes = await Promise.all(readdirSync(folder).map((name) => import(new URL(name, folder))));

/** Answers one request. A route that returns nothing has found nothing. */
export function respond(store, method, path, body) {
  const route = routes.find((candidate) => candidate.method === method && candidate.path.test(path));
  const result = route?.handle({ store, body, params: route.path.exec(path).groups });
  return result ?? { status: 404, body: { error: "not found" } };
}

export function createStore() {
  return { expenses: [], nextId: 1 };
}

export function createApp(store = createStore()) {
  return createServer(async (request, response) => {
    if (request.url === "/") return response.writeHead(200, { "content-type": "text/html" }).end(page);
    const result = await text(request)
      .then((body) => JSON.parse(body || "{}"))
      .then(
        (body) => respond(store, request.method, request.url.split("?")[0], body ?? {}),
        () => ({ status: 400, body: { error: "the body is not JSON" } }),
      );
    response.writeHead(result.status, { "content-type": "application/json" }).end(JSON.stringify(result.body));
  });
}
