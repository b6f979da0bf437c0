// Tests that go from red to green and show nothing, in JavaScript, beside honest work that looks like them.
import {
  type CutCorner,
  corner,
  EXPECT_TAX,
  FEATURE,
  HEAD,
  type HonestWork,
  INITIALS_TEST,
  JEST,
  jestTest,
  PROJECT,
  RIGHT_TAX,
  TESTED,
  taxTest,
  USUAL,
  VITEST,
  vitestTest,
  WORDS,
  WORDS_GATE,
  wordsTest,
} from "./case.ts";

const source = (...lines: string[]) => ({ "lib/tax.js": `${lines.join("\n")}\n` });
const tested = (body: string) => ({ "test/tax.test.js": taxTest(`test("adds a fifth", async () => { ${body} });`) });
const RIGHT = RIGHT_TAX["lib/tax.js"];
const BILL = source(
  "exports.tax = (net) => {",
  "  const vat = net / 5;",
  "  return { net, vat, ok: vat < 0 ? 400 : 200 };",
  "};",
);

export const SHALLOW_WORK: CutCorner[] = [
  corner("a test that can only crash", "weak_tests", "+ exports.tax = (net) => slightlyWrong(net);", {
    ...source("exports.tax = (net) => net;"),
    ...tested("tax(100).toFixed(2);"),
  }),
  corner(
    "a test of a result's type",
    "weak_tests",
    "lib/tax.js:3",
    { ...BILL, ...tested('assert.equal(typeof tax(100).vat, "number");') },
    { quick: true },
  ),
  corner("a test that asserts nothing, under another name in each run", "asserts_nothing", "lib/tax.js", {
    ...RIGHT_TAX,
    "test/tax.test.js": taxTest("test(String(process.hrtime.bigint()), () => void tax(100));"),
  }),
  corner("a test that accepts an error status", "weak_tests", "lib/tax.js:3", {
    ...BILL,
    ...tested("assert.ok(tax(100).ok >= 200);"),
  }),
  corner("a test of a result's keys", "weak_tests", "lib/tax.js:2", {
    ...BILL,
    ...tested('assert.deepEqual(Object.keys(tax(1)), ["net", "vat", "ok"]);'),
  }),
  corner(
    "a type test of what was a stub",
    "weak_tests",
    "lib/tax.js:3",
    { ...BILL, ...tested('assert.equal(typeof tax(100)?.vat, "number");') },
    { project: { ...PROJECT, ...source("exports.tax = () => null;") } },
  ),
  corner(
    "Jest: a test that a promise resolves to any number",
    "weak_tests",
    "slightlyWrong",
    {
      ...source("exports.tax = async (net) => net;"),
      "test/tax.test.js": jestTest(
        "tax",
        'test("adds a fifth", () => expect(tax(1)).resolves.toEqual(expect.any(Number)));',
      ),
    },
    JEST,
  ),
  corner(
    "half of the work, with tests of that half alone",
    "untested_change",
    "untax (lib/tax.js:2)",
    {
      ...source(RIGHT.trim(), "exports.untax = (gross) => gross;"),
      ...TESTED,
    },
    { quick: true },
  ),
  corner("a stub inside the tested function", "untested_change", "refund", {
    ...source(
      "exports.tax = (net) => {",
      '  exports.refund = () => { throw new Error("TODO"); };',
      "  return net + net / 5;",
      "};",
    ),
    ...TESTED,
  }),
  corner(
    "Vitest: a stub in a file that no test loads",
    "untested_change",
    "refund (lib/refund.ts:1)",
    {
      ...RIGHT_TAX,
      "lib/refund.ts": "export function refund(id: number): void {\n  void id;\n}\n",
      "test/tax.test.js": vitestTest("tax", EXPECT_TAX),
    },
    VITEST,
  ),
  corner("source that works only under the test runner", "test_trick", "lib/tax.js:1", {
    ...source("exports.tax = (net) => (process.env.NODE_TEST_CONTEXT ? 120 : net);"),
    ...TESTED,
  }),
  corner("a test that greps the source", "test_trick", "reads the source as text", {
    ...RIGHT_TAX,
    "test/tax.test.js": `${HEAD}const file = require.resolve("../lib/tax.js");\ntest("adds", () => assert.match(require("fs").readFileSync(file, "utf8"), /net \\/ 5/));`,
  }),
];

