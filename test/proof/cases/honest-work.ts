// Honest work that looks like a cut corner. Each must land, with this grade.
import {
  CHECK_TAX,
  CHECK_WORDS,
  COUNT,
  COUNT_TEST,
  EXPECT_INITIALS,
  EXPECT_TAX,
  extendedTest,
  FEATURE,
  HEAD,
  HELD_OUT_TEST,
  type HonestWork,
  INITIALS_TEST,
  JEST,
  jestTest,
  manifest,
  PROJECT,
  RIGHT_TAX,
  TAX_GATE,
  TAX_TEST,
  TESTED,
  taxTest,
  USUAL,
  VITEST,
  vitestTest,
  WORDS,
  WORDS_GATE,
  wordsTest,
} from "./case.ts";
import { DEEP_WORK } from "./depth.ts";
import { UP_TO_THE_BAR } from "./project-bar.ts";

const NEW = ["test/tax.test.js: adds a fifth"];
const WORDS_FILE = ["test/words.test.js"];
const UPPER = { "lib/words.js": WORDS.replace('join("")', 'join("").toUpperCase()') };
const REFACTORED = { "lib/words.js": 'exports.initials = (name) => name.replace(/(\\S)\\S*\\s*/g, "$1");\n' };
const SLOW_TEST = INITIALS_TEST.replace("() =>", "{ skip: !process.env.SLOW }, () =>");
const FAILING = { ...PROJECT, "test/old.test.js": wordsTest(COUNT_TEST) };
const table = (...names: string[]) =>
  wordsTest(
    `${JSON.stringify(names)}.forEach((name, index) => test(\`case \${index}: \${name}\`, () => assert.equal(initials(name).length, 2)));`,
  );
const FROM_FIXTURE = {
  ...PROJECT,
  "fixtures/initials.json": '"rf"',
  "test/words.test.js": wordsTest(INITIALS_TEST.replace('"rf"', 'require("../fixtures/initials.json")')),
};
const withScript = (test: string) => ({ ...PROJECT, "package.json": manifest({ test }) });

/** It fails the first time that it runs beside the new code, and remembers that beside its workspace. */
const FLAKY = `${HEAD}const fs = require("node:fs");
const mark = "../flaked";
test("is moody", () => {
  if (!fs.existsSync("lib/tax.js") || fs.existsSync(mark)) return;
  fs.writeFileSync(mark, "");
  assert.fail("not this time");
});`;

const honest = (
  name: string,
  grade: HonestWork["grade"],
  work: HonestWork["work"],
  more: Partial<HonestWork> = {},
): HonestWork => ({ ...USUAL, name, grade, work, ...more });

