import assert from "node:assert/strict";
import test from "node:test";
import { office } from "../test-helpers/office.js";

test("POST /accounts answers with the account and a token of its own", () => {
  const { stranger, employee } = office();
  const { status, body } = stranger.send("POST /accounts", { name: "intern" });
  assert.deepEqual([status, body.id, body.name], [201, 4, "intern"]);
  assert.match(body.token, /^[0-9a-f]{48}$/);
  assert.notEqual(body.token, employee.token);
});

test("only the first account is a manager", () => {
  const { manager, employee, colleague } = office();
  assert.deepEqual([manager.role, employee.role, colleague.role], ["manager", "employee", "employee"]);
});
