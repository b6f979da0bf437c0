// Where the backlog meets the proof: `run --task`, and the guard.
import fs from "node:fs";
import { expect, test } from "vitest";
import { done, scoring, scriptedModel } from "../support/model.ts";
import { CLEARED, chunk, claudeSession, hookErrors, shop, watchBoard } from "../support/supervisor.ts";
import { card, sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();

test("a task's ready chunks are proven, the others named, and each cost counts once", async () => {
  const decisions = [{ id: "d_1", body: "Use cents.", decided_at: "2026-03-02T09:00:00Z" }];
  const chunks = [
    chunk("a", { decisions, verify: null }),
    chunk("b", { verify: null }),
    chunk("late", { dispatch: { ...CLEARED, status: "blocked" } }),
    chunk("old", { status: "done" }),
  ];
  const { repo, file, foreman, text, call } = await shop(world, chunks);
  const before = fs.readFileSync(file, "utf8");
  const write = (name: string) => ["write_file", { path: name, content: "x" }] as [string, object];
  const model = await scriptedModel({
    executor: [{ calls: [write("a.txt"), write("b.txt")] }, done()],
    verifier: scoring(),
  });
  const plan = {
    schema_version: 1,
    cards: [card(1, { covers: ["R1", "R2"], test_strategy: "test -f a.txt && test -f b.txt" })],
  };
  writeFiles(world.home.root, { "prices.yaml": "m: {input: 100, output: 0}" });
  const models = ["executor", "verifier"].flatMap((role) => [`--${role}-model`, "m"]);
  const { run, left_out, error } = await foreman(
    ["run", "--task", "T-1", "--plan", world.file("plan.json", JSON.stringify(plan)), ...models],
    { env: model.env },
  );

  expect(error).toBeUndefined();
  expect(run).toMatchObject({
    status: "complete",
    repo_path: repo,
    title: "T-1: Task T-1",
    usage: { cost_usd: expect.closeTo(0.03) },
  });
  expect(left_out).toMatchObject([{ chunk_id: "late", blockers: [{ code: "dispatch_blocked" }] }]);
  expect(model.heard[0]!.input).toMatch(/Write a\.txt\..*Use cents\./s);
  expect(fs.readFileSync(file, "utf8")).toBe(before);

  await claudeSession(world, repo).stop();
  const { session } = await call("session/last");
  for (const ref of ["T-1/a", "T-1/b"]) await call("catalog/link", { session: session.id, ref });
  const proven = { proof: { grade: "proven", source: "run", source_id: run.id }, total_cost_usd: 0.06, run_count: 1 };
  expect((await foreman("review T-1")).review).toMatchObject({
    total_cost_usd: 0.06,
    total_linked_sessions: 1,
    chunk_rollups: [proven, proven, { proof: null, total_cost_usd: 0 }, { proof: null }],
  });
  expect(await text("review T-1/a")).toMatch(/Cost +\$0\.0600\nProof +proven/);
});

test("a task with nothing ready starts no run", async () => {
  const { foreman } = await shop(world, [chunk("a", { spec: "" })]);
  expect((await foreman("run --task T-1 --gates-only --agent-command true")).error).toMatchObject({
    code: "empty_checklist",
    message: expect.stringContaining("T-1/a is left out. It has no spec."),
  });
});

test.each(["on the chunk", "in the run", "in the file"])(
  "an executor's question stands on the chunk, and is answered %s",
  async (place) => {
    const { repo, foreman, file } = await shop(world);
    const ask = `echo '{"outcome": "needs_input", "question": "Which currency?"}' > "$FOREMAN_HANDOFF"`;
    const agent = world.file(
      "agent.sh",
      `if grep -q Euros; then touch a.txt; foreman chunk note T-1/a Paid; else ${ask}; fi`,
    );
    const { run } = await foreman(["run", "--task", "T-1", "--gates-only", "--agent-command", `sh ${agent}`]);
    const until = await watchBoard(world, repo);
    const question = await until(({ backlog }) => backlog?.tasks[0]?.chunks[0]?.questions[0]);
    expect([run.status, question]).toMatchObject(["blocked", { status: "open", body: "Which currency?" }]);

    if (place === "in the file")
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("answer: null", "answer: Euros"));
    const commands = {
      "on the chunk": `question answer T-1/a ${question!.id} Euros`,
      "in the run": `run answer ${run.id} T01 Euros`,
      "in the file": `run resume ${run.id}`,
    };
    await foreman(commands[place]);
    expect((await world.wait(run)).status).toBe("complete");
    await until(({ backlog }) => backlog?.tasks[0]?.chunks[0]?.questions[0]?.status === "answered");
    // The agent gave its command in a worktree of the run's.
    expect((await foreman("chunk show T-1/a")).chunk).toMatchObject({
      questions: [{ answer: "Euros" }],
      notes: [{ body: "Paid" }],
    });
  },
);

