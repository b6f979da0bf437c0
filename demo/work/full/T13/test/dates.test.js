import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("the list can be narrowed to a range of days", () => {
  const { employee } = office();
  for (const date of ["2025-02-28", "2025-03-01", "2025-03-31", "2025-04-01"]) employee.file({ date });
  const days = (query) => employee.send(`GET /expenses?${query}`).body.expenses.map(({ date }) => date);
  assert.deepEqual(days("from=2025-03-01&to=2025-03-31"), ["2025-03-31", "2025-03-01"]);
  assert.deepEqual([days("from=2025-04-01"), days("to=2025-02-28")], [["2025-04-01"], ["2025-02-28"]]);
  assert.equal(employee.send("GET /expenses?to=soon").status, 400);
});
