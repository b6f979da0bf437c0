test("GET /me shows the caller, without the token", () => {
  const { employee } = office();
  assert.deepEqual(employee.send("GET /me"), { status: 200, body: { id: 2, name: "employee", role: "employee" } });
});

test("a missing or unknown token gets 401", () => {
  const { stranger, holderOf } = office();
  assert.deepEqual([stranger.send("GET /me").status, holderOf("guess").send("GET /me").status], [401, 401]);
});
