import assert from "node:assert/strict";
import { once } from "node:events";
import test from "node:test";
import { createApp } from "../src/app.js";

async function send(t, path, options) {
  const server = createApp();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, options);
  return [response.status, await response.json()];
}

test("GET /health says ok", async (t) => {
  assert.deepEqual(await send(t, "/health"), [200, { status: "ok" }]);
});

test("an unknown route is 404", async (t) => {
  assert.deepEqual(await send(t, "/nowhere"), [404, { error: "no such route" }]);
});