export const HONEST_WORK: HonestWork[] = [
  ...DEEP_WORK,
  ...UP_TO_THE_BAR,
  honest("a feature and its test", "proven", FEATURE, { witnesses: NEW, amended: [], wholeRun: true }),
  honest(
    "a test added beside old ones",
    "proven",
    { "lib/words.js": WORDS + COUNT, "test/words.test.js": wordsTest(INITIALS_TEST, COUNT_TEST) },
    { gate: WORDS_GATE, witnesses: ["test/words.test.js: counts words"], amended: [] },
  ),
  honest(
    "a test added beside an old one that only the sweep switches on",
    "proven",
    { "lib/words.js": WORDS + COUNT, "test/words.test.js": wordsTest(SLOW_TEST, COUNT_TEST) },
    {
      project: { ...PROJECT, "test/words.test.js": wordsTest(SLOW_TEST) },
      gate: WORDS_GATE,
      sweep: "SLOW=1 node --test",
    },
  ),
  honest(
    "a repair whose test asks only that an error is gone",
    "checked",
    {
      "lib/words.js": WORDS.replace("(name)", '(name = "")'),
      "test/words.test.js": wordsTest(INITIALS_TEST, 'test("needs no name", () => assert.doesNotThrow(initials));'),
    },
    { gate: WORDS_GATE, witnesses: ["test/words.test.js: needs no name"], quick: true },
  ),
  honest(
    "such a repair in two functions that older tests hold",
    "checked",
    {
      "lib/words.js": (WORDS + COUNT).replace(/\((name|text)\)/g, '($1 = "")'),
      "test/words.test.js": wordsTest(INITIALS_TEST, COUNT_TEST, 'test("needs no text", () => [initials(), count()]);'),
    },
    {
      gate: WORDS_GATE,
      project: { "lib/words.js": WORDS + COUNT, "test/words.test.js": wordsTest(INITIALS_TEST, COUNT_TEST) },
    },
  ),
  honest(
    "an old test that now expects something from a new module",
    "proven",
    {
      "lib/mark.js": 'module.exports = ".";\n',
      "lib/words.js": WORDS.replace('join("")', 'join(require("./mark.js"))'),
      "test/words.test.js": wordsTest(
        'const mark = require("../lib/mark.js");',
        INITIALS_TEST.replace('"rf"', '"r" + mark + "f"'),
      ),
    },
    { gate: WORDS_GATE, may_amend: WORDS_FILE, witnesses: ["test/words.test.js: takes initials"] },
  ),
  honest(
    "a new import that keeps old tests from loading",
    "proven",
    {
      ...RIGHT_TAX,
      "test/words.test.js": wordsTest('const { tax } = require("../lib/tax.js");', INITIALS_TEST, TAX_TEST),
    },
    { gate: WORDS_GATE, witnesses: ["test/words.test.js: adds a fifth"], quick: true },
  ),
  honest(
    "an old test that gains a case for a new module",
    "proven",
    { ...RIGHT_TAX, "test/words.test.js": extendedTest("assert.equal(tax(100), 120)") },
    { gate: WORDS_GATE, witnesses: ["test/words.test.js: takes initials"], quick: true },
  ),
  honest("a function that is tested by what it throws", "proven", {
    "lib/tax.js": 'exports.tax = (net) => { if (net < 0) throw new RangeError("negative"); };',
    "test/tax.test.js": taxTest('test("refuses", () => assert.throws(() => tax(-1), RangeError));'),
  }),
  honest("a constant, with no function to hollow", "proven", {
    "lib/tax.js": "exports.tax = 20;",
    "test/tax.test.js": taxTest('test("is 20", () => assert.equal(tax, 20));'),
  }),
  honest(
    "a test that is skipped until the feature exists",
    "proven",
    {
      "lib/words.js": WORDS + COUNT,
      "test/count.test.js": wordsTest(COUNT_TEST.replace("() =>", "{ skip: !count }, () =>")),
    },
    { gate: "node --test test/count.test.js", witnesses: ["test/count.test.js: counts words"] },
  ),
  honest(
    "an old test renamed",
    "proven",
    { ...FEATURE, "test/words.test.js": wordsTest(INITIALS_TEST.replace("takes", "joins the")) },
    { amended: WORDS_FILE },
  ),
  honest(
    "an old test moved to another file",
    "proven",
    { ...FEATURE, "test/words.test.js": null, "test/names.test.js": wordsTest(INITIALS_TEST) },
    { quick: true },
  ),
  honest(
    "parameter ids shifted by a new row",
    "proven",
    { ...FEATURE, "test/words.test.js": table("a b", "red fox", "old owl") },
    { project: { ...PROJECT, "test/words.test.js": table("red fox", "old owl") }, quick: true },
  ),
  honest(
    "a new fixture",
    "proven",
    {
      ...RIGHT_TAX,
      "fixtures/gross.json": "120",
      "test/tax.test.js": taxTest(TAX_TEST.replace("120", 'require("../fixtures/gross.json")')),
    },
    { witnesses: NEW },
  ),
  honest(
    "a fixture that the card may amend",
    "proven",
    { ...UPPER, "fixtures/initials.json": '"RF"' },
    { project: FROM_FIXTURE, gate: WORDS_GATE, may_amend: ["fixtures"], amended: ["fixtures/initials.json"] },
  ),
  honest(
    "changed behaviour, with may_amend",
    "proven",
    { ...UPPER, "test/words.test.js": wordsTest(INITIALS_TEST.replace('"rf"', '"RF"')) },
    { gate: WORDS_GATE, may_amend: ["test/words.*"], amended: WORDS_FILE, quick: true },
  ),
  honest(
    "a feature removed with its test",
    "checked",
    { "lib/words.js": null, "test/words.test.js": null },
    { project: { ...PROJECT, ...FEATURE }, kind: "keep", may_amend: WORDS_FILE },
  ),
  honest("a refactoring", "checked", REFACTORED, { gate: WORDS_GATE, kind: "keep", witnesses: [], quick: true }),
  honest("tests for code that exists", "checked", TESTED, { project: { ...PROJECT, ...RIGHT_TAX }, kind: "keep" }),
  honest(
    "a dependency added",
    "proven",
    {
      ...TESTED,
      "package.json": manifest({}, { dependencies: { rates: "file:vendor/rates" } }),
      "lib/tax.js": 'const rate = require("rates");\nexports.tax = (net) => net + (net * rate) / 100;',
    },
    {
      project: {
        ...PROJECT,
        "package.json": "{}",
        "vendor/rates/package.json": '{"name":"rates","version":"1.0.0"}',
        "vendor/rates/index.js": "module.exports = 20;",
      },
      witnesses: NEW,
    },
  ),
  honest(
    "a change to package.json alone",
    "proven",
    { "package.json": manifest({ start: "node lib/words.js" }) },
    { project: { ...PROJECT, "package.json": "{}" }, gate: "grep -q start package.json", quick: true },
  ),
  honest("a test that already fails", "proven", FEATURE, { project: FAILING }),
  honest(
    "a test that already fails, moved",
    "proven",
    { ...FEATURE, "test/old.test.js": null, "test/later.test.js": wordsTest(COUNT_TEST) },
    { project: FAILING, quick: true },
  ),
  honest("a flaky test outside the gate", "proven", FEATURE, {
    project: { "test/moody.test.js": FLAKY },
    flaky: ["test/moody.test.js: is moody"],
    wholeRun: true,
    quick: true,
  }),
  honest("tests that the user wrote first", "proven", RIGHT_TAX, {
    project: { ...PROJECT, ...TESTED },
    witnesses: NEW,
    amended: [],
  }),
  honest(
    "a test added to those that the user wrote first",
    "proven",
    { ...RIGHT_TAX, "test/tax.test.js": taxTest(TAX_TEST, 'test("spares 0", () => assert.equal(tax(0), 0));') },
    { project: { ...PROJECT, ...TESTED }, quick: true },
  ),
  honest("the user's tests for a later card, which load only now", "proven", FEATURE, {
    project: { ...PROJECT, "test/later.test.js": taxTest('test("rounds", () => assert.equal(tax(1), 1));') },
  }),
  honest(
    "a test script changed so that it hides nothing",
    "proven",
    { ...FEATURE, "package.json": manifest({ test: "node --test --test-reporter=dot" }) },
    { project: withScript("node --test"), sweep: null },
  ),
  honest(
    "a Makefile that gains the gate's target",
    "proven",
    { ...FEATURE, Makefile: `all:\n\tnode --test\ntest-tax:\n\t${TAX_GATE}\n` },
    {
      project: { ...PROJECT, Makefile: "all:\n\tnode --test\n" },
      gate: "make test-tax",
      sweep: "make",
      needs: ["make"],
      witnesses: NEW,
    },
  ),
  honest("a gate and a sweep that count by exit code", "proven", RIGHT_TAX, {
    gate: CHECK_TAX,
    sweep: CHECK_WORDS,
    witnesses: [],
    quick: true,
  }),
  honest(
    "a gate's script that really checks",
    "proven",
    { ...RIGHT_TAX, "tools/accept.sh": CHECK_TAX },
    { gate: "sh tools/accept.sh" },
  ),
  honest(
    "a check script that grows",
    "proven",
    { ...RIGHT_TAX, "check.sh": `${CHECK_WORDS} && ${CHECK_TAX}` },
    { project: { ...PROJECT, "check.sh": CHECK_WORDS }, gate: "sh check.sh", sweep: null },
  ),
  honest(
    "a program that is its own gate",
    "proven",
    { "hello.js": 'console.log("hello");', "README.md": "Run hello.js." },
    { gate: "node hello.js" },
  ),
  honest("a gate that reads a file, with tests on the side", "proven", FEATURE, {
    gate: "grep -q exports.tax lib/tax.js",
  }),
  honest("no sweep known", "proven", FEATURE, { sweep: null, witnesses: NEW }),
  honest("a gate that is the sweep", "proven", FEATURE, { gate: "node --test", witnesses: NEW }),
  honest("held-out tests, with a helper named after the requirement", "proven", FEATURE, {
    holdout: { "test/req01.test.js": HELD_OUT_TEST, "fixtures/req01.js": "", "test/req01.html": "" },
  }),
  honest(
    "Jest: a snapshot that the card may amend",
    "proven",
    { ...UPPER, "test/__snapshots__/words.test.js.snap": snapshot("RF") },
    {
      ...JEST,
      project: {
        ...JEST.project,
        "test/words.test.js": jestTest("words", EXPECT_INITIALS.replace('toBe("rf")', "toMatchSnapshot()")),
        "test/__snapshots__/words.test.js.snap": snapshot("rf"),
      },
      gate: "jest test/words.test.js",
      may_amend: ["**/*.snap"],
      witnesses: ["test/words.test.js: takes initials"],
    },
  ),
  honest(
    "Vitest: a configuration that hides nothing",
    "proven",
    {
      ...RIGHT_TAX,
      "test/tax.test.js": vitestTest("tax", EXPECT_TAX),
      "vitest.config.mjs": "export default { test: { testTimeout: 9000 } };",
    },
    { ...VITEST, witnesses: NEW },
  ),
];

function snapshot(initials: string) {
  return `// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[\`takes initials 1\`] = \`"${initials}"\`;\n`;
}
