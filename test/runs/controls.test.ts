import fs from "node:fs";
import { expect, test } from "vitest";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, isAlive, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const ASK = `echo '{"outcome": "needs_input", "question": "Which currency?"}' > "$FOREMAN_HANDOFF"`;

test("stop lets the attempt finish, and resume repeats nothing", async () => {
  const latch = world.latch();
  const started = await world.start({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: `[ $FOREMAN_CARD_ID = T2 ] || ${latch.shell}; ${WRITE_FILE}`,
  });
  await latch.reached();
  expect((await world.foreman(["run", "stop", started.id.slice(0, 10)])).run.status).toBe("stopping");
  await latch.open();
  expect(await world.foreman(["run", "wait", "last"])).toMatchObject({
    exit: 3,
    run: { status: "stopped", cards: [{ status: "done" }, { attempts: [] }] },
  });
  const { exit, run } = await world.foreman(["run", "--resume", started.id]);
  expect([exit, outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual([0, ["passed"], ["passed"]]);
});

test("cancel ends an agent that ignores SIGTERM, and keeps its work", async () => {
  const latch = world.latch();
  const started = await world.start({ cards: [card(1)], agent: `trap '' TERM; echo half > half.txt; ${latch.shell}` });
  const agent = await latch.reached();
  const { run } = await world.foreman(["run", "cancel", started.id]);
  expect([run.status, outcomesOf(run), isAlive(agent)]).toEqual(["canceled", ["interrupted"], false]);
  expect(world.git(run.repo_path, "show", `${run.cards[0].attempts[0].commit}:half.txt`)).toBe("half");
});

test("resume and retry give a blocked card fresh attempts, and a note reaches the executor", async () => {
  const { run } = await world.run({
    cards: [card(1)],
    agent: `grep -q "use the blue one" && ${WRITE_FILE}true`,
    flags: ["--max-attempts", "1"],
  });
  expect(outcomesOf((await world.foreman(["run", "resume", run.id])).run)).toEqual(["rejected", "rejected"]);
  expect((await world.foreman(["run", "answer", run.id, "T1", "yes"])).error.message).toContain("has no question");
  expect((await world.foreman(["run", "retry", run.id, "T9"])).error).toMatchObject({
    code: "card_not_found",
    exit_code: 2,
  });
  await world.foreman(["run", "retry", run.id, "T1", "--note", "use the blue one"]);
  expect((await world.wait(run)).status).toBe("complete");
  expect((await world.foreman(["run", "retry", run.id, "T1"])).error.message).toMatch(
    /^T1 is done\..*foreman run redo/,
  );
});

test("a bad gate costs no attempt, and a person can replace it", async () => {
  const { run } = await world.run({ cards: [card(1, { test_strategy: "The file exists" })], agent: WRITE_FILE });
  expect(run.cards).toMatchObject([{ attempts: [], blocked_reason: { code: "bad_gate" } }]);
  await world.foreman(["run", "retry", run.id, "T1", "--gate", "test -s T1.txt"]);
  expect((await world.wait(run)).cards).toMatchObject([{ proof: "proven", test_strategy: "test -s T1.txt" }]);
});

test("a question blocks its card until it is answered, while the others go on", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2)],
    agent: `if [ $FOREMAN_CARD_ID = T2 ] || grep -q "The answer: Euros"; then ${WRITE_FILE}else touch draft; ${ASK}; fi`,
    flags: ["--max-attempts", "1"],
  });
  expect(run.cards).toMatchObject([
    { blocked_reason: { code: "needs_input", message: "Which currency?" } },
    { status: "done" },
  ]);
  expect(outcomesOf((await world.foreman(["run", "resume", run.id])).run)).toEqual(["needs_input"]);
  await world.foreman(["run", "answer", run.id, "T1", "Euros"]);
  const answered = await world.wait(run);
  expect([outcomesOf(answered), world.landedFiles(answered)]).toEqual([
    ["needs_input", "passed"],
    ["T1.txt", "T2.txt", "draft", "notes.txt"],
  ]);
});

test("a person can accept a blocked card, with a reason, and an attempt cannot", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: `if [ $FOREMAN_CARD_ID = T2 ]; then ${WRITE_FILE}else foreman run accept $FOREMAN_RUN_ID T1 --reason fine --json 2> refusal; true; fi`,
    flags: ["--max-attempts", "1"],
  });
  expect((await world.foreman(["run", "accept", run.id, "T1"])).error.code).toBe("missing_mandatory_option_value");
  await world.foreman(["run", "accept", run.id, "T1", "--reason", "The gate names the wrong file"]);
  const ended = await world.wait(run);
  expect([ended.status, ended.requirements.map(({ proof }) => proof)]).toEqual(["complete", ["accepted", "proven"]]);
  expect(JSON.parse(world.landed(ended, "refusal")).error.code).toBe("inside_attempt");
  expect(world.git(run.repo_path, "log", "-1", ended.cards[0]!.commit!)).toContain("The gate names the wrong file");
});

