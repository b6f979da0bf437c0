// A branch and its report, as a reviewer meets them.

import { expect, test } from "vitest";
import { COUNT, COUNT_TEST, INITIALS_TEST, OLD, PROJECT, WORDS, WORDS_GATE, wordsTest } from "../proof/cases/case.ts";
import { leaving } from "../proof/cases/staging.ts";
import { type Reply, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, handOver, outcomesOf, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const FILE = "test/words.test.js";
const SHORT_TEST = 'test("is short", () => assert.equal(initials("red fox").length, 2));';
const UPPER = { "lib/words.js": WORDS.replace('join("")', 'join("").toUpperCase()') + COUNT };
const UPPER_TEST = INITIALS_TEST.replace('"rf"', '"RF"');
const shop = (more = {}) => world.repo({ ...PROJECT, [FILE]: wordsTest(INITIALS_TEST, SHORT_TEST), ...more });
const QUICK = ["--sweep", "node --test", "--setup", "", "--depth-runs", "1", "--max-attempts", "1"];

test("the report opens with what needs a person's eye, and tells each requirement's story", async () => {
  const work = {
    ...UPPER,
    [FILE]: wordsTest(UPPER_TEST, SHORT_TEST, COUNT_TEST),
    "package.json": '{"dependencies": {"left-pad": "1"}}',
    "notes.md": "a\n",
  };
  const ask = handOver({ outcome: "needs_input", question: "Capitals?" });
  const handoff = {
    summary: "# Initials are <b>capitals</b>.",
    commit_message: "feat!: capitals\n\nBREAKING CHANGE: initials are\nupper case",
  };
  const scores = ["C1", "R1"].map((id) => ({
    id,
    score: "satisfied",
    note: id === "R1" ? "Digits are untested." : "",
  }));
  const cards = [card(1, { test_strategy: WORDS_GATE, files: ["lib/words.js"], may_amend: [FILE] })];
  const model = await scriptedModel({
    replanner: [{ json: { diagnosis: "The card fits the answer.", cards } }],
    verifier: [{ json: { scores } }],
  });
  const { run } = await world.run({
    repo: shop(),
    cards,
    agent: `if [ $FOREMAN_ATTEMPT = 1 ]; then ${ask}else ${leaving(world.folder(), work)}${handOver(handoff)}fi`,
    flags: QUICK,
    model,
  });
  await world.foreman(["run", "answer", run.id, "T1", "Yes."], model);
  expect((await world.wait(run)).status).toBe("complete");
  const { report } = await world.foreman(["run", "report", run.id]);
  expect(/## (.*?)\n\n## /s.exec(report)![1]!.split("\n")).toEqual([
    "Look at these first",
    "",
    "- **Breaking change** (R1): initials are upper case",
    "- **New dependencies** (R1): `left-pad`",
    `- **Tests changed** (R1): \`${OLD}\``,
    "- **The verifier warns** (R1): Digits are untested.",
    "- **Files outside the plan** (R1): `notes.md`",
  ]);
  for (const line of [
    "> \\# Initials are \\<b\\>capitals\\</b\\>.",
    "  - `lib/words.js` +2 −1",
    "- The user was asked: Capitals? The answer: Yes.",
    "- The verifier on R1: Digits are untested.",
  ])
    expect(report.split("\n")).toContain(line);
});

test("a card that amends a test without leave is told how a person gives it", async () => {
  const agent = leaving(world.folder(), { ...UPPER, [FILE]: wordsTest(UPPER_TEST, SHORT_TEST, COUNT_TEST) });
  const { run } = await world.run({
    repo: shop(),
    cards: [card(1, { test_strategy: WORDS_GATE })],
    agent,
    flags: QUICK,
  });
  expect(codesOf(run)).toEqual(["tests_amended"]);
  expect((await world.exec("foreman", ["run", "show", run.id])).stdout).toContain(`run retry ${run.id} T1 --may-amend`);
  await world.foreman(["run", "retry", run.id, "T1", "--may-amend", FILE]);
  expect((await world.wait(run)).status).toBe("complete");
});

async function verify(tests: string[], flags: string[] = [], source: object = UPPER) {
  const repo = writeFiles(shop(), { ...source, [FILE]: wordsTest(...tests) });
  return (await world.foreman(["verify", "--depth-runs", "1", ...flags], { cwd: repo })).verification;
}
const LEAVE = ["--may-amend", FILE];
const ADDED = { "lib/words.js": WORDS + COUNT };

test.concurrent.each([
  ["with leave to amend its file", [UPPER_TEST], LEAVE, UPPER],
  ["with leave, and behind a new test", [UPPER_TEST, COUNT_TEST], LEAVE, UPPER],
  ["with leave, by skipping it", [UPPER_TEST, SHORT_TEST.replace("test(", "test.skip(")], LEAVE, UPPER],
  ["behind a new test", [INITIALS_TEST, COUNT_TEST], [], ADDED],
])("a test that still passes cannot be removed %s", async (_, tests, flags, source) => {
  expect((await verify(tests, flags, source)).reasons).toEqual([
    { code: "tests_amended", message: expect.stringContaining(`skipped: ${FILE}: is short.`) },
  ]);
});

