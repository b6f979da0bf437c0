import test from "node:test";
import { createStore } from "../src/app.js";
import { handle } from "../src/routes/list.js";

test("lists the expenses", () => {
  handle({ store: createStore() });
});
