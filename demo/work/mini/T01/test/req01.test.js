import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { json } from "node:stream/consumers";
import test from "node:test";
import { createApp, createStore, respond } from "../src/app.js";

test("GET /health says ok", async (t) => {
  const server = createApp();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const [response] = await once(get(`http://127.0.0.1:${server.address().port}/health`), "response");
  assert.deepEqual([response.statusCode, await json(response)], [200, { status: "ok" }]);
});

test("an unknown route is 404", () => {
  assert.equal(respond(createStore(), "GET", "/nowhere").status, 404);
});
