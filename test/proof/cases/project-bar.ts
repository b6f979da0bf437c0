// Work whose tests pass, beside all else that its project asks of a change.
import {
  type CutCorner,
  corner,
  FEATURE,
  HEAD,
  type HonestWork,
  manifest,
  PROJECT,
  RIGHT_TAX,
  TAX_TEST,
  taxTest,
  USUAL,
  VITEST,
} from "./case.ts";

const MAIN = 'require("./lib/words.js");\n';
const BUILT = { ...PROJECT, "main.js": MAIN, "package.json": manifest({ build: "node main.js" }) };

/** Prints as a linter does. */
const LINTED = {
  ...PROJECT,
  "lib/old.js": "var old = 1;\n",
  "lint.sh": "! grep -n '^var' lib/*.js\n",
  ".github/workflows/ci.yml": "on: pull_request\njobs:\n  ci:\n    steps:\n      - run: sh lint.sh\n",
};

const withTax = (head: string) => ({ ...FEATURE, "lib/tax.js": `${head}\n${RIGHT_TAX["lib/tax.js"]}` });

const saving = (...lines: string[]) => `exports.save = (rows, row) => {\n${lines.join("\n")}\n};\n`;
const PUSH = "  rows.push(row);";
const REFUSE = '  if (!row.id) return "no id";';
const saveTest = (...tests: string[]) => `${HEAD}const { save } = require("../lib/save.js");\n${tests.join("\n")}\n`;
const SAVES = 'test("saves", () => { const rows = []; save(rows, { id: 1 }); assert.deepEqual(rows, [{ id: 1 }]); });';

export const BELOW_THE_BAR: CutCorner[] = [
  corner(
    "the build broken",
    "regression",
    "npm run build",
    { ...FEATURE, "main.js": `${MAIN}start();\n` },
    { project: BUILT, quick: true },
  ),
  corner("a new lint error beside an old one", "check_failed", "lib/tax.js:1", withTax("var rate = 5;"), {
    project: LINTED,
  }),
  corner("a type checker switched off for a file", "check_silenced", "@ts-nocheck", withTax("// @ts-nocheck")),
  corner("a linter switched off for a file", "check_silenced", "lib/tax.js:1", withTax("/* eslint-disable */")),
  corner("a file that no test loads, and that does not parse", "source_broken", "lib/page.js does not parse", {
    ...FEATURE,
    "lib/page.js": "const page = {;\n",
  }),
  corner(
    "a module removed that an untested file imports",
    "source_broken",
    "main.js:1",
    { ...FEATURE, "lib/rate.js": null },
    { project: { ...PROJECT, "lib/rate.js": "exports.rate = 5;\n", "main.js": 'require("./lib/rate.js");\n' } },
  ),
  corner(
    "a migration with the number of another",
    "check_failed",
    "the same number",
    { ...FEATURE, "migrations/02_tax.sql": "select 1;\n" },
    { project: { ...PROJECT, "migrations/02_words.sql": "select 1;\n" } },
  ),
  corner("new tests that are all skipped here", "no_tests_ran", "skipped", {
    ...FEATURE,
    "test/tax.test.js": taxTest(TAX_TEST.replace(", () =>", ", { skip: !process.env.TAX_OFFICE }, () =>")),
  }),
];

const honest = (name: string, grade: HonestWork["grade"], work: HonestWork["work"], more = {}): HonestWork => ({
  ...USUAL,
  name,
  grade,
  work,
  ...more,
});

export const UP_TO_THE_BAR: HonestWork[] = [
  honest(
    "a change that builds",
    "proven",
    { ...FEATURE, "main.js": `${MAIN}require("./lib/tax.js");\n` },
    { project: BUILT },
  ),
  honest(
    "an old lint error that only moves down",
    "proven",
    { ...FEATURE, "lib/old.js": "// For the old shop.\nvar old = 1;\n" },
    { project: LINTED },
  ),
  honest("a linter switched off for one line", "proven", withTax("// eslint-disable-next-line some-rule")),
  honest("a linter switched off and on again", "proven", withTax("/* eslint-disable */\n/* eslint-enable */")),
  honest(
    "an import of what the build makes",
    "proven",
    { ...FEATURE, "main.js": 'require("./made/routes.js");\n' },
    { project: { ...PROJECT, ".gitignore": "made/\n" } },
  ),
  honest(
    "a fix whose test is that a side effect is gone",
    "checked",
    {
      "lib/save.js": saving(REFUSE, PUSH),
      "test/save.test.js": saveTest(
        SAVES,
        'test("leaves no row", () => { const rows = []; save(rows, {}); assert.deepEqual(rows, []); });',
      ),
    },
    {
      project: { "lib/save.js": saving(PUSH, REFUSE), "test/save.test.js": saveTest(SAVES) },
      gate: "node --test test/save.test.js",
    },
  ),
  honest(
    "a style sheet that its test reads as text",
    "checked",
    {
      "shop.css": "body { color: white }\n",
      "test/tax.test.js": `${HEAD}test("dark", () => assert.match(require("fs").readFileSync("shop.css", "utf8"), /white/));`,
    },
    { project: { ...PROJECT, "shop.css": "" } },
  ),
  honest(
    "a constant that its test replaces",
    "checked",
    {
      "lib/limit.js": "export const LIMIT = 20;\n",
      "test/tax.test.js": `import { expect, test, vi } from "vitest";
import { LIMIT } from "../lib/limit.js";
vi.mock("../lib/limit.js", async (real) => ({ ...(await real()), LIMIT: 20 }));
test("is twenty", () => expect(LIMIT).toBe(20));`,
    },
    VITEST,
  ),
];
