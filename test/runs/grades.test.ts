// A grade lasts only while its witnesses pass at the tip, by name, and only for the words that it was given for.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import {
  after,
  byCard,
  checking,
  FEE_GATE,
  feeCard,
  feeTests,
  gradesOf,
  HEAD,
  ONCE,
  SHOP,
  SWEEP,
  writingFee,
} from "../support/fees.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, handOver, outcomesOf, put, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const RATE = checking("rate", 2, 6);
const CAP = checking("cap", 900, 100);
const FIRST = writingFee("n * 3", RATE);
const SECOND = writingFee("Math.min(n * 3, 100)", RATE, CAP);
const FITS = handOver({ outcome: "already_satisfied" });
const lastCard = (run) => run.cards.at(-1);

const runShop = async (work: Record<string, string>, cards = [feeCard(1)], more = {}) =>
  (await world.run({ repo: world.repo(SHOP), cards, agent: byCard(work), flags: [...ONCE, ...SWEEP], ...more })).run;

describe.concurrent("new words for one of two items that share a test file", () => {
  const reworded = async (followUp: string, cards = [feeCard(1), feeCard(2, { depends_on: ["T1"] })]) => {
    const run = await runShop({ T1: FIRST, T2: SECOND, "*": followUp }, cards);
    return after(world, run, ["edit", "R1", "A fee is four times the count"]);
  };

  test.each([
    ["delete", writingFee("n * 4", checking("rate", 2, 8))],
    ["bend", writingFee("n * 4", checking("rate", 2, 8), checking("cap", 900, 3600))],
  ])("cannot %s the other's witness, even where the first card could amend the file", async (_, followUp) => {
    const cards = [feeCard(1, { may_amend: ["test"] }), feeCard(2, { depends_on: ["T1"] })];
    const run = await reworded(followUp, cards);
    expect([gradesOf(run), lastCard(run).blocked_reason]).toEqual([
      [null, "proven"],
      { code: "tests_amended", message: expect.stringContaining("test/fee.test.js: cap") },
    ]);
  });

  test("may replace their own, and the branch passes its audit", async () => {
    const run = await reworded(writingFee("Math.min(n * 4, 100)", checking("four each", 2, 8), CAP));
    expect([run.status, gradesOf(run), lastCard(run).purpose]).toEqual(["complete", ["proven", "proven"], "reword"]);
    expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
  });
});

describe.concurrent("a later card that may amend a witness's file", () => {
  const cards = [feeCard(1), feeCard(2, { depends_on: ["T1"], may_amend: ["test/fee.test.js"] })];
  const FLAT = writingFee("100", checking("flat", 900, 100));

  test("can rename it, and the grade follows the new name", async () => {
    const run = await runShop({ T1: FIRST, T2: SECOND.replace('"rate"', '"three each"') }, cards);
    expect([gradesOf(run), run.cards[0]!.evidence!.witnesses]).toEqual([
      ["proven", "proven"],
      ["test/fee.test.js: three each"],
    ]);
  });

  test.each([
    ["with a sweep", SWEEP],
    ["with none", ["--sweep", ""]],
    ["with one that names no test", ["--sweep", "test -f old.js"]],
  ])("cannot take it away, %s", async (_, sweep) => {
    const run = await runShop({ T1: FIRST, T2: FLAT }, cards, { flags: [...ONCE, ...sweep] });
    expect([gradesOf(run), run.cards[1]!.blocked_reason?.message]).toEqual([
      ["proven", null],
      expect.stringContaining("These tests prove T1, and are gone or skipped: test/fee.test.js: rate"),
    ]);
  });

  test.sequential("takes the first card's grade with it if the arbiter allows that, until a person settles it", async () => {
    const model = await scriptedModel({
      verifier: scoring(),
      appeal: () => ({ json: { stance: "dispute", argument: "It is flat now.", evidence: ["fee.js"] } }),
      arbiter: () => ({ json: { decision: "overturn", explanation: "So it is." } }),
    });
    const run = await runShop({ T1: FIRST, T2: FLAT }, cards, { model, flags: SWEEP });
    expect([run.status, gradesOf(run), outcomesOf(run, 1)]).toEqual(["blocked", [null, "checked"], ["passed"]]);
    expect((await after(world, run, ["drop", "R1", "--reason", "Replaced"], model)).status).toBe("complete");
  });
});

