import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parseTask } from "../../daemon/backlog/task-file.ts";
import { readinessOf } from "../../shared/view/readiness.ts";
import { CLEARED, chunk, FIXTURES, shop, taskFile, watchBoard } from "../support/supervisor.ts";
import { sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const BY_HAND = fs.readFileSync(path.join(FIXTURES, "tasks/T-1.yaml"), "utf8");
const read = (text: string | Buffer) => parseTask("T-1.yaml", Buffer.from(text));

test("a task goes from nothing to ready for an agent, by commands alone", async () => {
  const repo = world.repo();
  const foreman = (args: string, input?: string) => world.foreman(args.split(" "), { cwd: repo, input });
  expect((await foreman("task list")).error.code).toBe("not_initialized");
  await foreman("init");
  await foreman("task add 007 --title 2024");
  await foreman("chunk add 007/a --title First --spec-file -", "Line one\nLine two\n");
  const codes = async () => (await foreman("chunk ready 007/a")).blockers.map(({ code }) => code);
  expect(await codes()).toEqual(["stage_discovery", "missing_dispatch_metadata"]);
  await foreman("chunk stage 007/a plan");
  await foreman("chunk dispatch 007/a --risk high --block push");
  const { question } = await foreman("question add 007/a Why?");
  expect(await codes()).toEqual(["open_questions", "missing_required_decision"]);
  await foreman(`question answer 007/a ${question.id} Because.`);
  await foreman("decision add 007/a Go.");
  expect(await foreman("chunk ready 007/a")).toMatchObject({
    ready: true,
    dispatch: { ...CLEARED, risk_level: "high", blocked_actions: ["push"] },
    chunk: { spec: "Line one\nLine two\n", status: "todo", questions: [{ status: "answered", answer: "Because." }] },
  });
  expect((await foreman("task edit 007 --description More")).task).toMatchObject({
    id: "007",
    title: "2024",
    description: "More",
  });
});

test("bad input gets its own code, and changes no file", async () => {
  const { call, file } = await shop(world);
  const before = fs.readFileSync(file, "utf8");
  const refusals = [
    ["task/add", { task: "../x", title: "x" }, "invalid_task_id"],
    ["task/add", { task: "t-1", title: "x" }, "task_exists"],
    ["task/edit", { task: "T-1", status: "finished" }, "invalid_status"],
    ["task/edit", { task: "T-1", title: " " }, "invalid_input"],
    ["chunk/add", { ref: "T-1/a", title: "x" }, "chunk_exists"],
    ["chunk/add", { ref: "T-1/A", title: "x" }, "invalid_chunk_id"],
    ["chunk/note", { ref: "T-1", body: "x" }, "invalid_chunk_ref"],
    ["chunk/note", { ref: "T-1/b", body: "x" }, "chunk_not_found"],
    ["chunk/note", { ref: "T-2/a", body: "x" }, "task_not_found"],
    ["question/answer", { ref: "T-1/a", question: "q_1", answer: "x" }, "question_not_found"],
  ] as const;
  for (const [method, params, code] of refusals) await expect(call(method, params)).rejects.toMatchObject({ code });
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});

test("a write changes only what it must, and keeps the file's line ends, mode and link", async () => {
  const { call, file } = await shop(world);
  const original = `\ufeff${BY_HAND.replaceAll("\n", "\r\n")}`;
  const target = world.file("kept.yaml", original);
  fs.chmodSync(target, 0o664);
  fs.rmSync(file);
  fs.symlinkSync(target, file);
  const { note, chunk } = await call("chunk/note", { ref: "T-1/expiry", body: "Second." });
  const expected = original
    .slice(1)
    .replace("   # the working", " # the working")
    .replaceAll("2026-03-02T09:30:00Z", note.ts)
    .replace("Asked finance.}\r\n", `$&      - ts: ${note.ts}\r\n        body: Second.\r\n`);
  expect(fs.readFileSync(target, "utf8")).toBe(expected);
  expect([fs.lstatSync(file).isSymbolicLink(), fs.statSync(target).mode & 0o777]).toEqual([true, 0o664]);
  expect(chunk).not.toHaveProperty("estimate");
});

test("twenty notes at once all survive, even with no daemon at the start", async () => {
  const { foreman } = await shop(world);
  await foreman("daemon stop");
  const bodies = Array.from({ length: 20 }, (_, index) => `note-${index}`);
  const results = await Promise.all(bodies.map((body) => foreman(`chunk note T-1/a ${body}`)));
  expect(results.map(({ exit }) => exit)).toEqual(bodies.map(() => 0));
  const { notes } = (await foreman("chunk show T-1/a")).chunk;
  expect(notes.map(({ body }) => body).sort()).toEqual(bodies.toSorted());
});

test("a read straight after an edit of the same size is never stale", async () => {
  const { call, file } = await shop(world);
  const text = fs.readFileSync(file, "utf8");
  for (const title of ["Task AAA", "Task BBB", "Task CCC"]) {
    fs.writeFileSync(file, text.replace("Task T-1", title));
    fs.utimesSync(file, 1000, 1000);
    expect((await call("task/list")).tasks).toMatchObject([{ title }]);
  }
});

test("ids sort naturally, and a broken file is named with its line and hides nothing", async () => {
  const files = {
    ...taskFile("T-10"),
    ...taskFile("T-2"),
    ".foreman/tasks/T-3.yaml": BY_HAND.replace("implement", "build"),
  };
  const { foreman, text } = await shop(world, [], files);
  const { tasks, warnings } = await foreman("task list");
  expect(tasks.map(({ id }) => id)).toEqual(["T-1", "T-2", "T-10"]);
  expect(warnings).toMatchObject([{ code: "invalid_stage", line: 13 }]);
  expect(await text("task list")).toMatch(/T-10 .*T-3\.yaml:13: chunks\[0\]\.stage: must be one of/s);
  expect(await foreman("task show T-3")).toMatchObject({ exit: 2, error: { code: "invalid_stage" } });
});

test("files as other programs save them read the same", () => {
  const clean = read(BY_HAND);
  expect(read(`---\n${BY_HAND.replaceAll("\n", "  \r\n")}...\n`)).toEqual(clean);
  expect(read(JSON.stringify(clean))).toEqual(clean);
  expect(read(BY_HAND.replace("2026-03-02T09:00:00Z", "2026-03-02 10:00:00+01:00")).created_at).toBe(
    "2026-03-02T09:00:00.000Z",
  );
});

test.each([
  [Buffer.from(BY_HAND.replace("Coupon", "Café"), "latin1"), ":4: it is not UTF-8"],
  [
    BY_HAND.replace("status: doing", "<<<<<<< HEAD\nstatus: doing\n=======\nstatus: done\n>>>>>>> x"),
    ":5: it has an unresolved Git conflict",
  ],
  [BY_HAND.replace("title: Coupon", "title:\u00a0Coupon"), ":4: it has a no-break space"],
  [BY_HAND.replace("id: T-1", "id: T-9"), ":3: its id is T-9"],
  [BY_HAND + BY_HAND.slice(BY_HAND.indexOf("  - id: expiry")), "the id expiry is used twice"],
  ["", "schema_version"],
])("a file that cannot be read says why: %#", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("blockers come in the contract's order", () => {
  const dispatch = { ...CLEARED, status: "blocked", risk_level: "medium", approval_required: "plan" };
  const [{ chunks }] = Object.values(
    taskFile("T-1", [chunk("a", { spec: " ", status: "done", stage: "discovery", dispatch })]),
  ).map(read);
  expect(readinessOf("T-1", chunks[0]!).blockers).toMatchObject([
    ...["empty_spec", "chunk_status_done", "stage_discovery", "dispatch_blocked"].map((code) => ({ code })),
    { code: "missing_required_decision", required_by: ["approval_required:plan", "risk_level:medium"] },
  ]);
});

test("hand edits, a checkout and the active work reach a subscriber", async () => {
  const { repo, file, call } = await shop(world);
  const until = await watchBoard(world, repo);
  const titles = (...expected: string[]) =>
    until(({ backlog }) => backlog?.tasks.map(({ title }) => title).join() === expected.join());
  await titles("Task T-1");
  fs.writeFileSync(file, BY_HAND);
  writeFiles(repo, taskFile("T-2"));
  await titles("Coupon codes", "Task T-2");
  fs.rmSync(path.join(repo, ".foreman"), { recursive: true });
  await until(({ backlog }) => !backlog?.initialized);
  world.git(repo, "checkout", ".");
  await titles("Task T-1");
  await call("work/start", { ref: "T-1/a" });
  expect(await until(({ work }) => work?.active)).toMatchObject({ chunk_id: "a", control_repo_root: repo });
});

test("escape codes in a task stay out of the terminal", async () => {
  const { text } = await shop(world, [
    chunk("a", { title: "\u001b]0;owned\u0007Red \u001b[31m", spec: "\u001b[2Jspec" }),
  ]);
  for (const command of ["task show T-1", "chunk show T-1/a", "review T-1"]) {
    const output = await text(command);
    expect([output.includes("\u001b"), output.includes("Red")]).toEqual([false, true]);
  }
});

test("an id changes only while nothing is on record under it, and what is removed is kept", async () => {
  const { repo, foreman, call, file } = await shop(world, [chunk("a"), chunk("b")], taskFile("T-2"));
  const codeOf = async (args: string) => (await foreman(args)).error?.code;
  expect([
    await codeOf("task rename T-2 t-1"),
    await codeOf("chunk rename T-1/b a"),
    await codeOf("chunk rename T-1/b B"),
  ]).toEqual(["task_exists", "chunk_exists", "invalid_chunk_id"]);
  const { id } = (await call("dispatch/create", { ref: "T-1/a" })).dispatch_run;
  for (const args of ["task rename T-1 T-3", "chunk rename T-1/a c", "task remove T-1", "chunk remove T-1/a"])
    expect(await codeOf(args), args).toBe("invalid_state");
  await foreman("chunk rename T-1/b c");
  await foreman("task rename T-2 T-3");
  await call("dispatch/cancel", { run: id });
  const before = fs.readFileSync(file, "utf8");
  expect(fs.readFileSync((await foreman("chunk remove T-1/a")).copy, "utf8")).toBe(before);
  expect((await call("task/list")).tasks).toMatchObject([{ id: "T-1", chunks: [{ id: "c" }] }, { id: "T-3" }]);
  await foreman("task remove T-3");
  expect(fs.readdirSync(path.join(repo, ".foreman/tasks"))).toEqual(["T-1.yaml"]);
});

test("an answer that stands in the file is never overwritten", async () => {
  const question = { status: "open", body: "Which?", asked_at: "2026-03-02T09:00:00Z", answer: "Euros" };
  const questions = [
    { ...question, id: "q_typed" },
    { ...question, id: "q_again", answered_at: question.asked_at },
  ];
  const { foreman } = await shop(world, [chunk("a", { questions })]);
  expect((await foreman("question answer T-1/a q_typed Yen")).error.code).toBe("question_already_answered");
  expect((await foreman("question answer T-1/a q_again Yen")).chunk).toMatchObject({
    questions: [{ status: "answered", answer: "Euros" }, { answer: "Yen" }],
    notes: [{ body: expect.stringContaining("Euros") }],
  });
});
