test("the list comes in pages", () => {
  const { employee } = office();
  const all = Array.from({ length: 21 }, () => employee.file().body).reverse();
  assert.deepEqual(employee.send("GET /expenses").body, { expenses: all.slice(0, 20), count: 21 });
  assert.deepEqual(employee.send("GET /expenses?limit=2&offset=4").body, { expenses: all.slice(4, 6), count: 21 });
  for (const query of ["limit=0", "limit=101", "limit=few", "offset=-1"]) {
    assert.equal(employee.send(`GET /expenses?${query}`).status, 400);
  }
});
