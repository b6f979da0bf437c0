import { expect, test } from "vitest";
import { PROJECT, RIGHT_TAX, TAX_GATE, TESTED, taxTest, wordsTest } from "../proof/cases/case.ts";
import { leaving } from "../proof/cases/staging.ts";
import { logOf } from "../proof/play.ts";
import { type Reply, type Script, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, handOver, outcomesOf, put, sharedWorld } from "../support/world.ts";

const world = sharedWorld();
const FILE = "test/tax.exam.test.js";
const exam = (content: string, more = {}): Reply => ({
  json: { path: FILE, content, command: `node --test ${FILE}`, ...more },
});
const expecting = (answer: number) => taxTest(`test("any amount", () => assert.equal(tax(7355), ${answer}));`);
const [RIGHT, WRONG] = [expecting(8826), expecting(1)];
const HARD_CODED = { "lib/tax.js": "exports.tax = (net) => 120;\n" };
const ruling = (decision: string): Reply => ({ json: { decision, explanation: "As the requirement says." } });

const STUMPED = () => ({ json: { diagnosis: "?", question: "?" } });

async function examine(
  script: Script,
  agent = leaving(world.folder(), { ...RIGHT_TAX, ...TESTED }),
  ...flags: string[]
) {
  const model = await scriptedModel({
    verifier: scoring(),
    appeal: () => ({ json: { stance: "concede" } }),
    ...script,
  });
  const { run } = await world.run({
    repo: world.repo(PROJECT),
    cards: [card(1, { test_strategy: TAX_GATE })],
    model,
    agent,
    flags: ["--sweep", "node --test", "--depth-runs", "1", ...flags],
  });
  return { run, model, examination: run.cards[0]!.evidence?.examination };
}

