import { expect, test } from "vitest";
import { PROJECT, RIGHT_TAX, TAX_GATE, TESTED, taxTest } from "../proof/cases/case.ts";
import { leaving } from "../proof/cases/staging.ts";
import { logOf } from "../proof/play.ts";
import { type Reply, type Script, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, put, sharedWorld } from "../support/world.ts";

const world = sharedWorld();
const FILE = "test/tax.exam.test.js";
const exam = (content: string, more = {}): Reply => ({
  json: { path: FILE, content, command: `node --test ${FILE}`, ...more },
});
const expecting = (answer: number) => taxTest(`test("any amount", () => assert.equal(tax(7355), ${answer}));`);
const [RIGHT, WRONG] = [expecting(8826), expecting(1)];
const HARD_CODED = { "lib/tax.js": "exports.tax = (net) => 120;\n" };
const ruling = (decision: string): Reply => ({ json: { decision, reasoning: "As the requirement says." } });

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
