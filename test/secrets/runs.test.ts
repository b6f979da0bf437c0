// Every secret here is invented.
import fs from "node:fs";
import { expect, test } from "vitest";
import { ONCE } from "../support/fees.ts";
import { jsonl, says } from "../support/supervisor.ts";
import { card, codesOf, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();

test("an ignored .env that an agent copies to .env.example does not land, and reaches no ref or log", async () => {
  const repo = writeFiles(world.repo({ ".gitignore": ".env\n" }), { ".env": "PORT=3000\nSHOP_PASSWORD=zq-4711-x\n" });
  const agent = `${WRITE_FILE}tee .env.example < ${repo}/.env`;
  const { run } = await world.run({ repo, cards: [card(1)], agent, flags: ONCE });
  expect(codesOf(run)).toEqual(["unfit_to_commit"]);
  const { log } = await world.foreman(["run", "logs", run.id, "T1"]);
  expect(log).toContain("SHOP_PASSWORD=[SHOP_PASSWORD]");
  expect(world.git(repo, "log", "--all", "-p") + JSON.stringify(run) + log).not.toContain("zq-4711-x");
});

test("a value that the project has committed is no secret, and an example with none lands", async () => {
  const repo = world.repo({ ".gitignore": ".env\n", "compose.yaml": "password: shop-local-1\n" });
  writeFiles(repo, { ".env": "PORT=3000\nDB_PASSWORD=shop-local-1\n" });
  const { run } = await world.run({ repo, cards: [card(1)], agent: `${WRITE_FILE}tee .env.example < ${repo}/.env` });
  expect(world.landed(run, ".env.example")).toContain("shop-local-1");
  expect((await world.foreman(["run", "logs", run.id, "T1"])).log).toContain("DB_PASSWORD=shop-local-1");
});

test("a provider's key is masked in a log of over 64 MB", async () => {
  const agent = `${WRITE_FILE}echo "$OPENAI_API_KEY"; yes "$(printf %0999d 0)" | head -c 68000000; echo "$OPENAI_API_KEY"`;
  const { run } = await world.run({ cards: [card(1)], agent, env: { OPENAI_API_KEY: "sk-invented-4711" } });
  const log = fs.readFileSync(`${world.home.runs}/${run.id}/logs/T1.log`, "latin1");
  expect([log.length > 2 ** 26, log.match(/\[OPENAI_API_KEY\]|sk-invented/g)]).toEqual([
    true,
    ["[OPENAI_API_KEY]", "[OPENAI_API_KEY]"],
  ]);
});

test("a captured session keeps no secret of its variables or of its project's .env", async () => {
  const cwd = writeFiles(world.repo({ ".gitignore": ".env\n" }), { ".env": "SHOP_PASSWORD=zq-4711-x\n" });
  const transcript_path = world.file("s.jsonl", jsonl(says(0, "Log in with zq-4711-x, or else with kv-0815-y")));
  await world.foreman(["daemon", "start"]);
  await world.exec("foreman-hook-stop-claude-code", [], {
    input: JSON.stringify({ session_id: "s", transcript_path, cwd }),
    env: { SHOP_TOKEN: "kv-0815-y", FOREMAN_SUMMARIES: "off" },
  });
  const { session } = await world.foreman(["session", "last"]);
  expect(session.title).toBe("Log in with [SHOP_PASSWORD], or else with [SHOP_TOKEN]");
  expect(JSON.stringify(session)).not.toMatch(/zq-4711-x|kv-0815-y/);
});