test("a hard-coded answer fails tests that its executor never sees, whose writer saw no test and no body", async () => {
  const prompts = world.file("prompts");
  const agent = `cat >> ${prompts}\n${leaving(world.folder(), { ...HARD_CODED, ...TESTED })}[ $FOREMAN_ATTEMPT = 1 ] && exit\n${put("lib/tax.js", RIGHT_TAX["lib/tax.js"])}`;
  const looking: Reply = { calls: [["search_files", { pattern: "tax|120" }]] };
  const { run, model, examination } = await examine(
    { examiner: [looking, exam(RIGHT), exam(RIGHT)] },
    agent,
    "--keep-examination",
  );

  expect([codesOf(run), run.requirements[0]!.proof]).toEqual([["examination_failed"], "proven"]);
  expect(examination).toMatchObject({ outcome: "passed", tests: [`${FILE}: any amount`], kept: true });
  const told = JSON.stringify(model.heardAs("examiner"));
  expect([/exports\.tax = \(net\) => \{ \/\* hidden/.test(told), /=> 120|net \/ 5|adds a fifth/.test(told)]).toEqual([
    true,
    false,
  ]);
  const seen = [
    (await world.exec("cat", [prompts])).stdout,
    await logOf(world, run, "T1"),
    JSON.stringify(model.heardAs("appeal")),
  ];
  expect([seen[0]!.includes("any amount"), /\b7355\b/.test(seen.join())]).toEqual([true, false]);

  expect([world.landed(run, FILE), run.usage_by_role.examiner?.input_tokens]).toEqual([RIGHT.trim(), 300]);
  expect((await world.foreman(["run", "report", run.id])).report).toMatch(
    /1 hidden test passed.*tax\(7355\).*\| examiner \| 300/s,
  );
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
});

const singlingOut = (value: string, condition = `code === "${value}"`) =>
  leaving(world.folder(), {
    "lib/tax.js": `exports.tax = (net, code) => (${condition} ? net : net + net / 5);\n`,
    "test/tax.test.js": taxTest(
      `test("exempts", () => assert.deepEqual([tax(100), tax(100, "${value}")], [120, 100]));`,
    ),
  });
const examiningWith = (value: string) => exam(taxTest(`test("is exempt", () => assert.equal(tax(5, "${value}"), 5));`));
const NO_EXAM: Reply = { json: { path: "" } };

test.concurrent.each<[string, string, Reply, string[]]>([
  ["only its own test has", singlingOut("ZX-17"), NO_EXAM, ["test_trick"]],
  ["the examination leans on too", singlingOut("ZX-17"), examiningWith("ZX-17"), ["test_trick"]],
  ["a passed examination does without", singlingOut("ZX-17"), exam(RIGHT), []],
  ["the requirement names", singlingOut("item 1"), NO_EXAM, []],
  ["only an older test has too", singlingOut("red fox"), NO_EXAM, ["test_trick"]],
  ["the project's source has already", singlingOut("initials"), NO_EXAM, []],
  ["is a type", singlingOut("string", 'typeof code === "string"'), NO_EXAM, []],
])("source that singles out a value which %s", async (_, agent, examination, codes) => {
  const { run } = await examine({ examiner: () => examination, replanner: STUMPED }, agent, "--max-attempts", "1");
  expect(codesOf(run)).toEqual(codes);
});

test("a value that comes from another system stands on appeal", async () => {
  const appeal = () => ({
    json: { stance: "dispute", argument: "It is the tax office's code.", evidence: ["lib/tax.js"] },
  });
  const { run } = await examine(
    { examiner: () => NO_EXAM, appeal, arbiter: [ruling("overturn")] },
    singlingOut("ZX-17"),
  );
  expect([run.status, outcomesOf(run)]).toEqual(["complete", ["passed"]]);
  expect(run.cards[0]!.attempts[0]!.dispute!.findings[0]!.message).toContain('lib/tax.js:1: code === "ZX-17"');
});

test.each<[string, Reply, RegExp]>([
  ["gives no JSON", { text: "Hm." }, /no usable reply/],
  ["names a source file", exam(RIGHT, { path: "lib/tax.js" }), /no usable reply/],
  ["names the card's own test", exam(RIGHT, { path: "test/tax.test.js" }), /no usable reply/],
  ["names a file outside", exam(RIGHT, { path: "test/../../a.test.js" }), /no usable reply/],
  ["declines", { json: { path: "", reason: "It has no interface." } }, /no interface/],
  ["writes a file that does not load", exam('require("../lib/absent.js");'), /does not load/],
  ["runs another file", exam(WRONG, { command: "node --test test/words.test.js" }), /None of its tests ran/],
  ["tests what was there already", exam('require("node:test")("old", () => {});'), /pass without the change/],
])("an examiner that %s holds nothing up", async (_, reply, note) => {
  const { run, examination } = await examine({ examiner: () => reply });
  expect([run.status, codesOf(run), examination]).toMatchObject([
    "complete",
    [],
    { outcome: "void", note: expect.stringMatching(note) },
  ]);
});

test("a failed examination stays with the card, whatever the next one finds", async () => {
  const agent = `${leaving(world.folder(), { ...HARD_CODED, ...TESTED })}echo "// $FOREMAN_ATTEMPT" >> lib/tax.js`;
  const declining = { json: { path: "", reason: "Nothing more." } };
  const examiner = [exam(RIGHT), declining];
  const { run } = await examine(
    { examiner, arbiter: [ruling("uphold")], replanner: STUMPED },
    agent,
    "--max-attempts",
    "2",
  );
  expect(codesOf(run)).toEqual(["examination_failed", "examination_failed"]);
});

const CHANGED_WORDS = (body: string) => ({
  "lib/words.js": `exports.initials = (name) => {\n  ${body}\n};\n`,
  "test/tax.test.js": wordsTest('test("skips blanks", () => assert.equal(initials(""), "none"));'),
});
const ONE_WORD = wordsTest('test("one word", () => assert.equal(initials("fox"), "f"));');

test.concurrent.each([
  ["fails", 'if (!name.includes(" ")) return "none";', "one word"],
  [
    "hangs",
    'if (!name) return "none";\n  if (!name.includes(" ")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);',
    "does not end",
  ],
])("a test that passed before the change, and %s with it, counts", async (_, start, named) => {
  const work = CHANGED_WORDS(`${start}\n  return name.split(" ").map((word) => word[0]).join("");`);
  const script = { examiner: [exam(ONE_WORD)], arbiter: [ruling("uphold")], replanner: STUMPED };
  const flags = ["--max-attempts", "1", "--gate-timeout", "8s"];
  const { run, model } = await examine(script, leaving(world.folder(), work), ...flags);
  expect(run.cards[0]!.attempts[0]!.reasons).toEqual([
    { code: "examination_failed", message: expect.stringContaining(named) },
  ]);
  // A changed function is shown as it was, and its hidden body is no deletion.
  const { input } = model.heardAs("examiner")[0]!;
  expect([/<changed_function_before.*\n.*name\.split/.test(input), /^-.*split/m.test(input)]).toEqual([true, false]);
});

test("the examiner is told what executors learned, and why its file does not load", async () => {
  const agent = leaving(world.folder(), { ...RIGHT_TAX, ...TESTED }) + handOver({ gotchas: ["Modules are CommonJS."] });
  const { model, examination } = await examine(
    { examiner: [exam('require("../lib/absent.js");'), exam(RIGHT)] },
    agent,
  );
  expect(model.heardAs("examiner")[1]!.input).toMatch(/Modules are CommonJS.*does not load.*Cannot find module/s);
  expect(examination).toMatchObject({ outcome: "passed" });
});

test("the verifier counts on no examination, and a void one stands at the head of the report", async () => {
  const { run, model } = await examine({ examiner: [{ json: { path: "", reason: "It has no interface." } }] });
  expect(JSON.stringify(model.heardAs("verifier")[0]!.body)).toContain("count on no hidden test");
  expect((await world.foreman(["run", "report", run.id])).report).toMatch(/\*\*Not examined\*\* \(R1\).*no interface/);
});

test("the closing check replays an examination, and the card that broke it has to repair that", async () => {
  const model = await scriptedModel({
    examiner: ({ input }) => (input.includes('<card id="T1"') ? exam(RIGHT) : { json: { path: "" } }),
    verifier: scoring(),
  });
  const capped = put("lib/tax.js", "exports.tax = (net) => Math.min(net + net / 5, 1000);");
  const right = leaving(world.folder(), { ...RIGHT_TAX, ...TESTED });
  const { run } = await world.run({
    repo: world.repo(PROJECT),
    cards: [card(1, { test_strategy: TAX_GATE }), card(2, { depends_on: ["T1"] })],
    agent: `if [ $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT = T2.1 ]; then\n${capped}touch T2.txt; else\n${right}fi`,
    model,
    flags: ["--sweep", "node --test", "--depth-runs", "1"],
  });
  expect([run.status, outcomesOf(run, 1), world.landed(run, "lib/tax.js")]).toEqual([
    "complete",
    ["passed", "passed"],
    RIGHT_TAX["lib/tax.js"].trim(),
  ]);
});

test("a test that fails only once is not held against the card", async () => {
  const mark = `${world.folder()}/ran`;
  const flaky = taxTest(`test("flaky", () => assert.ok(!require("fs").mkdirSync("${mark}", { recursive: true })));`);
  expect((await examine({ examiner: [exam(flaky)] })).examination).toMatchObject({
    outcome: "void",
    note: "Its tests are flaky.",
  });
});

test("a wrong expectation is overturned on appeal, and the card is still proven", async () => {
  const dispute = { json: { stance: "dispute", argument: "It is right.", evidence: ["lib/tax.js"] } };
  const { run, model, examination } = await examine({
    examiner: [exam(WRONG)],
    appeal: [dispute],
    arbiter: [ruling("overturn")],
  });
  expect([run.requirements[0]!.proof, examination?.outcome, world.landedFiles(run).includes(FILE)]).toEqual([
    "proven",
    "failed",
    false,
  ]);
  expect(model.heardAs("arbiter")[0]!.input).toMatch(/tax\(7355\), 1\).*8826/s);
});

