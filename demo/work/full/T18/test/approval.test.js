import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("a manager decides on an expense, once", () => {
  const { manager, employee } = office();
  for (const [decision, status] of [
    ["approve", "approved"],
    ["reject", "rejected"],
  ]) {
    const { body } = employee.file();
    assert.deepEqual(manager.send(`POST /expenses/${body.id}/${decision}`), { status: 200, body: { ...body, status } });
    assert.equal(manager.send(`POST /expenses/${body.id}/approve`).status, 409);
  }
});

test("nobody decides on their own expense, or on one that is not there", () => {
  const { manager, employee } = office();
  for (const owner of [manager, employee])
    assert.equal(owner.send(`POST /expenses/${owner.file().body.id}/approve`).status, 403);
  assert.equal(manager.send("POST /expenses/99/reject").status, 404);
});
