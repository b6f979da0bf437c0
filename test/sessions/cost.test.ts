import { expect, test } from "vitest";
import { openSqlite } from "../../daemon/ledger/sqlite.ts";
import { claudeSession, replies, rpcIn, says } from "../support/supervisor.ts";
import { ownWorld } from "../support/world.ts";

const TOKENS = { input_tokens: 100_000 };
const on = (timestamp: string) => ({ timestamp: `2026-05-0${timestamp}:00.000Z` });
const HAIKU = { model: "claude-haiku-4-5-20251001" };

/** $0.30 on Sonnet, $0.10 on Haiku after midnight in UTC, and $0.10 on Haiku that left no message. */
async function overnight() {
  const world = ownWorld();
  const totals = { "claude-sonnet-4-5[1m]": { inputTokens: 100_000 }, [HAIKU.model]: { inputTokens: 200_000 } };
  const { id, stop } = claudeSession(world, world.folder({}), [
    says(0, "Fix the cart", on("4T18:00")),
    replies(0, "m1", TOKENS, on("4T18:10"), { content: [{ type: "tool_use", id: "c", name: "Bash", input: {} }] }),
    replies(0, "m2", TOKENS, on("5T00:10"), HAIKU),
    { type: "cost-state", modelUsage: totals },
  ]);
  const call = await rpcIn(world);
  await stop();
  const groups = async (flags: string, env = {}) => {
    const { cost } = await world.foreman(["session", "cost", "--by", ...flags.split(" ")], { env });
    expect(cost.overall).toMatchObject({ session_count: 1, total_cost_usd: 0.5 });
    return cost.groups.map(({ day, model, total_cost_usd }) => `${day ?? model} ${total_cost_usd}`);
  };
  return { world, call, groups, id };
}

test("each request counts for its own model and day, in any time zone", async () => {
  const { world, groups } = await overnight();
  expect(await groups("model")).toEqual([`${HAIKU.model} 0.2`, "claude-sonnet-4-5 0.3"]);
  expect(await groups("day", { TZ: "America/Chicago" })).toEqual(["2026-05-04 0.3", "2026-05-05 0.2"]);
  expect(await groups("day --timezone local", { TZ: "America/Chicago" })).toEqual(["2026-05-04 0.5"]);
  // Its day starts at 18:15 in UTC.
  expect(await groups("day --timezone Asia/Kathmandu")).toEqual(["2026-05-04 0.3", "2026-05-05 0.2"]);
  expect(await groups("day --timezone Asia/Dhaka")).toEqual(["2026-05-05 0.5"]);
  expect(await world.foreman(["session", "cost", "--timezone", "Mars"])).toMatchObject({
    exit: 2,
    error: { message: expect.stringContaining("must be a time zone") },
  });
});

test("search finds a session by its ids, its folder and each of its models, with or without a prompt's words", async () => {
  const { world, call, id } = await overnight();
  const { session } = await call("session/last");
  const finds = async (text: string) => (await call("session/list", { text })).sessions.length === 1;
  for (const text of [session.short_id, id.slice(0, 8), world.root, "SONNET", "haiku cart"])
    expect(await finds(text), text).toBe(true);
  for (const text of [id.slice(9), "opus", "haiku basket"]) expect(await finds(text), text).toBe(false);
});

const BACK_TO_FORMAT_5 = `
  DROP TABLE evidence;
  ALTER TABLE cards DROP COLUMN purpose;
  ALTER TABLE cards DROP COLUMN findings;
  ALTER TABLE cards ADD COLUMN proof TEXT;
  ALTER TABLE cards ADD COLUMN earned TEXT;
  ALTER TABLE cards ADD COLUMN evidence TEXT;
  ALTER TABLE runs RENAME COLUMN role_config TO casting;
  ALTER TABLE runs DROP COLUMN rebase_failure;
  ALTER TABLE runs DROP COLUMN pull_request;
  ALTER TABLE open_attempts DROP COLUMN built_on;
  ALTER TABLE cards DROP COLUMN clean_start;
  ALTER TABLE cards DROP COLUMN looked_behind;
  DROP TABLE replies;
  DROP TABLE session_costs;
  PRAGMA user_version = 5`;

test("a session from a ledger that kept no replies gets them, and its cost is split", async () => {
  const { world, groups } = await overnight();
  await world.foreman(["session", "list"]);
  await world.foreman(["daemon", "stop"]);
  openSqlite(world.home.ledger).exec(BACK_TO_FORMAT_5).close();
  expect(await groups("day")).toEqual(["2026-05-04 0.3", "2026-05-05 0.2"]);
  const { stdout } = await world.exec("foreman", ["session", "last", "--full"]);
  expect(stdout).toMatch(/You .*Fix the cart.*Agent .*Bash.*Agent .*Done\./s);
  const ledger = openSqlite(world.home.ledger, { readonly: true });
  expect(ledger.prepare("SELECT count(*) FROM call_packs").pluck().get()).toBe(1);
  ledger.close();
});
