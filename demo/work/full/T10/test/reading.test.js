import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("an expense is shown only to its owner and to managers", () => {
  const { manager, employee, colleague } = office();
  const { body } = employee.file();
  for (const reader of [employee, manager])
    assert.deepEqual(reader.send(`GET /expenses/${body.id}`), { status: 200, body });
  assert.equal(colleague.send(`GET /expenses/${body.id}`).status, 404);
  assert.equal(manager.send("GET /expenses/99").status, 404);
});
