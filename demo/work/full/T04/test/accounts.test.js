test("a bad name gets 400, and a taken one 409", () => {
  const { store, stranger } = office();
  const statuses = [undefined, " ", 7, "Manager"].map((name) => stranger.send("POST /accounts", { name }).status);
  assert.deepEqual([statuses, store.accounts.length], [[400, 400, 400, 409], 3]);
});
