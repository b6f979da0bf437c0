test("only its owner removes an expense, and only while it is pending", () => {
  const { store, manager, employee, colleague } = office();
  const [pending, decided] = [employee.file().body.id, employee.file().body.id];
  manager.send(`POST /expenses/${decided}/approve`);
  const remove = (caller, id) => caller.send(`DELETE /expenses/${id}`).status;
  assert.deepEqual([remove(colleague, pending), remove(manager, pending), remove(employee, decided)], [404, 403, 409]);
  assert.deepEqual([remove(employee, pending), store.expenses.map(({ id }) => id)], [204, [decided]]);
});
