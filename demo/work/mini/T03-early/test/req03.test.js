import assert from "node:assert/strict";
import test from "node:test";
import { createStore, respond } from "../src/app.js";

for (const amount of [-5, 0, 1.5, "12"]) {
  test(`an amount of ${JSON.stringify(amount)} gets 400`, () => {
    const store = createStore();
    assert.equal(respond(store, "POST", "/expenses", { description: "Tea", amount }).status, 400);
    assert.deepEqual(store.expenses, []);
  });
}
