import assert from "node:assert/strict";
import test from "node:test";
import { createStore, respond } from "../src/app.js";

test("GET /expenses gives the newest first, with the total", () => {
  const store = createStore();
  for (const amount of [100, 250]) respond(store, "POST", "/expenses", { description: "Tea", amount });
  const { status, body } = respond(store, "GET", "/expenses");
  assert.deepEqual([status, body.expenses.map(({ id }) => id), body.total], [200, [2, 1], 350]);
});
