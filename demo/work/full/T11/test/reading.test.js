test("GET /expenses lists what the caller may see, latest first", () => {
  const { manager, employee, colleague } = office();
  const [first, older, second] = ["2025-03-10", "2025-03-01", "2025-03-10"].map((date) => employee.file({ date }).body);
  colleague.file();
  assert.deepEqual(employee.send("GET /expenses"), {
    status: 200,
    body: { expenses: [second, first, older], count: 3 },
  });
  assert.equal(manager.send("GET /expenses").body.count, 4);
});
