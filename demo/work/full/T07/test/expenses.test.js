import assert from "node:assert/strict";
import test from "node:test";
import { office, TRAIN } from "../test-helpers/office.js";

test("POST /expenses stores the expense for its caller", () => {
  const { employee, stranger } = office();
  assert.deepEqual(employee.file({ owner: 1 }), { status: 201, body: { ...TRAIN, id: 4, owner: 2 } });
  assert.equal(stranger.file().status, 401);
});
