test("a manager sets the roles of other accounts", () => {
  const { manager, employee } = office();
  const set = (caller, id, role) => caller.send(`PUT /accounts/${id}/role`, { role });
  const refused = [
    set(employee, 3, "manager"),
    set(manager, 1, "employee"),
    set(manager, 99, "manager"),
    set(manager, 2, "owner"),
  ];
  assert.deepEqual(
    refused.map(({ status }) => status),
    [403, 403, 404, 400],
  );
  assert.deepEqual(set(manager, 2, "manager"), { status: 200, body: { id: 2, name: "employee", role: "manager" } });
  assert.equal(employee.send("GET /me").body.role, "manager");
});
