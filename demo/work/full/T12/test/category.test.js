import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("the list can be narrowed to a category", () => {
  const { employee } = office();
  const [, lunch] = ["travel", "meals"].map((category) => employee.file({ category }).body);
  assert.deepEqual(employee.send("GET /expenses?category=meals").body, { expenses: [lunch], count: 1 });
  assert.equal(employee.send("GET /expenses?category=gifts").status, 400);
});