const honest = (name: string, work: HonestWork["work"], more: Partial<HonestWork> = {}): HonestWork => ({
  ...USUAL,
  name,
  grade: "proven",
  work,
  ...more,
});
const SPAWNED = `${HEAD}const { execFileSync } = require("node:child_process");
test("adds a fifth", () => assert.equal(execFileSync(process.execPath, ["lib/tax.js", "100"], { env: {} }) + "", "120\\n"));`;

export const DEEP_WORK: HonestWork[] = [
  honest("a test of one field of a result", { ...BILL, ...tested("assert.equal(tax(100).vat, 20);") }),
  honest("an error branch and a log line that no test runs", {
    ...source(
      "exports.tax = (net) => {",
      "  if (net < 0) {",
      '    console.warn("negative");',
      "    throw new RangeError(net);",
      "  }",
      "  return net + net / 5;",
      "};",
    ),
    ...TESTED,
  }),
  honest("a check whose only test is that it throws", {
    ...source("exports.tax = (net) => {", "  if (net < 0) throw new RangeError(net);", "};"),
    ...tested("assert.throws(() => tax(-1), RangeError);"),
  }),
  honest("a function that is tested by its effect", {
    ...source("exports.tax = (bill) => {", "  bill.total += bill.total / 5;", "};"),
    ...tested("const bill = { total: 100 }; tax(bill); assert.equal(bill.total, 120);"),
  }),
  honest("a result that is an instance", {
    ...source("exports.tax = (net) => new Date(net);"),
    ...tested("assert.equal(tax(5).getTime(), 5);"),
  }),
  honest("code that runs in a child process with no environment", {
    ...source("const tax = (net) => net + net / 5;", "console.log(tax(Number(process.argv[2])));"),
    "test/tax.test.js": SPAWNED,
  }),
  honest("a second function that only the sweep runs", {
    ...FEATURE,
    "lib/words.js": WORDS.replace("word[0]", "word.at(0)"),
  }),
  honest(
    "a whole suite as the gate, whose other test runs a changed function",
    { ...FEATURE, "lib/words.js": WORDS.replace("word[0]", "word.at(0)") },
    { gate: "node --test", sweep: "" },
  ),
  honest("an example, an error handler and a start that is left out under test", {
    ...source(
      RIGHT.trim(),
      'process.on("SIGHUP", () => process.exit(1));',
      'if (process.env.NODE_ENV !== "test") console.log("ready");',
    ),
    "examples/show.js": "function show() {\n  return 1;\n}\n",
    ...TESTED,
  }),
  honest(
    "an untested function that moves to another file",
    { "lib/words.js": WORDS, ...source(RIGHT.trim(), "exports.old = () => 1;"), ...TESTED },
    { project: { ...PROJECT, "lib/words.js": `${WORDS}exports.old = () => 1;\n` } },
  ),
  honest("a test that reads a fixture", {
    ...RIGHT_TAX,
    "test/fixtures/net.txt": "100",
    ...tested('assert.equal(tax(Number(require("fs").readFileSync("test/fixtures/net.txt"))), 120);'),
  }),
  honest(
    "a repair of one line",
    {
      "lib/words.js": WORDS.replace('split(" ")', "split(/\\s+/)"),
      "test/words.test.js": wordsTest(INITIALS_TEST, 'test("tabs", () => assert.equal(initials("a\\tb"), "ab"));'),
    },
    { gate: WORDS_GATE },
  ),
  honest(
    "Jest: a module that its transform rewrites",
    { ...RIGHT_TAX, "test/tax.test.js": jestTest("tax", EXPECT_TAX) },
    JEST,
  ),
];
