import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { sharedWorld } from "../support/world.ts";

const KEY = "sk-invented-for-this-test-1234";
const world = sharedWorld();

async function serve() {
  const served = world.spawn("foreman", ["ui", "--no-browser", "--port", "0"], {
    env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: "http://127.0.0.1:9" },
  });
  const { ui } = JSON.parse((await served.printed(/.*\n/))[0]);
  const ask = async (path: string, headers: object = { authorization: `Bearer ${ui.token}` }, body?: object) => {
    const sent = request({
      host: ui.host,
      port: ui.port,
      path,
      headers: { ...headers },
      method: body ? "POST" : "GET",
      agent: false,
    });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const bytes = await buffer(response);
    return {
      status: response.statusCode,
      headers: response.headers,
      text: bytes.toString(),
      json: () => JSON.parse(bytes.toString()),
    };
  };
  return { ...served, ui, ask };
}

test("no token, a foreign Origin and a foreign Host are refused, on every route and on the WebSocket", async () => {
  const { ui, ask, child, done } = await serve();
  const authorization = `Bearer ${ui.token}`;
  const cases = [
    [{}, 401],
    [{ authorization: "Bearer wrong" }, 401],
    [{ authorization, origin: "http://example.test" }, 403],
    [{ authorization, origin: "null" }, 403],
    [{ authorization, host: `example.test:${ui.port}` }, 403],
  ] as const;
  for (const [headers, status] of cases) {
    for (const path of ["/", "/console.js", "/api/config", "/api/runs"])
      expect((await ask(path, headers)).status).toBe(status);
    expect((await ask("/api/runs", headers, { requirements: "- x", mock: true })).status).toBe(status);
    const [error] = await once(new WebSocket(`ws://${ui.host}:${ui.port}/rpc`, { headers }), "error");
    expect(error.message).toContain(String(status));
  }
  expect((await ask("/api/runs")).json().runs).toEqual([]);
  expect((await ask("/../package.json")).status).toBe(404);

  const page = await ask(`/?token=${ui.token}`, {});
  expect(page.headers["content-security-policy"]).toContain("default-src 'self'");
  expect((await ask(/src="(.*?)"/.exec(page.text)![1]!, {})).status).toBe(200);

  const socket = new WebSocket(`ws://${ui.host}:${ui.port}/rpc?token=${ui.token}`);
  await once(socket, "open");
  child.kill("SIGINT");
  await Promise.all([once(socket, "close"), done]);
  await expect(ask("/")).rejects.toThrow("ECONNREFUSED");
});

test("a script starts a run, reads it and downloads it, and sees no whole key", async () => {
  const { ask, ui } = await serve();
  const config = await ask("/api/config");
  expect([config.text.includes(KEY), config.text.includes("****1234")]).toEqual([false, true]);
  const post = (body: object) => ask("/api/runs", { authorization: `Bearer ${ui.token}` }, body);
  expect(await post({ requirements: "", mock: true })).toMatchObject({
    status: 400,
    text: expect.stringContaining("empty_checklist"),
  });
  expect([(await post({})).status, (await ask("/api/runs/run_none")).status]).toEqual([400, 404]);

  const { run } = (
    await post({ requirements: "- [ ] Greet", mock: true, mock_delay_s: 0, models: {}, project_dir: null })
  ).json();
  await world.wait(run);
  expect((await ask(`/api/runs/${run.id}`)).json().run).toMatchObject({ status: "complete", mock: true });
  expect(await ask(`/api/runs/${run.id}/download`)).toMatchObject({ status: 200, text: expect.stringMatching(/^PK/) });
});

test("a port that is taken, and a host that is none, are named", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  const codeOf = async (...flags: string[]) => (await world.foreman(["ui", "--no-browser", ...flags])).error.code;
  expect(await codeOf("--port", String((other.address() as { port: number }).port))).toBe("invalid_ui_port");
  expect([await codeOf("--port", "x"), await codeOf("--host", "a b")]).toEqual(["invalid_ui_port", "invalid_ui_host"]);
  other.close();
});
