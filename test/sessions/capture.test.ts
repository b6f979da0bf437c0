import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { emit, standIns } from "../support/stand-ins.ts";
import {
  chunk,
  claudeSession,
  FIXTURES,
  hookErrors,
  jsonl,
  replies,
  says,
  shop,
  watchBoard,
} from "../support/supervisor.ts";
import { sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const sessionsIn = async ({ call, repo }) => (await call("session/list", { project: repo })).sessions;

test.each(["running", "stopped"])(
  "twenty hooks at once are all captured and linked, with the daemon %s",
  async (state) => {
    const place = await shop(world, [chunk("a"), chunk("b")]);
    await place.call("work/start", { ref: "T-1/a", stage: "plan" });
    if (state === "stopped") await place.foreman("daemon stop");
    const sessions = Array.from({ length: 20 }, () => claudeSession(world, place.repo));
    const results = await Promise.all(sessions.map(({ stop }) => stop({ ANTHROPIC_API_KEY: "sk-very-secret" })));
    expect(results).toEqual(sessions.map(() => ({ exit: 0, stdout: "", stderr: "" })));
    if (state === "stopped") {
      const spooled = fs
        .readdirSync(world.home.spool)
        .map((name) => fs.readFileSync(path.join(world.home.spool, name), "utf8"));
      expect([spooled.length, spooled.join().includes("sk-very-secret")]).toEqual([20, false]);
    }
    // They belong to the work that was active when they fired.
    await place.foreman("work T-1/b");
    const until = await watchBoard(world);
    await until(
      async () => (await sessionsIn(place)).filter(({ linked_chunks }) => linked_chunks.length > 0).length === 20,
    );
    for (const { linked_chunks, usage, user_email } of await sessionsIn(place))
      expect([linked_chunks, usage.cost_usd, user_email]).toMatchObject([
        [{ chunk_id: "a", stage: "plan", linked_by: "hook" }],
        0.03,
        "dev@example.test",
      ]);
  },
);

test("a last message that is written after the hook, in two halves, still counts", async () => {
  const place = await shop(world);
  const { file, stop } = claudeSession(world, place.repo, [says(0, "Go")]);
  const late = jsonl(replies(9, "late", { output_tokens: 77 }));
  fs.appendFileSync(file, late.slice(0, 60));
  await stop();
  expect(await sessionsIn(place)).toMatchObject([{ usage: null }]);
  fs.appendFileSync(file, late.slice(60));
  const until = await watchBoard(world);
  expect(await until(async () => (await sessionsIn(place))[0].usage)).toMatchObject({ output_tokens: 77 });
});

test("Codex's hook needs only an id, and finds the subagents", async () => {
  const { call } = await shop(world);
  const input = JSON.stringify({ sessionId: "01a2ae34-b574-74b2-964a-1a7e1fe3a32a", transcript_path: null });
  const env = { CODEX_HOME: path.join(FIXTURES, "transcripts/codex/subagent"), FOREMAN_SUMMARIES: "off" };
  await world.exec("foreman-hook-stop-codex", [], { input, env });
  expect((await call("session/list", { source: "codex" })).sessions).toMatchObject([
    {
      project_path: "/home/dev/project",
      model: "gpt-6.3-astra",
      usage: { output_tokens: 1028, cost_usd: expect.any(Number), priced: true },
    },
  ]);
});

test("a bad payload is logged, stale work links nothing, and Foreman's own agents are not captured", async () => {
  const place = await shop(world);
  const { active } = await place.call("work/start", { ref: "T-1/a" });
  fs.writeFileSync(world.home.activeWork, JSON.stringify({ ...active, created_at: "2020-01-01T00:00:00Z" }));
  for (const input of ["not json", '{"session_id": "x", "transcript_path": "/no/such/file"}']) {
    expect(await world.exec("foreman-hook-stop-claude-code", [], { input })).toEqual({
      exit: 0,
      stdout: "",
      stderr: "",
    });
    await sessionsIn(place);
  }
  expect(hookErrors(world)).toMatchObject([{ phase: "parse_payload" }, { phase: "read_transcript", session_id: "x" }]);
  await claudeSession(world, place.repo).stop({ FOREMAN_RUN_CHILD: "1" });
  await claudeSession(world, place.repo).stop();
  expect(await sessionsIn(place)).toMatchObject([{ linked_chunks: [] }]);
  expect(fs.readdirSync(world.home.spool)).toEqual([]);
});

test("a quiet session gets a summary, after a restart too, and the summariser's own hook does nothing", async () => {
  const place = await shop(world);
  const own = claudeSession(world, place.repo);
  const payload = world.file(
    "payload",
    JSON.stringify({ session_id: own.id, transcript_path: own.file, cwd: place.repo }),
  );
  const heard = world.file("heard");
  const tool = standIns(world, {
    claude: `cat > ${heard}; foreman-hook-stop-claude-code < ${payload}; echo "Mended the basket in $PWD"`,
  });
  const long = [
    says(0, "The start"),
    ...Array.from({ length: 30 }, (_, index) => says(index + 1, "x".repeat(10_000))),
    says(40, "The end"),
  ];
  await claudeSession(world, place.repo, long).stop({
    ...tool.env,
    FOREMAN_SUMMARIES: undefined,
    FOREMAN_SUMMARY_QUIET: "1s",
  });
  await sessionsIn(place);
  await place.foreman("daemon restart");

  const until = await watchBoard(world);
  await until(async () => (await sessionsIn(place))[0].summary);
  expect(await sessionsIn(place)).toMatchObject([
    { summary: { summary_md: `Mended the basket in ${place.repo}`, model_used: "haiku" } },
  ]);
  expect(tool.calls()[0]).toContain(
    "claude --print --output-format text --input-format text --model haiku --no-session-persistence --strict-mcp-config --tools  ",
  );
  const dialogue = /<transcript>\n(.*)\n<\/transcript>/s.exec(fs.readFileSync(heard, "utf8"))![1]!;
  expect([dialogue.length <= 200_000, /^User: The start.*left out.*The end\n$/s.test(dialogue)]).toEqual([true, true]);
  expect((await place.foreman(["session", "search", "BASKET mended"])).sessions).toHaveLength(1);
});

test("search takes any text as text, in any case", async () => {
  const { repo, call } = await shop(world);
  await claudeSession(world, repo, [says(0, "Fix the CAFÉ's [menu] at 100%")]).stop();
  const found = async (text: string) => (await call("session/list", { text, project: repo })).sessions.length;
  expect(await Promise.all(["café's", "[menu] 100%", "fix café", "f*x", "m_nu", '" OR 1'].map(found))).toEqual([
    1, 1, 1, 0, 0, 0,
  ]);
});

test("two repositories with one task id keep their links and costs apart", async () => {
  const [one, two] = [await shop(world, [chunk("own")]), await shop(world, [chunk("own")])];
  for (const { repo } of [one, two, two]) await claudeSession(world, repo).stop();
  const dialogue = await two.text("catalog", { input: "nonsense\nT-1/nope\nT-1/own\nT-1/own\n" });
  expect(dialogue).toMatch(/1 of 2.*TASK\/CHUNK, such as.*no chunk "nope".*2 of 2.*Linked 2 sessions/s);
  expect(await one.text("catalog", { input: "" })).toContain("Linked 0 sessions");
  const [{ short_id }] = (await one.foreman("catalog")).catalog.candidates;
  for (const changed of [true, false])
    expect((await one.foreman(`catalog --link ${short_id} T-1/own`)).catalog).toMatchObject({ changed });

  const costs = async () =>
    Promise.all([one, two].map(async ({ call }) => (await call("review/task", { task: "T-1" })).review.total_cost_usd));
  expect(await costs()).toEqual([0.03, 0.06]);
  const { groups } = (await one.call("session/cost", { by: "chunk" })).cost;
  expect(groups.filter(({ chunk_id }) => chunk_id === "own").map(({ session_count }) => session_count)).toEqual([1, 2]);
  expect(await one.text("session cost --by chunk")).toMatch(
    /T-1\/own \(example\.test\/acme\/shop-\d+\) +2 +\$0\.0600 +█/,
  );
  await one.foreman(`catalog --unlink ${short_id} T-1/own`);
  expect(await costs()).toEqual([0, 0.06]);
});

test("import can be repeated, keeps to --since, and the text list is cut at 50 with prefixes that work", async () => {
  const { repo, foreman, text } = await shop(world);
  const now = { timestamp: new Date().toISOString(), cwd: repo };
  const files = Array.from({ length: 55 }, (_, index) => [
    `projects/p/n${index}.jsonl`,
    jsonl(says(0, "Hi", index < 5 ? now : { cwd: repo })),
  ]);
  const env = { CLAUDE_CONFIG_DIR: writeFiles(world.folder(), Object.fromEntries(files)) };
  const imported = async (flags = "") => (await foreman(`session import${flags}`, { env })).imported;
  expect([await imported(" --since 1h"), await imported(), await imported()]).toEqual([5, 50, 0]);

  const all = (await foreman("session list")).sessions.map(({ id }) => id);
  const shown = (await text("session list --project .")).match(/^[0-9a-f]{8}-\S+/gm)!;
  expect(shown.map((prefix) => all.filter((id) => id.startsWith(prefix)).length)).toEqual(Array(50).fill(1));
});

test("Codex's summary is its last message, and a failed one is logged with its cause", async () => {
  const place = await shop(world);
  const said = (text: string) => ({ type: "item.completed", item: { id: text, type: "agent_message", text } });
  const failure = { type: "turn.failed", error: { message: "No credit is left." } };
  const tried = world.file("tried");
  const models = [
    { slug: "large", visibility: "list" },
    { slug: "retiring-mini", visibility: "list", upgrade: { model: "new-luna" } },
    { slug: "new-luna", visibility: "list", upgrade: null },
  ];
  const tool = standIns(world, {
    codex: `[ "$1" = sandbox ] && exit
if [ "$1" = debug ]; then\n${emit({ models })}exit; fi
if [ -s ${tried} ]; then\n${emit(said("A draft."), said("The summary."))}exit 0; fi
echo yes > ${tried}\n${emit(said("A draft."), failure)}exit 1`,
  });
  const input = JSON.stringify({ session_id: "01a2ae34-b574-74b2-964a-1a7e1fe3a32a" });
  const CODEX_HOME = path.join(FIXTURES, "transcripts/codex/subagent");
  const env = { ...tool.env, CODEX_HOME, FOREMAN_SUMMARIES: undefined, FOREMAN_SUMMARY_QUIET: "1s" };
  const summary = async () => {
    const { sessions } = await place.call("session/list", { source: "codex" });
    return sessions[0].summary;
  };
  await place.foreman("daemon start");
  await world.exec("foreman-hook-stop-codex", [], { input, env });
  await expect.poll(() => JSON.stringify(hookErrors(world)), { timeout: 100_000 }).toContain("No credit is left.");
  expect(await summary()).toBeNull();

  await world.exec("foreman-hook-stop-codex", [], { input, env });
  const until = await watchBoard(world);
  await until(summary);
  expect(await summary()).toMatchObject({ summary_md: "The summary.", model_used: "new-luna" });
  expect(tool.calls().at(-1)).toContain("--model new-luna");
});
