// Orders that change a run's requirements and cards.
import fs from "node:fs";
import { expect, test } from "vitest";
import { done, scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, handOver, outcomesOf, ownWorld, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const order = (...args: string[]) => world.foreman(["run", ...args]);
const gradesOf = (run) => run.requirements.map(({ proof }) => proof);
const ONCE = ["--max-attempts", "1"];

test("a card that covers a reworded item and another is planned again for both, and its dependant waits for that", async () => {
  const latch = world.latch();
  const cards = [card(1, { covers: ["R1", "R2"], test_strategy: "test -f T04.txt" }), card(3, { depends_on: ["T1"] })];
  const agent = `[ $FOREMAN_CARD_ID != T1 ] || ${latch.shell}; ${WRITE_FILE}`;
  const run = await world.start({ cards, agent, requirements: 3 });
  await latch.reached();
  await order("edit", run.id, "r1", "Other words", "--verify", "test -f T04.txt && test -f T05.txt || test -f T04.txt");
  const ended = await world.until(run, ({ cards }) => cards.some(({ id }) => id === "T05"));
  expect(ended.cards.map(({ id, covers, depends_on }) => [id, covers.join(), depends_on.join()])).toEqual([
    ["T1", "", ""],
    ["T3", "R3", "T04,T05"],
    ["T04", "R1", ""],
    ["T05", "R2", ""],
  ]);
  expect([ended.cards[0]!.status, outcomesOf(ended), gradesOf(ended)]).toEqual([
    "archived",
    ["interrupted"],
    [null, null, null],
  ]);
  await order("cancel", run.id);
});

test("work that is being swept when its item is reworded does not land, even across a crash", async () => {
  const own = ownWorld();
  const latch = own.latch();
  const flags = ["--sweep", `[ ! -f T1.txt ] || ${latch.shell}`];
  const run = await own.start({ cards: [card(1)], agent: WRITE_FILE, flags });
  await latch.reached();
  await own.foreman(["run", "edit", run.id, "R1", "Other words", "--verify", "test -f T02.txt"]);
  await own.crashDaemon();
  const ended = await own.wait(run);
  expect([ended.status, own.landedFiles(ended)]).toEqual(["complete", ["T02.txt", "notes.txt"]]);
});

test("a dropped item's landed work stays, its gate and held-out tests lapse, and its id is not used again", async () => {
  const holdout = world.folder({ "req2.sh": "exit 1" });
  const flags = ["--sweep", "! test -f req2.sh", "--holdout", holdout, ...ONCE];
  const agent = `[ $FOREMAN_CARD_ID != T03 ] || rm T1.txt; ${WRITE_FILE}`;
  const { run } = await world.run({ cards: [card(1), card(2)], agent, flags });
  expect(gradesOf(run)).toEqual(["proven", null]);
  const { stdout } = await world.exec("foreman", ["run", "drop", run.id, "R1", "--reason", "Gone"]);
  expect(stdout).toContain(`stays on the branch: T1 (${run.cards[0]!.commit!.slice(0, 7)})`);
  await order("drop", run.id, "R2", "--reason", "Too");
  await order("add", run.id, "[ ] Take it out\nand say so", "--verify", "test -f T03.txt");
  const ended = await world.wait(run);
  expect([ended.status, ended.requirements[2]]).toEqual([
    "complete",
    { id: "R3", text: "Take it out", details: "and say so", proof: "proven", by_exit_code: true },
  ]);
  expect((await order("audit", run.id)).audit.passed).toBe(true);
  expect((await world.exec("foreman", ["run", "show", run.id])).stdout).toMatch(
    /T1 +superseded.*R1 +− dropped +\(Gone\) Item 1/s,
  );
});

test("a wrong order is refused with its remedy, and changes nothing", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { test_strategy: "false" })],
    agent: WRITE_FILE,
    flags: ONCE,
  });
  const refusals = {
    "add Something": /needs a planner. Give it one with --verify/,
    add: /either the requirement's words, or/,
    "edit R9 Words": /no requirement "R9". Its requirements are R1 to R2/,
    "redo T2 --note Better": /no grade yet.*run note/,
    "note Mind --card T1": /T1 is done.*run redo/,
    "rebase --onto nowhere": /"nowhere" names no commit/,
    "diff T7": /no card or requirement "T7"/,
  };
  for (const [command, message] of Object.entries(refusals)) {
    const [verb = "", ...args] = command.split(" ");
    expect((await order(verb, run.id, ...args)).error).toMatchObject({
      exit_code: 2,
      message: expect.stringMatching(message),
    });
  }
  expect((await order("show", run.id)).run).toEqual(run);
});