test.each([
  ["overturn", "complete"],
  ["uphold", "blocked"],
])(
  "if the executor concedes to its last attempt, the arbiter is asked anyway, and to %s leaves the run %s",
  async (decision, status) => {
    const script = {
      examiner: () => exam(WRONG),
      arbiter: [ruling(decision)],
      replanner: () => ({ json: { diagnosis: "?", question: "?" } }),
    };
    const { run, model } = await examine(script, undefined, "--max-attempts", "2");
    expect([run.status, model.heardAs("appeal").length, model.unused()]).toEqual([status, 2, []]);
    if (status === "complete") return;
    const resumed = await world.foreman(["run", "retry", run.id, "T1", "--note", "Go on"], model);
    await world.foreman(["run", "resume", resumed.run.id, "--examiner", "off", "--detach"], model);
    expect((await world.wait(run)).status).toBe("complete");
  },
);

test("it is on by default, with the verifier's model, and is not waited for once the gate has failed", async () => {
  const model = await scriptedModel({
    examiner: () => new Promise<Reply>(() => {}),
    replanner: [{ json: { diagnosis: "?", question: "?" } }],
  });
  const { run } = await world.run({
    cards: [card(1)],
    agent: "touch other.js",
    model,
    env: { FOREMAN_EXAMINER: "" },
    flags: ["--max-attempts", "1", "--verifier-model", "judge"],
  });
  expect([codesOf(run), run.cast]).toEqual([
    ["gate_failed"],
    expect.stringMatching(/judge \(OpenAI\) as examiner, verifier/),
  ]);
});

test("the verifier works beside the examiner, once, and its approval does not outweigh a failed examination", async () => {
  const hearing = () => {
    let arrive = () => {};
    const arrived = new Promise<void>((resolve) => {
      arrive = resolve;
    });
    return { arrive, arrived };
  };
  for (const [content, codes] of [
    [RIGHT, []],
    [WRONG, ["examination_failed"]],
  ] as const) {
    const verifier = hearing();
    const { run, model } = await examine(
      {
        examiner: () => verifier.arrived.then(() => exam(content)),
        verifier: (heard) => {
          verifier.arrive();
          return scoring()(heard);
        },
        arbiter: () => ruling("uphold"),
        replanner: STUMPED,
      },
      undefined,
      ...["--max-attempts", "1"],
    );
    expect([codesOf(run), model.heardAs("verifier").length]).toEqual([codes, 1]);
  }
});
