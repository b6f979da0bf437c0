import { expect, test } from "vitest";
import { outcomesOf, ownWorld, type World } from "../support/world.ts";

test("the full demo builds a working service, past a conflict, an amended test and a bad gate", async () => {
  const world = ownWorld();
  const { exit, run } = await world.foreman(["demo", "--full"]);
  expect([exit, run.status, run.mock]).toEqual([0, "complete", true]);
  expect(run.requirements.map(({ proof }) => proof)).toEqual(Array(20).fill("proven"));
  // A card that was started on the conflicting one is withdrawn, if it had come so far.
  const setbacks = run.cards.flatMap(({ attempts }) => attempts).filter(({ outcome }) => outcome !== "interrupted");
  expect(setbacks.flatMap(({ reasons }) => reasons.map(({ code }) => code))).toEqual(["conflict"]);
  expect([outcomesOf(run, 11), outcomesOf(run, 12)]).toContainEqual(["conflict", "passed"]);
  expect(new Set(run.cards.map(({ attempts }) => attempts[0].worker)).size).toBe(3);
  expect(run.cards[17].evidence.amended_tests).toEqual(["test/expenses.test.js"]);
  expect((await world.events(run)).filter(({ type }) => type === "replanned")).toMatchObject([
    { card_id: "T16", cards: [{ test_strategy: "node --test test/reports.test.js" }] },
  ]);

  const clone = world.folder();
  world.git(clone, "clone", "-q", "--branch", run.branch, run.repo_path, ".");
  expect((await world.exec("npm", ["test"], { cwd: clone })).exit).toBe(0);
  await useService(world, clone);
});

/** Knows only what the checklist says. */
async function useService(world: World, cwd: string) {
  const [url] = await world.spawn("node", ["src/server.js"], { cwd, env: { PORT: "0" } }).printed(/http:\S+(?=\n)/);
  const send = async (token: string, line: string, body?: object) => {
    const [method, path] = line.split(" ");
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type") === "application/json";
    return { status: response.status, body: isJson ? JSON.parse(text) : text };
  };
  const manager = (await send("", "POST /accounts", { name: "manager" })).body;
  const { token: old, id } = (await send("", "POST /accounts", { name: "employee" })).body;
  const { token } = (await send(old, "POST /tokens")).body;
  for (const path of ["/me", "/expenses", "/expenses/3", "/summary", "/expenses.csv", "/audit"])
    expect(await send(old, `GET ${path}`)).toEqual({ status: 401, body: { error: expect.any(String) } });

  const file = (description: string, amount: number, category: string, date: string) =>
    send(token, "POST /expenses", { description, amount, category, date });
  const lunch = (await file("Soup, bread", 900, "meals", "2025-03-03")).body;
  const train = (await file("Train", 4000, "travel", "2025-03-04")).body;
  const dinner = (await file("Dinner", 2100, "meals", "2025-04-01")).body;
  expect((await file("Leap", 1, "meals", "2025-02-29")).status).toBe(400);
  expect((await send(token, "POST /expenses", [])).status).toBe(400);
  expect((await send(token, "GET /expenses?limit=1&offset=1")).body).toEqual({ expenses: [train], count: 3 });

  expect((await send(token, `POST /expenses/${lunch.id}/approve`)).status).toBe(403);
  expect((await send(manager.token, `POST /expenses/${lunch.id}/approve`)).body.status).toBe("approved");
  expect(await send(token, `DELETE /expenses/${dinner.id}`)).toEqual({ status: 204, body: "" });
  expect((await send(token, "GET /summary")).body).toEqual({
    count: 2,
    total: 4900,
    by_category: { meals: 900, travel: 4000 },
  });
  expect((await send(token, "GET /expenses.csv?category=meals&to=2025-03-31")).body).toBe(
    `id,date,category,description,amount,status\r\n${lunch.id},2025-03-03,meals,"Soup, bread",900,approved\r\n`,
  );
  expect((await send(manager.token, `PUT /accounts/${id}/role`, { role: "manager" })).status).toBe(200);
  expect((await send(token, "GET /audit")).body.entries.slice(3)).toMatchObject([
    { action: "approved", expense: lunch.id, actor: manager.id },
    { action: "deleted", expense: dinner.id, actor: id },
  ]);
}