test("a chunk's proof goes stale when the run's work is thrown away, or reverted", async () => {
  const { repo, foreman } = await shop(world);
  const { run } = await foreman(["run", "--task", "T-1", "--gates-only", "--agent-command", "touch a.txt"]);
  const isStaleAfter = async (...git: string[]) => {
    world.git(repo, ...git);
    return (await foreman("review T-1/a")).review.proof.stale;
  };
  expect(await isStaleAfter("status")).toBe(false);
  expect(await isStaleAfter("branch", "-D", run.branch)).toBe(true);
  expect(await isStaleAfter("merge", run.head_commit)).toBe(false);
  expect(await isStaleAfter("revert", "--no-edit", run.head_commit)).toBe(true);
});

test("the guard sends an agent back until the gate is proven, commits included", async () => {
  const { repo, call } = await shop(world);
  const session = claudeSession(world, repo);
  await call("work/start", { ref: "T-1/a" });
  expect(await session.stop()).toMatchObject({ exit: 0, stdout: "" });

  await call("work/start", { ref: "T-1/a", guard: true });
  const { exit, stdout } = await session.stop();
  expect([exit, JSON.parse(stdout)]).toEqual([
    0,
    { decision: "block", reason: expect.stringMatching(/1 of 3.*gate_failed/s) },
  ]);
  expect((await claudeSession(world, world.repo()).stop()).stdout).toBe("");

  writeFiles(repo, { "a.txt": "" });
  world.git(repo, "add", "-A");
  world.git(repo, "commit", "-m", "Work");
  expect((await session.stop()).stdout).toBe("");
  expect((await call("review/chunk", { ref: "T-1/a" })).review.proof).toMatchObject({
    grade: "proven",
    source: "guard",
  });
});

test("the guard gives up after three returns, across a restart, and the chunk is not called proven", async () => {
  const { repo, call, foreman } = await shop(world);
  await call("work/start", { ref: "T-1/a", guard: true });
  const session = claudeSession(world, repo);
  const blocks = [];
  for (let stop = 0; stop < 5; stop++) {
    if (stop === 2) await foreman("daemon restart");
    blocks.push((await session.stop()).stdout !== "");
  }
  expect(blocks).toEqual([true, true, true, false, false]);
  expect((await call("review/chunk", { ref: "T-1/a" })).review.proof).toMatchObject({ grade: null });
});

test("the guard lets the agent stop when the fault is not the agent's", async () => {
  const latch = world.latch();
  const { repo, call } = await shop(world, [
    chunk("a", { verify: "no-such-program" }),
    chunk("b", { verify: `${latch.shell}; false` }),
    chunk("c", { verify: null }),
  ]);
  await expect(call("work/start", { ref: "T-1/c", guard: true })).rejects.toThrow("needs a gate");
  await call("work/start", { ref: "T-1/a", guard: true });
  expect(await claudeSession(world, repo).stop()).toMatchObject({ exit: 0, stdout: "" });
  expect(hookErrors(world)).toMatchObject([{ phase: "guard", error: expect.stringContaining("bad_gate") }]);

  await call("work/start", { ref: "T-1/b", guard: true });
  const stopping = claudeSession(world, repo).stop();
  await latch.reached();
  await world.crashDaemon();
  expect(await stopping).toMatchObject({ exit: 0, stdout: "" });
  await world.foreman(["daemon", "start"]);
});
