import assert from "node:assert/strict";
import test from "node:test";
import { office, TRAIN } from "../test-helpers/office.js";

test("POST /expenses stores the expense for its caller", () => {
  const { employee, stranger } = office();
  const body = { ...TRAIN, id: 4, owner: 2, status: "pending" };
  assert.deepEqual(employee.file({ owner: 1, status: "approved" }), { status: 201, body });
  assert.equal(stranger.file().status, 401);
});
