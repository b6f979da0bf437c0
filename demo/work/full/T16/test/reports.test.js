test("GET /expenses.csv exports the matching expenses, quoted where needed", () => {
  const { employee } = office();
  for (const fields of [{}, { description: 'Taxi, "express"' }, { category: "meals" }]) employee.file(fields);
  const { status, type, body } = employee.send("GET /expenses.csv?category=travel");
  assert.deepEqual([status, type], [200, "text/csv; charset=utf-8"]);
  assert.deepEqual(body.split("\r\n"), [
    "id,date,category,description,amount,status",
    '5,2025-03-10,travel,"Taxi, ""express""",1250,pending',
    "4,2025-03-10,travel,Train,1250,pending",
    "",
  ]);
});
