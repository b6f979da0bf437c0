import path from "node:path";
import { beforeAll, describe, test } from "vitest";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { claude, emit, standIns } from "../support/stand-ins.ts";
import { card, isAlive, outcomesOf, pidOf, type RunSpec, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld({ FOREMAN_MAX_WORKERS: "32" });
beforeAll(() => world.foreman(["daemon", "start"]));

const BACKENDS = { claude: "claude-code", codex: "codex", hermes: "hermes" };

/** Runs one card with a stand-in, until the run ends or goes to sleep. */
async function runWith(program: keyof typeof BACKENDS, script: string, spec: Partial<RunSpec> = {}) {
  const agent = standIns(world, { [program]: script });
  const flags = ["--backend", BACKENDS[program], ...(spec.flags ?? [])];
  const started = await world.start({ cards: [card(1)], ...spec, flags, env: { ...agent.env, ...spec.env } });
  return { ...agent, run: await world.until(started, isAtRest) };
}

const isAtRest = ({ status }: Run) => status !== "running" && status !== "stopping";
const logOf = async (run: Run) => (await world.exec("foreman", ["run", "logs", run.id, "T1"])).stdout;
const replay = (name: string) => `cat ${path.join(PACKAGE_ROOT, "test/fixtures/agents", name)}.ndjson\n`;

/** One that stays in the process group, one that leaves it, and one that also drops the environment. */
const DESCENDANTS = `readlink /proc/self/ns/pid > $HERE/namespace; sleep 600 & echo $! > $HERE/pids
node -e 'for (const env of [process.env, {}]) console.log(String(child_process.spawn("/bin/sleep", ["600"], { detached: true, env, stdio: "ignore" }).pid)); console.log(String(process.pid))' >> $HERE/pids &
until [ $(wc -l < $HERE/pids) = 4 ]; do sleep 0.05; done
`;
const survivors = (pids: string, namespace: string) =>
  pids
    .trim()
    .split("\n")
    .map((pid) => pidOf(`${pid}@${namespace}`))
    .filter(isAlive);

describe.concurrent("an agent that does not end", () => {
  test("is ended after its result, with its descendants, and the result counts", async ({ expect }) => {
    const { run, kept } = await runWith(
      "claude",
      `${DESCENDANTS}${WRITE_FILE}${emit(claude.succeeds("All done."))}wait`,
    );

    expect(run).toMatchObject({ status: "complete", usage: { input_tokens: 140, output_tokens: 10 } });
    expect(run.cards[0]!.attempts).toMatchObject([{ outcome: "passed", summary: "All done." }]);
    expect(survivors(kept("pids"), kept("namespace"))).toEqual([]);
  });

  test("is ended when it goes silent, and what it used is counted", async ({ expect }) => {
    const script = `${emit(claude.runs("npm test"))}readlink /proc/self/ns/pid > $HERE/namespace; sleep 600 & echo $! > $HERE/pids; wait`;
    const { run, kept } = await runWith("claude", script, { flags: ["--idle-timeout", "2s", "--max-attempts", "1"] });

    expect(run).toMatchObject({ status: "blocked", usage: { input_tokens: 70, output_tokens: 7 } });
    expect(run.cards[0]!.attempts[0]!.reasons.at(-1)!.message).toContain("silent for 2s (--idle-timeout)");
    expect(survivors(kept("pids"), kept("namespace"))).toEqual([]);
  });

  test("is left alone while it talks, and while a subagent works on after its first result", async ({ expect }) => {
    const task = { type: "system", task_id: "a", task_type: "local_agent" };
    const ticks = `for n in 1 2 3 4 5 6; do sleep 1; ${emit({ ...task, subtype: "task_progress" })}done\n`;
    const first = emit({ ...task, subtype: "task_started" }, claude.succeeds("Waiting."));
    const last = emit({ ...task, subtype: "task_notification" }, claude.succeeds("Finished."));
    const { run } = await runWith("claude", first + ticks + WRITE_FILE + last, { flags: ["--idle-timeout", "4s"] });

    expect(run.cards[0]!.attempts).toMatchObject([{ outcome: "passed", summary: "Finished." }]);
    expect(run.usage.input_tokens).toBe(140);
  });

  test("is ended with its descendants when the run is canceled", async ({ expect }) => {
    const latch = world.latch();
    const { env, kept } = standIns(world, { claude: DESCENDANTS + latch.shell });
    const run = await world.start({ cards: [card(1)], flags: ["--backend", "claude-code"], env });
    await latch.reached();
    await world.foreman(["run", "cancel", run.id]);

    expect(survivors(kept("pids"), kept("namespace"))).toEqual([]);
  });
});

describe.concurrent("an agent's errors", () => {
  test("a usage limit costs no attempt, keeps the work, and ends by itself", async ({ expect }) => {
    const rejected = `printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\\n' $(cat $HERE/reset)`;
    const script = `if [ -f half.txt ]; then ${WRITE_FILE}${emit(claude.succeeds())}exit; fi
      echo half > half.txt; echo $(($(date +%s) + 5)) > $HERE/reset; ${rejected}
      ${emit(claude.runs("touch half.txt"), claude.fails("A wording that nobody has seen"))}exit 1`;
    const { run, kept } = await runWith("claude", script, { flags: ["--max-attempts", "1"] });
    const ended = await world.until(run, ({ status }) => status === "complete" || status === "blocked");

    expect((await world.events(run)).map((event: { state?: Run }) => event.state)).toContainEqual(
      expect.objectContaining({ status: "waiting", wake_at: new Date(Number(kept("reset")) * 1000).toISOString() }),
    );
    expect(outcomesOf(ended)).toEqual(["interrupted", "passed"]);
    expect(world.landedFiles(ended)).toContain("half.txt");
  });

  test("an outage in the middle of the work puts the run to sleep", async ({ expect }) => {
    const failure = claude.fails("API Error: Overloaded", { api_error_status: 529 });
    const { run } = await runWith("claude", emit(claude.runs("ls"), failure));

    expect(run).toMatchObject({ status: "waiting", reason: { code: "model_unavailable" } });
    await world.foreman(["run", "cancel", run.id]);
  });

  test("a refused login stops the run without waiting for the retries", async ({ expect }) => {
    const retry = { type: "system", subtype: "api_retry", error: "authentication_failed", error_status: 401 };
    const { run } = await runWith("claude", `${emit(retry, retry)}sleep 600`);

    expect(run).toMatchObject({ status: "stopped", reason: { code: "model_refused" } });
    expect(run.reason!.message).toContain("claude auth login");
    expect(outcomesOf(run)).toEqual(["interrupted"]);
  });

  test("an account without credit stops the run, and the tokens before that are counted", async ({ expect }) => {
    const { run } = await runWith("claude", `${replay("claude-no-credit")}exit 1`);

    expect(run).toMatchObject({ reason: { code: "model_refused" }, usage: { input_tokens: 3358, output_tokens: 107 } });
  });

  test("failing at once, again and again, stops the run and spends no attempt", async ({ expect }) => {
    const spec = { cards: [card(1), card(2)], flags: ["--workers", "1"] };
    const { run, calls } = await runWith("codex", "echo 'error: unexpected argument' >&2; exit 2", spec);

    expect(run).toMatchObject({ status: "stopped", reason: { code: "fault" } });
    expect(run.reason!.message).toContain("unexpected argument");
    expect(calls()).toHaveLength(3);
    expect([...outcomesOf(run, 0), ...outcomesOf(run, 1)]).toEqual(["interrupted"]);
  });

  test("prose about limits and logins is only prose, even from an agent that then crashes", async ({ expect }) => {
    const prose = "You've hit your usage limit: 429 Too Many Requests. Try again in 5 hours. 401 Unauthorized.";
    const item = (type: string, more: object) => ({ type: "item.completed", item: { id: type, type, ...more } });
    const events = emit(
      item("command_execution", { aggregated_output: prose }),
      item("agent_message", { text: prose }),
    );
    const { run } = await runWith("codex", `${events}exit 1`, { flags: ["--max-attempts", "1"] });

    expect(run.status).toBe("blocked");
    expect(outcomesOf(run)).toEqual(["crashed"]);
  });

  test("a verdict from an agent that then fails is no verdict", async ({ expect }) => {
    const scores = ["C1", "R1"].map((id) => ({ id, score: "satisfied" }));
    const draft = emit(
      claude.says(JSON.stringify({ scores })),
      claude.fails("", { subtype: "error_during_execution" }),
    );
    const script = `case "$*" in *--json-schema*) ${draft};; *) ${WRITE_FILE}${emit(claude.succeeds())};; esac`;
    const { run } = await runWith("claude", script, { model: { env: {} } });

    expect(run).toMatchObject({ status: "waiting", reason: { code: "unreadable_reply" } });
    await world.foreman(["run", "cancel", run.id]);
  });
});

describe.concurrent("an agent's work", () => {
  test("Claude Code's usage includes its subagents, and a key in ./.env does not reach a subscriber", async ({
    expect,
  }) => {
    const script = `[ "$1" = auth ] && exit 0; echo "key=$ANTHROPIC_API_KEY" > T1.txt\n${replay("claude-subagent")}`;
    const { run } = await runWith("claude", script, {
      cwd: world.folder({ ".env": "ANTHROPIC_API_KEY=sk-ant-invented\n" }),
    });

    expect(run.usage).toMatchObject({
      input_tokens: 33_472,
      output_tokens: 1028,
      cost_usd: expect.closeTo(0.04267, 4),
    });
    expect(world.landed(run, "T1.txt")).toBe("key=");
  });

  /** A Hermes that has a stream of events. test/e2e has the real one, which has none. */
  const STREAMS = '[ "$2" = --help ] && echo "--format {text,stream-json}" && exit\n';

  test("a Hermes without events gets a prompt that is too long for an argument as a file", async ({ expect }) => {
    const script = `[ "$2" = --help ] && exit
      cp "$(dirname "$3")/prompt.md" $HERE/prompt; echo "$1" > $HERE/argument; echo '{"api_calls": 2}' > "$3"; ${WRITE_FILE}`;
    const description = "'".repeat(40_000);
    const { run, kept } = await runWith("hermes", script, { cards: [card(1, { description })] });

    expect(run).toMatchObject({ status: "complete", usage: { cost_usd: null } });
    expect([kept("argument"), kept("prompt").includes(description)]).toEqual([
      expect.stringContaining("prompt.md"),
      true,
    ]);
  });

  test("Hermes gets its prompt and its key, hands over, and has its activity logged without the key", async ({
    expect,
  }) => {
    const key = "sk-or-invented-for-tests";
    const events = emit(
      { type: "system", subtype: "init", model: "qwen3.7-plus" },
      ...[`My key is ${key.slice(0, 9)}`, `${key.slice(9)}.`].map((text) => ({ type: "text", text })),
      { type: "tool_use", name: "terminal", input: { command: "npm test" } },
      { type: "tool_result", name: "terminal", output: "1 passing" },
      { type: "result", exit_code: 0, text: "Done.", tokens: { input: 60, cache_read: 40, output: 10, total: 110 } },
    );
    const script = `${STREAMS}cat > $HERE/prompt; echo "$FOREMAN_RUN_CHILD $OPENROUTER_API_KEY" > $HERE/env; ${WRITE_FILE}
      echo '{"summary": "Handed over."}' > $FOREMAN_HANDOFF\n${events}`;
    const { run, kept, calls } = await runWith("hermes", script, {
      cwd: world.folder({ ".env": `OPENROUTER_API_KEY=${key}\n` }),
    });

    expect(calls()).toEqual(["hermes chat --help", "hermes chat --query-file - --format stream-json --yolo"]);
    expect(kept("prompt")).toContain('<card id="T1"');
    expect(kept("env")).toBe(`1 ${key}`);
    expect(run).toMatchObject({ status: "complete", usage: { input_tokens: 100, output_tokens: 10 } });
    expect(run.cards[0]!.attempts[0]!.summary).toBe("Handed over.");
    expect(await logOf(run)).toContain("My key is [OPENROUTER_API_KEY].\n→ terminal npm test\n  1 passing\nDone.");
  });

  test("Hermes's rate limit is waited out", async ({ expect }) => {
    const { run } = await runWith(
      "hermes",
      STREAMS + emit({ type: "result", exit_code: 1, error: "HTTP 429: Rate limit exceeded" }),
    );

    expect(run).toMatchObject({ status: "waiting", reason: { code: "usage_limit" } });
    await world.foreman(["run", "cancel", run.id]);
  });

  /** It answers `initialize` and `session/new`, and then the prompt with this. */
  async function playAcp(work: string, answer: object) {
    const reply = (body: object) =>
      `read -r line; node -p 'JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(process.argv[1]).id, ...${JSON.stringify(body)} })' "$line"\n`;
    const script =
      reply({ result: { protocolVersion: 1 } }) + reply({ result: { sessionId: "s" } }) + work + reply(answer);
    const { env } = standIns(world, { "acp-agent": script });
    return (await world.run({ cards: [card(1)], flags: ["--backend", "acp", "--agent-command", "acp-agent"], env }))
      .run;
  }

  test("an ACP agent that gives no usage has an unknown cost", async ({ expect }) => {
    const update = { sessionUpdate: "tool_call", toolCallId: "1", title: "Write T1.txt", kind: "edit" };
    const told = emit({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } });
    const run = await playAcp(WRITE_FILE + told, { result: { stopReason: "end_turn" } });

    expect(run).toMatchObject({ status: "complete", usage: { input_tokens: 0, cost_usd: null } });
  });

  test("an ACP agent that wants a login stops the run", async ({ expect }) => {
    const run = await playAcp("", { error: { code: -32000, message: "Who are you?" } });

    expect(run).toMatchObject({ status: "stopped", reason: { code: "model_refused" } });
  });

  test.for([
    ["exits at once", "echo 'Unknown flag' >&2; exit 2", "fault", "Unknown flag"],
    ["never answers", "sleep 600", "model_unavailable", "silent for 1s"],
  ])("an ACP agent that %s stops the run, and spends no attempt", async ([, script, code, words], { expect }) => {
    const { env } = standIns(world, { "acp-agent": script! });
    const flags = [
      "--backend",
      "acp",
      "--agent-command",
      "acp-agent",
      "--idle-timeout",
      code === "fault" ? "1m" : "1s",
    ];
    const { run } = await world.run({ cards: [card(1)], flags, env });

    expect(run).toMatchObject({ status: "stopped", reason: { code, message: expect.stringContaining(words!) } });
    expect(outcomesOf(run)).toEqual(["interrupted"]);
  });

  test("a mock run starts no agent that only the environment names", async ({ expect }) => {
    const { env, calls } = standIns(world, { claude: "exit 0" });
    const run = await world.start({
      cards: [card(1)],
      flags: ["--mock"],
      env: { ...env, FOREMAN_EXECUTOR_BACKEND: "claude-code" },
    });
    await world.foreman(["run", "cancel", run.id]);

    expect(run.cast).toBe("the scripted model as executor");
    expect(calls()).toEqual([]);
  });
});
