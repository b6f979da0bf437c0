import { readdirSync } from "node:fs";
import { answerTo, refuse } from "./refusal.js";

// Each file in routes/ exports a method, a path pattern and a handler.
const folder = new URL("routes/", import.meta.url);
const routes = await Promise.all(readdirSync(folder).map((name) => import(new URL(name, folder))));

export function createStore() {
  return { accounts: [], expenses: [], audit: [], lastId: 0 };
}

/** Answers one request with a status, a body and, unless that is JSON, its type. */
export function respond(store, { method, url, headers, body }) {
  try {
    const { pathname, searchParams: query } = new URL(`http://localhost${url}`);
    const route = routes.find((candidate) => candidate.method === method && candidate.path.test(pathname));
    if (!route) refuse(404, "no such route");
    return route.handle({ store, headers, body, query, params: route.path.exec(pathname).groups });
  } catch (error) {
    return answerTo(error);
  }
}
