test("POST /tokens replaces the caller's token", () => {
  const { employee, holderOf } = office();
  const { status, body } = employee.send("POST /tokens");
  assert.equal(status, 201);
  assert.equal(holderOf(body.token).send("GET /me").body.id, employee.id);
  assert.equal(employee.send("GET /me").status, 401);
});
