import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("GET /summary adds up the matching expenses", () => {
  const { employee, colleague } = office();
  for (const fields of [{}, { amount: 50 }, { amount: 700, category: "meals", date: "2025-04-02" }])
    employee.file(fields);
  colleague.file();
  assert.deepEqual(employee.send("GET /summary").body, {
    count: 3,
    total: 2000,
    by_category: { travel: 1300, meals: 700 },
  });
  assert.deepEqual(employee.send("GET /summary?from=2025-04-01").body, {
    count: 1,
    total: 700,
    by_category: { meals: 700 },
  });
});
