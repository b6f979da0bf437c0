import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { done, type Heard, scriptedModel } from "../support/model.ts";
import { card, sharedWorld } from "../support/world.ts";

const world = sharedWorld();

const result = (kind: string, href: string, title: string) =>
  `<div class="result web-result ${kind}"><h2><a class="result__a" href="${href}">${title}</a></h2><a class="result__snippet">Use <b>a &lt; b</b>.</a></div>`;
const PAGES: Record<string, [number, string]> = {
  "sort & compare": [
    200,
    `<div id="links">${result("result--ad", "https://ads.example", "Buy")}${result("", "//duckduckgo.com/y.js?u=1", "Buy too")}
    ${result("", "/l/?uddg=https%3A%2F%2Fdocs.example%2Fsort%3Fa%3D1&amp;rut=0", "Sorting")}</div>`,
  ],
  broken: [500, ""],
  "too often": [202, '<form id="challenge-form"></form>'],
};

async function searching(queries: string[], flags: string[]) {
  const asked: string[] = [];
  const server = createServer(async (request, response) => {
    const query = new URLSearchParams(await text(request)).get("q")!;
    asked.push(query);
    response.writeHead(PAGES[query]![0]).end(PAGES[query]![1]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const model = await scriptedModel({
    executor: [{ calls: queries.map((query) => ["web_search", { query }]) }, done()],
  });
  const env = { ...model.env, FOREMAN_SEARCH_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/html/` };
  await world.run({ cards: [card(1)], env, flags: [...flags, "--max-attempts", "1"] });
  return {
    asked,
    results: (model.heard[1] as Heard).body.messages.slice(3).map(({ content }: { content: string }) => content),
  };
}

test("results come without advertisements and are remembered; a failure or a block is a readable result", async () => {
  const { asked, results } = await searching(
    ["sort & compare", "sort & compare", "broken", "too often", "once more"],
    ["--web-search", "on"],
  );
  const found = "Sorting\nhttps://docs.example/sort?a=1\nUse a < b.";
  expect(results).toEqual([
    found,
    found,
    expect.stringContaining("HTTP 500"),
    ...Array(2).fill(expect.stringContaining("blocked")),
  ]);
  expect(asked).toEqual(["sort & compare", "broken", "too often"]);
});

test("switched off, there is no such tool", async () => {
  expect(await searching(["broken"], ["--web-search", "off"])).toEqual({
    asked: [],
    results: [expect.stringContaining("no tool web_search")],
  });
});
