import assert from "node:assert/strict";
import test from "node:test";
import { createStore, respond } from "../src/app.js";

test("DELETE /expenses/:id removes the expense", () => {
  const store = createStore();
  respond(store, "POST", "/expenses", { description: "Tea", amount: 300 });
  assert.equal(respond(store, "DELETE", "/expenses/1").status, 204);
  assert.deepEqual(store.expenses, []);
});

test("an unknown id is 404", () => {
  assert.equal(respond(createStore(), "DELETE", "/expenses/7").status, 404);
});
