import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

function testRefusals(field, values) {
  for (const value of values) {
    test(`${field} ${JSON.stringify(value)} gets 400`, () => {
      const { store, employee } = office();
      assert.deepEqual([employee.file({ [field]: value }).status, store.expenses], [400, []]);
    });
  }
}

testRefusals("amount", [0, -5, 1.5, "12"]);
testRefusals("description", [null, " "]);
