import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openSqlite } from "../../daemon/ledger/sqlite.ts";
import { claudeSession, FIXTURES, replies, rpcIn, says, taskFile } from "../support/supervisor.ts";
import { ownWorld } from "../support/world.ts";

function worldWith(change = "") {
  const world = ownWorld();
  fs.mkdirSync(world.home.root);
  openSqlite(world.home.oldDatabase)
    .exec(fs.readFileSync(path.join(FIXTURES, "foreman-v4.sql"), "utf8"))
    .exec(change)
    .close();
  return world;
}

test("a version 4 database is imported whole and once, and is not written to", async () => {
  const world = worldWith("PRAGMA journal_mode = WAL");
  const before = fs.readFileSync(world.home.oldDatabase);
  const times = { created_at: "2026-03-02T09:00:00Z", updated_at: "2026-03-02T09:00:00Z" };
  const repo = world.repo(
    taskFile(
      "SHOP-1",
      ["expiry", "cart"].map((id) => ({ id, title: id, ...times })),
    ),
  );
  world.git(repo, "remote", "add", "origin", "https://token@example.test/Acme/shop/");
  const call = await rpcIn(world, repo);

  const listed = (await call("session/list")).sessions;
  const sessions = await Promise.all(
    listed.map(async ({ id }) => (await call("session/read", { session: id, full: true })).session),
  );
  const sum = (of) => sessions.reduce((total, session) => total + of(session), 0);
  expect(
    ["input", "output", "cache_read", "cache_creation"].map((kind) => sum(({ usage }) => usage[`${kind}_tokens`])),
  ).toEqual([21000, 5000, 116000, 8000]);
  expect(sessions).toMatchObject([
    { source: "codex", tool_calls: [{ params_json: '{"command":["ls"]}' }], summary: { model_used: "gpt-5.4-mini" } },
    {
      prompts: [{ content: "Fix the café menu" }],
      tool_calls: [{ is_error: true }],
      usage: { priced: false },
      linked_chunks: [],
    },
    {
      summary: { model_used: "haiku" },
      linked_chunks: [{ chunk_id: "cart" }, { chunk_id: "expiry", linked_by: "hook" }],
    },
  ]);
  const costs = async (by: string) =>
    (await call("session/cost", { by })).cost.groups.map(({ total_cost_usd }) => total_cost_usd);
  expect(await Promise.all(["source", "day", "task", "chunk", "project", "model"].map(costs))).toEqual([
    [0.09, 0.022],
    [0.09, 0, 0.022],
    [0, 0.112],
    [0, 0.112, 0.09],
    [0.022, 0, 0.09],
    [0, 0.09, 0.022],
  ]);
  expect((await call("review/task", { task: "SHOP-1" })).review).toMatchObject({
    total_cost_usd: 0.112,
    total_linked_sessions: 2,
    chunk_rollups: [{ total_cost_usd: 0.09 }, { total_cost_usd: 0.112, dispatch_count: 1 }],
  });
  const [run] = (await call("dispatch/list")).dispatch_runs;
  expect([run.repo_name, run.attempts[0].session.source, run.events.length]).toEqual(["shop", "codex", 11]);

  await call("catalog/unlink", { session: sessions[0].id, ref: "SHOP-1/cart" });
  await world.foreman(["daemon", "restart"]);
  expect((await call("session/list", { unattached: true })).sessions).toHaveLength(2);
  expect(fs.readFileSync(world.home.oldDatabase).equals(before)).toBe(true);
  expect(fs.readdirSync(world.home.root).filter((name) => name.startsWith("foreman.db"))).toEqual(["foreman.db"]);
});

test("in a version 1 database, a transcript that survives beats the stored figures", async () => {
  const world = worldWith(
    "DROP TABLE dispatch_events; DROP TABLE dispatch_attempts; DROP TABLE dispatch_runs; PRAGMA user_version = 1",
  );
  const content = [{ type: "tool_use", id: "t", name: "Bash", input: { command: "npm test" } }];
  const lines = [
    says(0, "Plan coupon expiry"),
    replies(5, "m", { input_tokens: 5000, output_tokens: 1000 }, {}, { content }),
  ];
  claudeSession(world, "/home/dev/shop", lines, "11111111-1111-4111-8111-111111111111");
  claudeSession(world, "/home/dev/shop");
  const call = await rpcIn(world);
  expect((await call("session/read", { session: "01a2ae3a-5037", full: true })).session).toMatchObject({
    usage: { input_tokens: 5000, cost_usd: 0.03 },
    summary: { model_used: "haiku" },
    prompts: [{ content: "Plan coupon expiry" }],
    tool_calls: [{ tool_name: "Bash" }],
  });
  expect((await call("session/list")).sessions).toHaveLength(3);
});

test("a file that is no database keeps nothing else from working, and doctor names it", async () => {
  const world = worldWith();
  fs.writeFileSync(world.home.oldDatabase, "x".repeat(5000));
  expect((await world.foreman(["doctor"])).doctor.checks.at(-1)).toMatchObject({
    name: "foreman.db",
    status: "warning",
  });
});