test.concurrent("a witness whose name holds the time is found again", async () => {
  const timed = "test(`at ${Date.now()}`, () => assert.equal(fee(2), 6));";
  const run = await runShop({ T1: writingFee("n * 3", timed), T2: WRITE_FILE }, [
    feeCard(1),
    card(2, { depends_on: ["T1"] }),
  ]);
  expect([run.status, gradesOf(run)]).toEqual(["complete", ["proven", "proven"]]);
});

describe.concurrent("a redo", () => {
  const redone = async (work: string) =>
    after(world, await runShop({ T1: FIRST, "*": work }), ["redo", "T1", "--note", "More"]);
  const refund = (body: string) => `echo 'exports.refund = (n) => { ${body} };' >> fee.js\n`;
  const refundTest = (line: string) =>
    put("test/refund.test.js", `${HEAD}const { refund } = require("../fee.js");\ntest("refund", () => { ${line} });`);

  test.each([
    ["a stub", refund('throw new Error("not implemented");')],
    ["a test that asserts nothing", refund("return -n;") + refundTest("refund(2);")],
  ])("is refused for %s", async (_, work) => {
    const run = await redone(work);
    expect([gradesOf(run), codesOf(run, 1)]).toEqual([[null], ["asserts_nothing"]]);
  });

  test("that adds behaviour is proven by its own tests, in whatever file", async () => {
    const run = await redone(refund("return -n;") + refundTest("assert.equal(refund(2), -2);"));
    expect([gradesOf(run), lastCard(run).evidence.witnesses]).toEqual([["proven"], ["test/refund.test.js: refund"]]);
    expect((await world.foreman(["run", "audit", run.id])).audit.cards[1]).toMatchObject({
      passed: true,
      proof: "proven",
    });
  });

  test("is told the answer that its first card got", async () => {
    const asks = `grep -q Euros || { ${handOver({ outcome: "needs_input", question: "Which currency?" })}exit; }`;
    const { run } = await world.run({ cards: [card(1)], agent: `${asks}\n${WRITE_FILE}`, flags: ONCE });
    await after(world, run, ["answer", "T1", "Euros"]);
    expect(outcomesOf(await after(world, run, ["redo", "T1", "--note", "Nicer"]), 1)).toEqual(["passed"]);
  });
});

describe("new words that the code fits already", () => {
  const start = async (followUp: string, model?) => {
    const list = world.file("list.md", `- [ ] A fee is chraged\n  - in cents\n  - verify: \`${FEE_GATE}\`\n`);
    const agent = `sh ${world.file("agent.sh", byCard({ T01: FIRST, "*": followUp }))}`;
    const flags = ["--project-dir", world.repo(SHOP), "--agent-command", agent, ...ONCE, ...SWEEP];
    return (await world.foreman(["run", list, ...flags, ...(model ? [] : ["--gates-only"])], model)).run;
  };

  test.concurrent("keep the grade and the details in one attempt, if only their spelling changed", async () => {
    const run = await after(world, await start("true"), ["edit", "R1", "A fee is charged"]);
    expect([run.requirements[0], outcomesOf(run, 1), lastCard(run).evidence.witnesses]).toMatchObject([
      { proof: "proven", details: "- in cents" },
      ["passed"],
      ["test/fee.test.js: rate"],
    ]);
    expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
  });

  test.concurrent.each([
    ["get no grade from an executor that does nothing", "true", null],
    ["are only checked on the executor's word", FITS, "checked"],
  ])("%s, and lose the old details", async (_, followUp, grade) => {
    const run = await after(world, await start(followUp), ["edit", "R1", "Each order has a fee"]);
    expect([run.requirements[0]!.proof, run.requirements[0]!.details]).toEqual([grade, undefined]);
    expect(run.orders![0]!.before).toContain("in cents");
  });

  test("are proven once the verifier has read the earlier work against them", async () => {
    const plan = (id: string) => ({ json: { cards: [feeCard(1, { id })] } });
    const model = await scriptedModel({ planner: [plan("T01"), plan("T02")], verifier: scoring() });
    const run = await after(world, await start(FITS, model), ["edit", "R1", "Each order has a fee"], model);
    expect(gradesOf(run)).toEqual(["proven"]);
    expect(model.heardAs("verifier")[1]!.input).toMatch(/Each order has a fee.*\+ {2}return n \* 3/s);
  });
});