test.concurrent.each([
  ["one that the change breaks may go", [SHORT_TEST, COUNT_TEST], LEAVE, UPPER, [FILE], [OLD]],
  ["a keep card may remove any", [INITIALS_TEST], [...LEAVE, "--keep"], {}, [FILE], [`${FILE}: is short`]],
  [
    "one may be renamed",
    [INITIALS_TEST, SHORT_TEST.replace("is short", "has two"), COUNT_TEST],
    [],
    ADDED,
    [FILE],
    [`${FILE}: is short`],
  ],
  ["a file that only gains tests is not amended", [INITIALS_TEST, COUNT_TEST, SHORT_TEST], [], ADDED, [], []],
])("%s", async (_, tests, flags, source, amended_tests, removed) => {
  expect(await verify(tests, flags, source)).toMatchObject({
    passed: true,
    gate: WORDS_GATE,
    evidence: { amended_tests, tests: { changed: [], removed } },
  });
});

test("a card that breaks an earlier card's gate is sent back before it lands, though the sweep passes", async () => {
  const { run } = await world.run({
    cards: [card(1, { test_strategy: "grep -q fees guide.txt" }), card(2, { depends_on: ["T1"] })],
    agent: `${WRITE_FILE}if [ $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT = T2.1 ]; then echo tax; else echo fees; fi > guide.txt`,
    flags: ["--sweep", "test -f notes.txt"],
  });
  expect([run.status, outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual([
    "complete",
    ["passed"],
    ["rejected", "passed"],
  ]);
  expect(run.cards[1]!.attempts[0]!.reasons[0]!.message).toContain(
    "It breaks the gate of T1, an earlier card. The gate `grep -q fees guide.txt`",
  );
});

test("a repair is judged, and reported, with the work that it repairs", async () => {
  const model = await scriptedModel({ verifier: scoring() });
  const { run } = await world.run({
    cards: [card(1, { test_strategy: "test -f T1.txt && ! test -f stray.txt" }), card(2, { depends_on: ["T1"] })],
    agent: `${WRITE_FILE}[ $FOREMAN_CARD_ID = T1 ] || if [ $FOREMAN_ATTEMPT = 1 ]; then echo x > stray.txt; else rm stray.txt; fi`,
    flags: ["--sweep", "test -f notes.txt"],
    model,
  });
  expect([run.status, outcomesOf(run, 1)]).toEqual(["complete", ["passed", "passed"]]);
  expect(model.heardAs("verifier").at(-1)!.input).toMatch(/Judge the diffs together.*\+\+\+ b\/T2\.txt.*deleted file/s);
  expect((await world.foreman(["run", "report", run.id])).report).toMatch(
    /- Commit \w+: T2: Card 2\n.*`T2\.txt` \+1 −0.*- Repair \w+: T2: Repair/s,
  );
});

test("a request that is too long for the verifier is shortened", async () => {
  const tooLong: Reply = {
    status: 400,
    body: { error: { code: "context_length_exceeded", message: "The maximum context length is 4000 tokens." } },
  };
  const model = await scriptedModel({
    verifier: (heard) => (heard.input.length > 12_000 ? tooLong : scoring()(heard)),
  });
  const { run } = await world.run({ cards: [card(1)], agent: "seq 5000 > T1.txt", model });
  expect([run.status, outcomesOf(run)]).toEqual(["complete", ["passed"]]);
  expect(model.heard.at(-1)!.input).toMatch(/\+1\n.*characters left out.*\+5000\n/s);
});

test("a rejection on the screen shows the failing line, and no banner", async () => {
  const script = "seq 8 | sed 's/.*/compiling part &/'; echo src/fee.js; echo '  3:1 error no-undef'; exit 1";
  const repo = world.repo({
    "package.json": JSON.stringify({ name: "shop", version: "1.0.0", scripts: { build: script } }),
  });
  const args = world.runArgs({
    repo,
    cards: [card(1, { test_strategy: "npm run build" })],
    agent: WRITE_FILE,
    flags: ["--max-attempts", "1"],
  });
  const { stdout } = await world.exec("foreman", args);
  expect(stdout).toMatch(/^rejected .*\n +src\/fee\.js 3:1 error no-undef$/m);
  expect(stdout).not.toContain("shop@1.0.0");
});

test("the guard's proof goes stale when the files change, and `verify` takes the active chunk's gate", async () => {
  const cwd = world.repo();
  const foreman = (...args: string[]) => world.foreman(args, { cwd });
  await foreman("init");
  await foreman("task", "add", "T-1", "--title", "Shop");
  await foreman("chunk", "add", "T-1/a", "--title", "Fees", "--verify", "grep -q done a.txt");
  expect((await foreman("verify")).error.message).toMatch(/No test file differs.*--gate/);
  await foreman("work", "T-1/a", "--guard");
  const stop = async (text: string) => {
    writeFiles(cwd, { "a.txt": text });
    const input = JSON.stringify({
      session_id: "s1",
      cwd,
      transcript_path: world.file("s1.jsonl"),
      hook_event_name: "Stop",
    });
    return (await world.exec("foreman-hook-stop-claude-code", [], { cwd, input })).stdout;
  };
  const proof = async () => (await foreman("review", "T-1/a")).review.proof;

  expect(await stop("done")).toBe("");
  world.git(cwd, "add", "-A");
  world.git(cwd, "commit", "-m", "Fees");
  await foreman("chunk", "status", "T-1/a", "done");
  expect(await proof()).toMatchObject({ grade: "proven", stale: false });
  expect((await foreman("verify")).verification).toMatchObject({ proof: "proven", gate: "grep -q done a.txt" });
  writeFiles(cwd, { "a.txt": "broken" });
  expect(await proof()).toMatchObject({ grade: "proven", stale: true });
  expect(await stop("broken")).toContain("not proven yet (1 of 3)");
});