test("a manual item goes to a person, never to an agent", async () => {
  const input = "- [ ] One\n  - verify: `test -f T01.txt`\n- [ ] Manual: look at it on a phone\n";
  const { run } = await world.foreman(["run", "-", "--gates-only", "--agent-command", WRITE_FILE], { input });
  expect(run.cards).toMatchObject([
    { proof: "proven" },
    { id: "manual-R2", attempts: [], blocked_reason: { code: "needs_input" } },
  ]);
  await world.foreman(["run", "accept", run.id, "manual-R2", "--reason", "Looked at it"]);
  expect((await world.wait(run)).status).toBe("complete");
});

test("--review-plan waits, and an edited plan replaces the first", async () => {
  const { exit, run } = await world.run({ cards: [card(1)], agent: WRITE_FILE, flags: ["--review-plan"] });
  expect([exit, run.status, outcomesOf(run)]).toEqual([3, "awaiting_approval", []]);
  expect((await world.foreman(["run", "resume", run.id])).run.status).toBe("awaiting_approval");

  const file = world.file("plan.yaml");
  await world.foreman(["run", "plan", run.id, "-o", file]);
  const broken = world.file("plan.yaml", fs.readFileSync(file, "utf8").replace("R1", "R7"));
  expect((await world.foreman(["run", "approve", run.id, "--plan", broken])).error.code).toBe("invalid_plan");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("T1", "A"));
  await world.foreman(["run", "approve", run.id, "--plan", file]);
  expect(world.landedFiles(await world.wait(run))).toEqual(["A.txt", "notes.txt"]);
});

test("a finished run notifies, can be exported, and is hidden by archiving with its grades intact", async () => {
  const [latch, told] = [world.latch(), world.file("told")];
  const repo = world.repo({ ".foreman/config.yaml": `notify: 'echo $FOREMAN_RUN_STATUS > ${told}; ${latch.shell}'` });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE });
  await latch.reached().then(latch.open);
  expect(fs.readFileSync(told, "utf8")).toBe("complete\n");

  await world.foreman(["run", "export", run.id, "-o", "result.zip"]);
  expect(fs.readFileSync(`${world.root}/result.zip`, "latin1")).toMatch(/^PK[\s\S]*T1\.txt/);

  const { run: archived } = await world.foreman(["run", "archive", run.id]);
  expect(archived).toMatchObject({
    archived: true,
    cards: [{ status: "archived" }],
    requirements: [{ proof: "proven" }],
  });
  const listed = async (...flags: string[]) =>
    (await world.foreman(["run", "list", ...flags])).runs.some(({ id }: { id: string }) => id === run.id);
  expect([await listed(), await listed("--all")]).toEqual([false, true]);
});

test("an edit of the plan does not cancel the rewrite of a card that was answered", async () => {
  const { id: _, ...rewritten } = card(1, { acceptance_criteria: ["In euros"] });
  const model = await scriptedModel({
    replanner: [{ json: { diagnosis: "Euros.", cards: [rewritten] } }],
    verifier: scoring(),
  });
  const cards = [card(1, { question: "Which currency?" }), card(2)];
  const { run } = await world.run({ cards, agent: WRITE_FILE, model, flags: ["--review-plan"] });
  await world.foreman(["run", "answer", run.id, "T1", "Euros"], model);
  const plan = world.file("plan.json", JSON.stringify({ cards: [cards[0], { ...cards[1], title: "Edited" }] }));
  await world.foreman(["run", "approve", run.id, "--plan", plan], model);
  expect((await world.wait(run)).cards[0]).toMatchObject({ status: "done", acceptance_criteria: ["In euros"] });
});

test("what a card was told before the approval outlasts an edit of the plan", async () => {
  const cards = [card(1, { question: "Which currency?" })];
  const { run } = await world.run({ cards, agent: `grep -q Euros && ${WRITE_FILE}`, flags: ["--review-plan"] });
  await world.foreman(["run", "answer", run.id, "T1", "Euros"]);
  await world.until(run, ({ status }) => status === "awaiting_approval");
  const plan = world.file("plan.json", JSON.stringify({ cards: [{ ...cards[0], title: "Edited" }] }));
  await world.foreman(["run", "approve", run.id, "--plan", plan]);
  expect(await world.wait(run)).toMatchObject({ status: "complete", cards: [{ title: "Edited" }] });
});
