test("a body that is not a JSON object gets 400", async (t) => {
  for (const body of ["{", "[]", "null", "7"]) {
    assert.deepEqual(await send(t, "/health", { method: "POST", body }), [
      400,
      { error: "the body must be a JSON object" },
    ]);
  }
});
