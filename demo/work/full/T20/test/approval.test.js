test("a manager can read every change to an expense", () => {
  const { manager, employee } = office();
  for (const amount of [100, 200, 300]) employee.file({ amount });
  manager.send("POST /expenses/4/approve");
  manager.send("POST /expenses/5/reject");
  for (const id of [5, 6]) employee.send(`DELETE /expenses/${id}`);
  const { entries } = manager.send("GET /audit").body;
  assert.deepEqual(
    entries.map(({ action, expense, actor }) => `${actor} ${action} ${expense}`),
    ["2 created 4", "2 created 5", "2 created 6", "1 approved 4", "1 rejected 5", "2 deleted 6"],
  );
  assert.equal(new Date(entries[0].at).toISOString(), entries[0].at);
  assert.equal(employee.send("GET /audit").status, 403);
});