test.concurrent("a new heading or context takes the grade away", async () => {
  const list = (heading: string, context: string) =>
    `${context}\n\n## ${heading}\n\n- [ ] A login\n  verify: \`test -f T01.txt\`\n`;
  const file = world.file("list.md", list("Orders", "By token."));
  const flags = ["--project-dir", world.repo(), "--gates-only", "--agent-command", "touch T01.txt", ...ONCE];
  for (const text of [list("Users", "By token."), list("Orders", "By password.")]) {
    const { run } = await world.foreman(["run", file, ...flags]);
    const synced = await after(world, run, ["sync", "--yes", "--file", world.file("list.md", text)]);
    expect([gradesOf(run), synced.status, gradesOf(synced)]).toEqual([["proven"], "blocked", [null]]);
  }
});

test("a model's gate that gives only an exit code earns checked, and a person's is counted apart", async () => {
  const cards = [
    card(1, { test_strategy: "sh test/fee.sh" }),
    card(2, { test_strategy: "test -f T2.txt" }),
    feeCard(3),
  ];
  const model = await scriptedModel({ planner: [{ json: { cards } }] });
  const list = world.file("list.md", "- [ ] One\n- [ ] Two\n  verify: `test -f T2.txt`\n- [ ] Three\n");
  const agent = byCard({ T1: `${put("test/fee.sh", "grep -q done T1.txt")}${WRITE_FILE}`, T2: WRITE_FILE, T3: FIRST });
  const flags = [
    "--project-dir",
    world.repo(SHOP),
    "--gates-only",
    "--agent-command",
    `sh ${world.file("a.sh", agent)}`,
  ];
  const { run } = await world.foreman(["run", list, ...flags, ...SWEEP], model);
  expect(gradesOf(run)).toEqual(["checked", "proven", "proven"]);
  expect((await world.exec("foreman", ["run", "show", run.id])).stdout).toContain(
    "3 requirements: 1 proven, 1 proven (exit code), 1 checked",
  );
});

test("a --gates-only run that has no planner never gets one", async () => {
  const model = await scriptedModel({});
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const { error } = await world.foreman(["run", "add", run.id, "Something more"], model);
  expect([error.message, model.heard]).toEqual([expect.stringContaining("Give it one with --verify"), []]);
});

test.concurrent.each([
  [
    "ticks are taken back, and its other edits stay",
    "sed -i 's/\\[ \\]/[x]/' todo.md; (echo; echo Notes) >> todo.md",
    "\n\nNotes",
  ],
  ["removal of an item is taken back", "sed -i 1d todo.md", ""],
])("an executor's %s", async (_, edit, kept) => {
  const list = "- [ ] One\n  verify: `test -f T01.txt`\n- [ ] Manual: two";
  const repo = world.repo({ "todo.md": `${list}\n`, ".foreman/tasks/A.yaml": "status: todo\n" });
  const agent = `${edit}; echo 'status: done' > .foreman/tasks/A.yaml; ${WRITE_FILE}`;
  const { run } = await world.foreman(
    ["run", "todo.md", "--project-dir", ".", "--gates-only", "--agent-command", agent],
    { cwd: repo },
  );
  expect([world.landed(run, "todo.md"), world.landed(run, ".foreman/tasks/A.yaml")]).toEqual([
    list + kept,
    "status: todo",
  ]);
  expect(fs.readFileSync(`${repo}/todo.md`, "utf8")).toBe(`${list}\n`);
});

test.concurrent("what failed before the run is excused, and stands at the head of the report", async () => {
  const repo = world.repo({
    ...SHOP,
    "test/red.test.js": feeTests().replace(/const \{ fee.*/, 'test("red", () => assert.fail());'),
  });
  const run = await runShop({ T1: FIRST }, [feeCard(1)], { repo });
  expect(run.status).toBe("complete");
  expect((await world.foreman(["run", "report", run.id])).report).toContain(
    "**Failing before the run, and still**: `test/red.test.js: red`",
  );
});
