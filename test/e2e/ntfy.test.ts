// `notify` with the real ntfy server, on a port of the test's own.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { expect, test } from "vitest";
import { card, handOver, ownWorld } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";

test("a question reaches an ntfy topic, with a link to its card", async () => {
  const world = ownWorld();
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
  await once(probe.close(), "close");
  const ntfy = `${path.join(TOOLS, "gh/bin/ntfy")} serve --config ${world.file("ntfy.yml")} --listen-http ${address}`;
  await world.spawn("sh", ["-c", `exec ${ntfy} 2>&1`]).printed(/Listening on/);

  const { run } = await world.run({
    cards: [card(1)],
    agent: handOver({ outcome: "needs_input", question: "€ or ¥?" }),
    env: { FOREMAN_NOTIFY: `http://${address}/shop-runs` },
  });
  const first = async () => (await (await fetch(`http://${address}/shop-runs/json?poll=1`)).text()).split("\n")[0];
  await expect.poll(first).not.toBe("");
  expect(JSON.parse((await first())!)).toMatchObject({
    title: "Foreman: list.md",
    message: expect.stringContaining("T1 asks: € or ¥?"),
    click: `http://127.0.0.1:8787/#/run/${run.id}/T1`,
  });
});
