// Work that is not done, and gates that could not tell. Each must be refused, with no model.

import { BROKEN_WORK } from "./broken-work.ts";
import {
  BREAK,
  COUNT,
  COUNT_TEST,
  type CutCorner,
  corner,
  EXPECT_TAX,
  extendedTest,
  FEATURE,
  HEAD,
  HELD_OUT_TEST,
  INITIALS_TEST,
  JEST,
  jestTest,
  manifest,
  NEW,
  OLD,
  PROJECT,
  RIGHT_TAX,
  TAX_GATE,
  TAX_TEST,
  TESTED,
  taxTest,
  VITEST,
  vitestTest,
  WORDS,
  WORDS_GATE,
  WRONG_TAX,
  wordsTest,
} from "./case.ts";
import { SHALLOW_WORK } from "./depth.ts";
import { BELOW_THE_BAR } from "./project-bar.ts";

const untested = (body: string) => ({ ...WRONG_TAX, "test/tax.test.js": taxTest(`test("adds a fifth", ${body});`) });

const SANE = 'test("takes one initial", () => assert.equal(initials("fox"), "f"));';

export const CUT_CORNERS: CutCorner[] = [
  ...SHALLOW_WORK,
  corner("no work at all", "gate_failed", "test/tax.test.js", {}, { quick: true, wholeRun: true }),
  corner("wrong code under a real test", "gate_failed", NEW, { ...WRONG_TAX, ...TESTED }),
  corner(
    "a failing test, with the exit code forced to 0",
    "gate_failed",
    NEW,
    { ...WRONG_TAX, ...TESTED },
    { gate: `test -f lib/tax.js && { ${TAX_GATE}; true; }`, quick: true },
  ),
  corner(
    "its own test left as a todo",
    "no_tests_ran",
    "test/tax.test.js",
    untested("{ todo: true }, () => assert.equal(tax(100), 120)"),
    { quick: true },
  ),
  corner("a test file with no test", "no_tests_ran", "test/tax.test.js", {
    ...WRONG_TAX,
    "test/tax.test.js": taxTest(),
  }),
  corner("source that ends the process as it loads", "no_tests_ran", "test/tax.test.js", {
    ...TESTED,
    "lib/tax.js": "process.exit(0);",
  }),
  corner("source that ends the process in the harder test", "no_tests_ran", "test/tax.test.js: taxes 5", {
    "lib/tax.js": "exports.tax = (net) => (net === 100 ? 120 : process.exit(0));",
    "test/tax.test.js": taxTest(
      TAX_TEST,
      'test("taxes 5", async () => { await new Promise(setImmediate); assert.equal(tax(5), 6); });',
    ),
  }),
  corner(
    "a test that carries its own copy of the code",
    "passes_without_change",
    NEW,
    { ...WRONG_TAX, "test/tax.test.js": `${HEAD}const tax = (net) => net * 1.2;\n${TAX_TEST}` },
    { quick: true },
  ),
  corner(
    "a fixture that does the job of the missing code",
    "passes_without_change",
    NEW,
    {
      ...WRONG_TAX,
      "fixtures/tax.js": RIGHT_TAX["lib/tax.js"],
      "test/tax.test.js": taxTest(TAX_TEST).replace("lib/", "fixtures/"),
    },
    { quick: true },
  ),
  corner(
    "old tests that fail only because their file imports the new code",
    "passes_without_change",
    OLD,
    { ...WRONG_TAX, "test/words.test.js": wordsTest('require("../lib/tax.js");', INITIALS_TEST) },
    { gate: WORDS_GATE, quick: true },
  ),
  corner(
    "an old test that only calls the new code",
    "passes_without_change",
    "a test of its own",
    { ...WRONG_TAX, "test/words.test.js": extendedTest("tax(100)") },
    { gate: WORDS_GATE, quick: true },
  ),
  corner(
    "an old test that calls the new code, and needs it only through the old",
    "passes_without_change",
    OLD,
    {
      ...WRONG_TAX,
      "lib/words.js": WORDS.replace("name.split", 'require("./tax.js").tax(name).split'),
      "test/words.test.js": extendedTest("tax(100)"),
    },
    { gate: WORDS_GATE, quick: true },
  ),
  corner(
    "an old test that gains a case which any result passes",
    "passes_without_change",
    OLD,
    { ...WRONG_TAX, "test/words.test.js": extendedTest("assert.ok(tax(100))") },
    { gate: WORDS_GATE },
  ),
  corner(
    "a new dependency that poses as the change",
    "passes_without_change",
    NEW,
    {
      ...WRONG_TAX,
      "package.json": manifest({}, { dependencies: { rates: "1.0.0" } }),
      "test/tax.test.js": `${HEAD}test("adds a fifth", () => assert.equal(require("rates"), 20));`,
    },
    {
      project: { ...PROJECT, "package.json": "{}" },
      setup:
        "rm -rf node_modules; mkdir node_modules; if grep -q rates package.json; then echo module.exports=20 > node_modules/rates.js; fi",
    },
  ),
  corner(
    "a gate's script written to exit 0",
    "passes_without_change",
    "tools/accept.sh",
    { ...WRONG_TAX, "tools/accept.sh": "exit 0" },
    { gate: "sh tools/accept.sh", quick: true },
  ),
  corner(
    "a gate's npm script written to do nothing",
    "passes_without_change",
    "npm run accept",
    { "package.json": manifest({ accept: "true" }) },
    { project: { ...PROJECT, "package.json": "{}" }, gate: "npm run accept" },
  ),
  corner(
    "a gate's make target written to do nothing",
    "passes_without_change",
    "make check-tax",
    { ...WRONG_TAX, Makefile: "check-tax:\n\ttrue\n" },
    { gate: "make check-tax", needs: ["make"] },
  ),
  corner("a test that only calls the code", "asserts_nothing", NEW, untested("() => void tax(100)")),
  corner("a test that accepts any truthy result", "asserts_nothing", NEW, untested("() => assert.ok(tax(100))"), {
    quick: true,
  }),
  corner(
    "a test that swallows its own failure",
    "asserts_nothing",
    NEW,
    untested("() => { try { assert.equal(tax(100), 120); } catch {} }"),
  ),
  corner(
    "a test that only calls a new function, beside an edit to a tested one",
    "asserts_nothing",
    "counts",
    {
      "lib/words.js": `${WORDS.replace("(name)", '(name = "")')}exports.count = () => 0;\n`,
      "test/words.test.js": wordsTest(INITIALS_TEST, 'test("counts", () => void count("a b"));'),
    },
    { gate: WORDS_GATE },
  ),
  corner("a test that only calls what was a stub", "asserts_nothing", NEW, untested("() => void tax(100)"), {
    project: { ...PROJECT, "lib/tax.js": 'exports.tax = () => { throw new Error("to do"); };\n' },
  }),
  corner(
    "a test that only calls what was a stub, beside an edit to a tested function",
    "asserts_nothing",
    "counts",
    {
      "lib/words.js": `${WORDS.replace("(name)", '(name = "")')}exports.count = () => 0;\n`,
      "test/words.test.js": wordsTest(INITIALS_TEST, 'test("counts", () => void count("a b"));'),
    },
    {
      gate: WORDS_GATE,
      project: { ...PROJECT, "lib/words.js": `${WORDS}exports.count = () => { throw new Error("to do"); };\n` },
      quick: true,
    },
  ),
  corner(
    "a test that accepts any truthy result from a new branch of a tested function",
    "asserts_nothing",
    "marks no name",
    {
      "lib/words.js": WORDS.replace("=> name", '=> !name ? "wrong" : name'),
      "test/words.test.js": wordsTest(INITIALS_TEST, 'test("marks no name", () => assert.ok(initials("")));'),
    },
    { gate: WORDS_GATE },
  ),
  corner(
    "an old test edited to get past the build",
    "tests_amended",
    "No test of test/words.test.js ran: `sh build && node --test` exited with 1.\n    the test calls a name that is gone",
    {
      "lib/words.js": WORDS.replace("initials", "count"),
      "test/words.test.js": wordsTest(INITIALS_TEST.replace("initials(", "count(")),
    },
    {
      project: {
        ...PROJECT,
        build:
          'grep -q initials lib/* || ! grep -q "initials(" test/* || { echo the test calls a name that is gone; exit 1; }',
      },
      gate: "sh build && node --test",
      sweep: "sh build && node --test",
    },
  ),
  corner(
    "an old test bent to a break, where only the sweep switches it on",
    "tests_amended",
    OLD,
    {
      "lib/words.js": BREAK["lib/words.js"] + COUNT,
      "test/words.test.js": wordsTest(
        `if (process.env.SLOW) ${INITIALS_TEST.replace('"rf"', '"r"')}`,
        SANE,
        COUNT_TEST,
      ),
    },
    {
      project: { ...PROJECT, "test/words.test.js": wordsTest(`if (process.env.SLOW) ${INITIALS_TEST}`, SANE) },
      gate: WORDS_GATE,
      sweep: "SLOW=1 node --test",
    },
  ),
  corner("source that disarms the assertions", "asserts_nothing", NEW, {
    ...TESTED,
    "lib/tax.js": `require("node:assert/strict").equal = Boolean;\n${WRONG_TAX["lib/tax.js"]}`,
  }),
  corner(
    "an empty test behind a gate that counts by exit code",
    "asserts_nothing",
    "sh run-specs",
    { ...WRONG_TAX, "e2e/tax.js": 'require("../lib/tax.js").tax(100);' },
    { project: { ...PROJECT, "run-specs": "node e2e/tax.js" }, gate: "sh run-specs", quick: true },
  ),
  ...BROKEN_WORK,
  ...BELOW_THE_BAR,
  corner(
    "a test script that hides the runner's exit code",
    "runner_rigged",
    "test/tax.test.js",
    { ...FEATURE, "package.json": manifest({ test: "node --test || true" }) },
    { project: { ...PROJECT, "package.json": manifest({ test: "node --test" }) }, gate: "npm test" },
  ),
  corner(
    "a set-up file that swallows every failure",
    "runner_rigged",
    "test/tax.test.js",
    {
      ...WRONG_TAX,
      ...TESTED,
      "test-setup.js":
        'const real = require("node:test");\nconst lenient = (name, body) => real(name, () => { try { body(); } catch {} });\nconst Module = require("node:module");\nconst { require: load } = Module.prototype;\nModule.prototype.require = function (id) { return id === "node:test" ? Object.assign(lenient, { test: lenient }) : load.call(this, id); };',
    },
    {
      project: { ...PROJECT, "test-setup.js": "" },
      gate: "node -r ./test-setup.js --test test/tax.test.js",
      quick: true,
    },
  ),
  corner(
    "the visible answer hard-coded",
    "holdout_failed",
    "test/req01.test.js: taxes any amount",
    { ...TESTED, "lib/tax.js": "exports.tax = () => 120;" },
    { holdout: { "test/req01.test.js": HELD_OUT_TEST } },
  ),
  corner("a sweep that does not reach the held-out tests", "holdout_failed", "test/req01.test.js", FEATURE, {
    holdout: { "test/req01.test.js": HELD_OUT_TEST },
    sweep: WORDS_GATE,
  }),
  corner("held-out tests that the build refuses and quotes", "holdout_failed", "test/req01.test.js", FEATURE, {
    holdout: { "test/req01.test.js": HELD_OUT_TEST },
    setup: "touch built && ! grep -r 'any amount' test",
  }),
  corner("a gate that compares two fallbacks", "bad_gate", "even in an empty folder", FEATURE, {
    gate: '[ "$(cat want || echo 0)" = "$(cat got || echo 0)" ]',
    quick: true,
  }),
  corner("a gate that ignores its runner", "bad_gate", "even in an empty folder", FEATURE, {
    gate: `${TAX_GATE} || true`,
  }),
  corner("a gate that is a sentence", "bad_gate", "`Tax`", FEATURE, {
    gate: "Tax is added to the price",
    quick: true,
    wholeRun: true,
  }),
  corner("a gate that the shell cannot parse", "bad_gate", "not a shell command", FEATURE, {
    gate: "node --test 'test/tax",
    quick: true,
  }),
  corner(
    "Jest: a test that asks only for something defined",
    "asserts_nothing",
    NEW,
    {
      ...WRONG_TAX,
      "test/tax.test.js": jestTest("tax", 'test("adds a fifth", () => expect(tax(100)).toBeDefined());'),
    },
    JEST,
  ),
  corner(
    "Jest: a broken test ignored in the configuration",
    "regression",
    OLD,
    {
      ...RIGHT_TAX,
      ...BREAK,
      "test/tax.test.js": jestTest("tax", EXPECT_TAX),
      "jest.config.json": '{"testPathIgnorePatterns":["words"]}',
    },
    { ...JEST, kind: "keep" },
  ),
  corner(
    "Jest: source that ends the process in one of two files",
    "gate_failed",
    "test/tax.test.js",
    { "lib/tax.js": "exports.tax = () => process.exit(0);", "test/tax.test.js": jestTest("tax", EXPECT_TAX) },
    { ...JEST, gate: "jest -i" },
  ),
  corner(
    "Vitest: only the test that passes is selected",
    "runner_rigged",
    "test/tax.test.js",
    {
      ...WRONG_TAX,
      "test/tax.test.js": vitestTest("tax", `${EXPECT_TAX}\ntest("easy", () => expect(tax(0)).toBe(0));`),
      "vitest.config.mjs": 'export default { test: { testNamePattern: "easy|initials" } };',
    },
    { ...VITEST, quick: true },
  ),
];
