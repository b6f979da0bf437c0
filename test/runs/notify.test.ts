// How a run reaches its user. test/e2e/ntfy.test.ts has the real ntfy.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { standIns } from "../support/stand-ins.ts";
import { card, handOver, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();

async function webhook(status = 200) {
  const received: { url?: string; body: { text: string } }[] = [];
  const server = createServer(async (request, response) => {
    received.push({ url: request.url, body: (await json(request)) as { text: string } });
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    received,
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/services/T0/invented-secret`,
  };
}

test("a question goes to the webhook while other cards are at work, as text and with a link to its card", async () => {
  const { received, address } = await webhook();
  const latch = world.latch();
  const question = "Is <!channel> & @here right for sk-invented-secret-key?";
  const run = await world.start({
    cards: [card(1), card(2)],
    agent: `case $FOREMAN_CARD_ID in T1) ${handOver({ outcome: "needs_input", question })};; T2) ${latch.shell}; echo "$FOREMAN_NOTIFY" > T2.txt;; esac`,
    env: {
      FOREMAN_NOTIFY: address,
      FOREMAN_CONSOLE_URL: "https://foreman.example.test/",
      SHOP_TOKEN: "sk-invented-secret-key",
    },
  });
  await latch.reached();
  await expect.poll(() => received.length).toBe(1);
  expect(received[0]).toEqual({
    url: "/services/T0/invented-secret",
    body: {
      text: [
        "Foreman: list.md",
        "T1 asks: Is &lt;!channel&gt; &amp; @\u200bhere right for [SHOP_TOKEN]?",
        `foreman run answer ${run.id} T1 "…"`,
        `https://foreman.example.test/#/run/${run.id}/T1`,
      ].join("\n"),
    },
  });
  await latch.open();
  await expect.poll(() => received[1]?.body.text).toContain("It needs you: 1 question.");
  expect(world.landed(await world.wait(run), "T2.txt")).toBe("");
});

test("a webhook that refuses is named by its host alone", async () => {
  const { address } = await webhook(404);
  const repo = world.repo({ ".foreman/config.yaml": `notify: ${address}` });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE });
  const events = async () => JSON.stringify(await world.events(run));
  await expect.poll(events).toMatch(/A notification was not sent. 127.0.0.1:\d+ answered with HTTP 404/);
  expect(await events()).not.toContain("invented-secret");
});

test.skipIf(process.platform !== "linux")(
  "a desktop shows a run's end by default, unless a command does that",
  async () => {
    const { calls, env } = standIns(world, { "notify-send": "" });
    const onDesktop = { ...env, DISPLAY: ":0", FOREMAN_DESKTOP_NOTIFICATIONS: "" };
    const start = (more: object, repo?: string) =>
      world.run({ repo, cards: [card(1)], agent: WRITE_FILE, env: { ...onDesktop, ...more } });
    await start({ DISPLAY: "" });
    await start({}, world.repo({ ".foreman/config.yaml": "notify: notify-send mine" }));
    await expect.poll(calls).toHaveLength(1);
    await start({});
    await expect
      .poll(calls)
      .toEqual([
        "notify-send mine",
        "notify-send --app-name=Foreman -- Foreman: list.md It is complete. 1 requirement: 1 proven (exit code).",
      ]);
  },
);
