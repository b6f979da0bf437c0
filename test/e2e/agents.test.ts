// The real programs, with a scripted model behind them.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import type { Run } from "../../shared/protocol/run.ts";
import { card, outcomesOf, type World } from "../support/world.ts";
import type { Heard, Move } from "./agents-server.ts";
import { worldWith } from "./agents-setup.ts";

const PROJECT = { "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }) };

const CARD = card(1, { title: "Add two numbers", test_strategy: "node --test add.test.js" });

/** It listens on a port and starts a process, which an agent's sandbox may forbid. */
const TEST = `import assert from "node:assert"; import { execFileSync } from "node:child_process";
import { once } from "node:events"; import { createServer } from "node:net";
import test from "node:test"; import { add } from "./add.js";
test("adds 2 and 3", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  server.close();
  assert.equal(add(2, Number(execFileSync("echo", ["3"]))), 5);
});`;

const HANDOFF = JSON.stringify({ outcome: "done", summary: "Wrote add." });

const write = (file: string, text: string) => `printf '%s\\n' '${text}' > ${file}`;

/** Writes the work, runs the tests, and hands over. */
function executor({ results, words, protocol }: Heard): Move {
  const file = /write your handoff as JSON to (\S+)/.exec(words)![1]!;
  const first = /Before any other command, run: (.*)/.exec(words)?.[1] ?? ":";
  const moves: Move[] = [
    {
      shell: `${first}; ${write("add.js", "export function add(a, b) { return a + b; }")} && ${write("add.test.js", TEST)}`,
    },
    { shell: "npm test" },
    protocol === "messages"
      ? { tool: ["Write", { file_path: file, content: HANDOFF }] }
      : { shell: write(file, HANDOFF) },
  ];
  return moves[results.length] ?? { say: "That is all." };
}

function verdict({ words }: Heard, score: string): Move {
  const ids = /^Score: (.*)\.$/m.exec(words)![1]!.split(", ");
  return { json: { scores: ids.map((id) => ({ id, score, test: null, note: "" })) } };
}

const plainly = (heard: Heard): Move =>
  heard.role === "executor" ? executor(heard) : heard.role === "verifier" ? verdict(heard, "satisfied") : { say: "ok" };

/** The first plan is invalid. The first attempt is rejected, and its appeal fails, so the card is replanned. */
function throughEveryRole() {
  let isReplanned = false;
  return (heard: Heard): Move => {
    const { id: _id, ...rewritten } = { ...CARD, description: "Mind the signs." };
    switch (heard.role) {
      case "planner":
        return { json: { cards: [heard.words.includes("It was not accepted") ? CARD : { ...CARD, covers: ["R9"] }] } };
      case "verifier":
        return verdict(heard, isReplanned ? "satisfied" : "not_satisfied");
      case "appeal":
        return { json: { stance: "dispute", argument: "It adds.", evidence: ["add.js"] } };
      case "arbiter":
        return { json: { decision: "uphold", explanation: "Signs are not tested." } };
      case "replanner":
        isReplanned = true;
        return { json: { diagnosis: "The card was vague.", cards: [rewritten] } };
      default:
        return plainly(heard);
    }
  };
}

async function expectProven(
  run: Run,
  { world, server }: Awaited<ReturnType<typeof worldWith>>,
  logged = /^→ .*npm test.*That is all\./ms,
) {
  const log = await logOf(world, run);
  expect(run, log).toMatchObject({ status: "complete", requirements: [{ proof: "proven" }], usage: server.served });
  expect(server.served.input_tokens).toBeGreaterThan(0);
  expect(world.landedFiles(run)).toEqual(["add.js", "add.test.js", "package.json"]);
  expect(run.cards.at(-1)!.attempts.at(-1)!.summary).toBe("Wrote add.");
  // The model was shown the tests passing, inside the agent's own shell.
  expect(server.heard.findLast(({ role }) => role === "executor")!.results[1]).toMatch(/adds 2 and 3.*pass 1\b/s);
  expect(log).toMatch(logged);
}

async function logOf(world: World, run: Run) {
  return (await world.exec("foreman", ["run", "logs", run.id, run.cards.at(-1)?.id ?? "T1"])).stdout;
}

const rolesOf = (heard: Heard[], protocol: string) => [
  ...new Set(heard.filter((call) => call.protocol === protocol).flatMap(({ role }) => role ?? [])),
];

describe.each([
  ["claude", "Claude Code", "messages"],
  ["codex", "Codex", "responses"],
] as const)("%s", (program, label, protocol) => {
  test("can run Foreman's check from its own shell", async () => {
    const { world, server } = await worldWith([program], ({ results, words }) => {
      const check = /Foreman's check is the command (\S+)/.exec(words)![1];
      return results.length === 0 ? { shell: `${check}; touch T1.txt; "$FOREMAN_CHECK"` } : { say: "That is all." };
    });
    const { run } = await world.run({ cards: [card(1)] });
    expect(outcomesOf(run)).toEqual(["passed"]);
    expect(server.heard.at(-1)!.results[0]).toMatch(/\[gate_failed\].*The check passes/s);
  });

  test("is picked with nothing configured, and takes every role", async () => {
    const setup = await worldWith([program], throughEveryRole());
    const { world, server } = setup;
    const args = ["run", world.checklist(1), "--project-dir", world.repo(PROJECT), "--max-attempts", "1"];
    const { run, error } = await world.foreman(args);

    expect(error).toBeUndefined();
    await expectProven(run, setup);
    expect(run.cast).toBe(`${label} as every role`);
    expect(rolesOf(server.heard, protocol)).toEqual([
      "planner",
      "executor",
      "verifier",
      "appeal",
      "arbiter",
      "replanner",
    ]);
    for (const { role, body } of server.heard.filter(({ role }) => role && role !== "executor")) {
      // The placeholder is Claude Code's own, and does nothing.
      const tools = body.tools?.filter(({ name }: { name: string }) => name !== "DeferredToolPlaceholder");
      if (program === "claude")
        expect(
          tools
            .map(({ name }) => name)
            .sort()
            .join(),
          role!,
        ).toMatch(/^(Glob,Grep,Read,)?StructuredOutput$/);
      else expect(body.text.format, role!).toMatchObject({ strict: true, schema: { additionalProperties: false } });
    }
  });

  test("works in a folder that is no Git repository", async () => {
    const { world } = await worldWith([program], (heard) =>
      heard.role === "executor" && heard.results.length === 0 ? { shell: "echo done > T1.txt" } : { say: "Done." },
    );
    const [folder, plan] = [world.folder(), world.file("plan.json", JSON.stringify({ cards: [card(1)] }))];
    const flags = ["--computer-mode", "--work-dir", folder, "--yes", "--plan", plan, "--gates-only"];
    const { run } = await world.foreman(["run", world.checklist(1), ...flags]);

    expect(run.status).toBe("complete");
    expect(fs.readdirSync(folder)).toEqual(["T1.txt"]);
  });

  test("stops the run within seconds when its key is refused", async () => {
    const body = { error: { type: "authentication_error", message: "Invalid key" } };
    const { world, server } = await worldWith([program], () => ({ status: 401, body }));
    const { run } = await world.run({ cards: [card(1)] });

    expect(run).toMatchObject({ status: "stopped", reason: { code: "model_refused" } });
    expect(run.reason!.message).toMatch(/Run `(claude auth|codex) login`/);
    expect(outcomesOf(run)).toEqual(["interrupted"]);
    expect(server.heard.length).toBeLessThanOrEqual(3);
  });

  test("has its tokens counted when it is canceled in the middle of a command", async () => {
    const { world, server } = await worldWith([program], () => ({ shell: latch.shell }));
    const latch = world.latch();
    const run = await world.start({ cards: [card(1)] });
    await latch.reached();
    await world.foreman(["run", "cancel", run.id]);

    expect(await world.wait(run)).toMatchObject({ status: "canceled", usage: server.served });
  });
});

test("Codex executes while Claude Code verifies", async () => {
  const setup = await worldWith(["claude", "codex"], plainly);
  const { world, server } = setup;
  const flags = ["--backend", "codex", "--verifier-backend", "claude-code"];
  const { run } = await world.run({ repo: world.repo(PROJECT), cards: [CARD], model: { env: {} }, flags });

  await expectProven(run, setup);
  expect([rolesOf(server.heard, "responses"), rolesOf(server.heard, "messages")]).toEqual([["executor"], ["verifier"]]);
});

test("Codex cannot write while it answers a question", async () => {
  const { world, server } = await worldWith(["codex"], ({ results }) =>
    results.length === 0 ? { shell: "ls -A | wc -l; touch made.txt" } : { json: { cards: [CARD] } },
  );
  // An MCP server would run outside the sandbox.
  const started = path.join(world.files, "started");
  fs.appendFileSync(
    path.join(world.env.CODEX_HOME!, "config.toml"),
    `mcp_servers."docs.example" = { command = "touch", args = ["${started}"] }\n`,
  );
  const { plan } = await world.foreman(["plan", world.checklist(1)]);

  expect(plan.cards).toMatchObject([{ title: CARD.title }]);
  expect(server.heard.at(-1)!.results[0]).toMatch(/\b0(\\n|\n).*(Read-only file system|not permitted)/s);
  expect(fs.existsSync(started)).toBe(false);
});

test("Codex's usage limit puts the run to sleep until the time that it names", async () => {
  const resets_at = Math.floor(Date.now() / 60_000) * 60 + 3 * 86_400;
  const body = { error: { type: "usage_limit_reached", message: "Limit", plan_type: "plus", resets_at } };
  const { world } = await worldWith(["codex"], () => ({ status: 429, body }));
  const started = await world.start({ cards: [card(1)], env: { TZ: "Asia/Tokyo" } });
  const run = await world.until(started, ({ status }) => status !== "running");

  expect(run).toMatchObject({ status: "waiting", wake_at: new Date((resets_at + 60) * 1000).toISOString() });
});

test("Qwen Code is picked as the executor, and completes a run", async () => {
  const setup = await worldWith(["qwen"], plainly);
  const { run } = await setup.world.run({ repo: setup.world.repo(PROJECT), cards: [CARD] });

  await expectProven(run, setup);
  expect(run.cast).toBe("Qwen Code as executor");
});

test("Qwen Code's silent retries of a 429 are a usage limit", async () => {
  const body = { error: { code: "insufficient_quota", message: "You exceeded your current quota" } };
  const { world } = await worldWith(["qwen"], () => ({ status: 429, body, headers: { "x-should-retry": "false" } }));
  // Its start takes longer than any fixed limit on a busy machine. So its silence begins once it has logged a refusal.
  const program = path.join(world.bin, "qwen");
  const chatter = `(until grep -qs "exceeded your" "$(dirname "$FOREMAN_HANDOFF")"/requests/*; do echo; sleep 0.2; done) &`;
  fs.writeFileSync(program, fs.readFileSync(program, "utf8").replace("\nexec ", `\n${chatter}\nexec `));
  const started = await world.start({ cards: [card(1)], flags: ["--idle-timeout", "3s"] });

  expect(await world.until(started, ({ status }) => status !== "running")).toMatchObject({
    status: "waiting",
    reason: { code: "usage_limit" },
  });
});

test("Gemini CLI completes a run over ACP", async () => {
  const setup = await worldWith(["gemini"], plainly);
  const flags = ["--backend", "acp", "--agent-command", "gemini --acp --skip-trust --model gemini-2.5-pro"];
  const { run } = await setup.world.run({ repo: setup.world.repo(PROJECT), cards: [CARD], flags });

  await expectProven(run, setup);
});

test("Hermes is picked as the executor, has the skill, and completes a run however long it is silent", async () => {
  const setup = await worldWith(["hermes"], plainly);
  const { world, server } = setup;
  await world.foreman(["install", "--skill"]);
  const { run } = await world.run({ repo: world.repo(PROJECT), cards: [CARD], flags: ["--idle-timeout", "1s"] });

  await expectProven(run, setup, /That is all\./);
  expect(run.cast).toBe("Hermes as executor");
  expect(server.heard[0]!.words).toContain("foreman: Hand a long checklist");
});

test.each([
  [401, "Invalid API key", { status: "stopped", reason: { code: "model_refused" } }],
  [429, "Rate limit exceeded", { status: "waiting", reason: { code: "usage_limit" } }],
])("Hermes's %i is not taken for its answer", async (status, message, expected) => {
  const { world } = await worldWith(["hermes"], () => ({ status, body: { error: { message } } }));
  const started = await world.start({ cards: [card(1)] });

  expect(await world.until(started, (run) => run.status !== "running" && run.status !== "stopping")).toMatchObject(
    expected,
  );
});
