import assert from "node:assert/strict";
import test from "node:test";
import { createStore, respond } from "../src/app.js";

test("POST /expenses answers with the new expense", () => {
  const response = respond(createStore(), "POST", "/expenses", { description: "Train", amount: 1250 });
  assert.deepEqual(response, { status: 201, body: { id: 1, description: "Train", amount: 1250 } });
});

test("each expense gets its own id", () => {
  const store = createStore();
  const ids = [300, 400].map((amount) => respond(store, "POST", "/expenses", { description: "Tea", amount }).body.id);
  assert.deepEqual(ids, [1, 2]);
});