test("an agent inside a run can give none of the orders", async () => {
  const said = world.file("said");
  const orders = [
    "add $R x",
    "edit $R R1 x",
    "sync $R -y",
    "note $R x",
    "redo $R T1 --note x",
    "rebase $R",
    "merge $R",
  ];
  const agent = `R=$FOREMAN_RUN_ID\n${orders.map((one) => `foreman run ${one} 2>> ${said}`).join("\n")}\n${WRITE_FILE}`;
  const { run } = await world.run({ cards: [card(1)], agent });
  expect([fs.readFileSync(said, "utf8").match(/Only a person/g)?.length, run.orders]).toEqual([orders.length, []]);
});

test("a note with --now, a retry and an accept end the attempt under way, at no cost and with its work kept", async () => {
  const latch = world.latch();
  const agent = `echo "$FOREMAN_ATTEMPT $(grep -o 'In blue') $FOREMAN_CARD_MODEL" >> work.txt; ${latch.shell}`;
  const run = await world.start({ cards: [card(1)], agent, flags: ONCE });
  await latch.reached();
  await order("note", run.id, "In blue", "--card", "T1", "--now");
  await latch.reached();
  await order("retry", run.id, "T1", "--model", "large");
  await latch.reached();
  const accept = () => order("accept", run.id, "T1", "--reason", "Enough");
  expect((await accept()).error.details.reasons).toMatchObject([{ code: "gate_failed" }]);
  await accept();
  const ended = await world.wait(run);
  expect([ended.status, gradesOf(ended), outcomesOf(ended)]).toEqual([
    "complete",
    ["accepted"],
    Array(3).fill("interrupted"),
  ]);
  expect(world.landed(ended, "work.txt")).toBe("1  \n2 In blue \n3 In blue large");
});

test("a card's last attempt goes to --escalate-model, and resume can give the blocked cards another", async () => {
  const model = await scriptedModel({
    executor: (heard) => (heard.body.model === "largest" ? writingTheFile(heard) : done()),
  });
  const flags = ["--gates-only", "--max-attempts", "2", "--executor-model", "small", "--escalate-model", "large"];
  const { run } = await world.run({ cards: [card(1)], model, flags });
  expect((await world.foreman(["run", "resume", run.id, "--model", "largest"], model)).run.status).toBe("complete");
  expect(model.heard.map(({ body }) => body.model)).toEqual(["small", "large", "largest", "largest"]);
});

const rewriting = (criterion: string) => {
  const { id: _, ...rewritten } = card(1, { acceptance_criteria: [criterion] });
  return { json: { diagnosis: "As the user says.", cards: [rewritten] } };
};

test("a card is rewritten to fit the answer to its executor's question, before anything is scored", async () => {
  const model = await scriptedModel({ replanner: [rewriting("Rounds down")], verifier: scoring() });
  const agent = `grep -q 'The answer: Down' && ${WRITE_FILE.trim()} && exit\n${handOver({ outcome: "needs_input", question: "Really up?" })}`;
  const { run } = await world.run({ cards: [card(1, { acceptance_criteria: ["Rounds up"] })], agent, model });
  await world.foreman(["run", "answer", run.id, "T1", "Down"], model);
  expect((await world.wait(run)).status).toBe("complete");
  expect(model.heardAs("verifier").map(({ input }) => /C1\. (.*)/.exec(input)![1])).toEqual(["Rounds down"]);
});

test("an objection after a note has the card rewritten, costs no attempt, and is not passed on", async () => {
  const [latch, prompt] = [world.latch(), world.file("prompt")];
  const model = await scriptedModel({
    verifier: [scoring("C1"), scoring()],
    appeal: [{ json: { stance: "concede" } }],
    replanner: [rewriting("Rounds down")],
  });
  const agent = `cat > ${prompt}; [ $FOREMAN_ATTEMPT = 2 ] || ${latch.shell}; ${WRITE_FILE}`;
  const run = await world.start({
    cards: [card(1, { acceptance_criteria: ["Rounds up"] })],
    agent,
    model,
    flags: ONCE,
  });
  await latch.reached();
  await order("note", run.id, "Round down");
  await latch.open();
  expect(outcomesOf(await world.wait(run))).toEqual(["rejected", "passed"]);
  expect(model.heardAs("verifier")[0]!.input).toMatch(
    /Round down\n<\/notes>\nWhat the user says in these notes outranks/,
  );
  expect(fs.readFileSync(prompt, "utf8")).not.toContain("Rounds up");
});

test("a redo must change something and leave the first card's gate passing, and can be dropped", async () => {
  const agent = `case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in T1.1) ${WRITE_FILE};; *.2) rm T1.txt;; esac\n${handOver({ outcome: "done" })}`;
  const { run } = await world.run({ cards: [card(1)], agent, flags: ["--max-attempts", "2"] });
  await order("redo", run.id, "T1", "--note", "Nicer");
  const stuck = await world.wait(run);
  expect([gradesOf(stuck), stuck.cards[1]!.attempts.map(({ reasons }) => reasons[0]!.code)]).toEqual([
    [null],
    ["no_change", "gate_failed"],
  ]);
  await order("drop", run.id, "T1-redo", "--reason", "It will do");
  expect(await world.wait(run)).toMatchObject({
    status: "complete",
    head_commit: run.head_commit,
    requirements: [{ proof: "proven" }],
  });
});

test("sync asks first, and what it adds to a plan that awaits approval is reviewed with it", async () => {
  const item = (text: string, n: number) => `- [ ] ${text}\n  - verify: \`test -f T0${n}.txt\`\n`;
  const file = world.file("list.md", item("Keep this one", 1) + item("The second item", 2) + item("Going away", 3));
  const flags = ["--project-dir", world.repo(), "--gates-only", "--agent-command", "true", "--review-plan"];
  const { run } = await order(file, ...flags);
  fs.writeFileSync(
    file,
    `\ufeff${item("Keep this one", 1)}${item("The second item, in red", 4)}- [ ] manual: Look at it\n`,
  );
  expect((await order("sync", run.id)).error).toMatchObject({
    code: "confirmation_required",
    details: {
      changes: [
        { kind: "edit", about: "R2" },
        { kind: "drop", about: "R3" },
        { kind: "add", about: "R4" },
      ],
    },
  });
  await order("sync", run.id, "--yes");
  const { status, cards } = await world.wait(run);
  expect([status, cards.flatMap(({ id, covers }) => covers.map((one) => `${id} ${one}`))]).toEqual([
    "awaiting_approval",
    ["T01 R1", "T04 R2", "manual-R4 R4"],
  ]);
  expect((await order("sync", run.id)).changes).toEqual([]);
  const plan = world.file("plan.json", JSON.stringify((await order("plan", run.id)).plan));
  expect((await order("approve", run.id, "--plan", plan)).error).toBeUndefined();
  await order("cancel", run.id);
});

test("a new project's own folder follows the branch when the run goes on", async () => {
  const { run } = await order(world.checklist(1), "--mock");
  await order("add", run.id, "One more");
  const ended = await world.wait(run);
  expect([ended.cards.map(({ status }) => status), ended.branch_note]).toEqual([["done", "done"], null]);
  expect(world.git(run.repo_path, "rev-parse", "HEAD")).toBe(ended.head_commit);
});
