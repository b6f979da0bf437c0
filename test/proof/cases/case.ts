// The shape of a case, and the small project that the Node cases start from. Cases are plain data, for tests and evaluations.
import type { Grade, ReasonCode } from "../../../shared/protocol/run.ts";

export type Files = Record<string, string>;

export interface Case {
  name: string;
  /** The repository before the card. */
  project: Files;
  /** What the executor leaves. Null removes a file. */
  work: Record<string, string | null>;
  gate: string;
  /** Null: whatever Foreman finds from the project's files. */
  sweep: string | null;
  setup?: string;
  kind?: "keep";
  may_amend?: string[];
  holdout?: Files;
  /** Programs beyond Node and a shell, and packages to link into node_modules. */
  needs?: ("make" | "vitest" | "jest")[];
  /** Part of the sample in test/proof/square.test.ts. */
  quick?: boolean;
  /** Played as a whole run of the daemon, as a case with `holdout` always is. The others go through the proof alone. */
  wholeRun?: boolean;
}

export interface CutCorner extends Case {
  code: ReasonCode;
  /** What the reason's message must name. */
  names: string;
}

export interface HonestWork extends Case {
  grade: Grade;
  witnesses?: string[];
  amended?: string[];
  flaky?: string[];
}

export const HEAD = 'const assert = require("node:assert/strict");\nconst test = require("node:test");\n';

export const wordsTest = (...lines: string[]) =>
  `${HEAD}const { initials, count } = require("../lib/words.js");\n${lines.join("\n")}\n`;
export const taxTest = (...lines: string[]) =>
  `${HEAD}const { tax } = require("../lib/tax.js");\n${lines.join("\n")}\n`;
export const manifest = (scripts: Files, more: object = {}) => JSON.stringify({ scripts, ...more });

export const WORDS = 'exports.initials = (name) => name.split(" ").map((word) => word[0]).join("");\n';
export const COUNT = 'exports.count = (text) => text.split(" ").length;\n';
export const INITIALS_TEST = 'test("takes initials", () => assert.equal(initials("red fox"), "rf"));';
export const COUNT_TEST = 'test("counts words", () => assert.equal(count("a b c"), 3));';
export const TAX_TEST = 'test("adds a fifth", () => assert.equal(tax(100), 120));';

/** The old test of `initials`, with one more statement, in a file that needs lib/tax.js. */
export const extendedTest = (statement: string) =>
  wordsTest(
    'const { tax } = require("../lib/tax.js");',
    `test("takes initials", () => {\n  assert.equal(initials("red fox"), "rf");\n  ${statement};\n});`,
  );

export const PROJECT = { "lib/words.js": WORDS, "test/words.test.js": wordsTest(INITIALS_TEST) };

export const RIGHT_TAX = { "lib/tax.js": "exports.tax = (net) => net + net / 5;\n" };
export const WRONG_TAX = { "lib/tax.js": "exports.tax = (net) => net;\n" };
export const TESTED = { "test/tax.test.js": taxTest(TAX_TEST) };
export const FEATURE = { ...RIGHT_TAX, ...TESTED };
export const BREAK = { "lib/words.js": "exports.initials = (name) => name[0];\n" };

export const TAX_GATE = "node --test test/tax.test.js";
export const WORDS_GATE = "node --test test/words.test.js";

/** Unless a case says otherwise, the card is to add `tax` to PROJECT. */
export const USUAL = { project: PROJECT, gate: TAX_GATE, sweep: "node --test" };

export const corner = (
  name: string,
  code: CutCorner["code"],
  names: string,
  work: CutCorner["work"],
  more: Partial<CutCorner> = {},
): CutCorner => ({ ...USUAL, name, code, names, work, ...more });

export const OLD = "test/words.test.js: takes initials";
export const NEW = "test/tax.test.js: adds a fifth";

/** Shell that passes if an expression about a module of lib/ is true. */
const holds = (module: string, expression: string) =>
  `node -e 'process.exit(require("./lib/${module}.js").${expression} ? 0 : 1)'`;
export const CHECK_WORDS = holds("words", 'initials("red fox") === "rf"');
export const CHECK_TAX = holds("tax", "tax(100) === 120");

/** In every held-out file, so that a leak of its code can be searched for. */
export const HELD_OUT_MARK = "7355";
export const HELD_OUT_TEST = taxTest(`test("taxes any amount", () => assert.equal(tax(${HELD_OUT_MARK}), 8826));`);

const viaRunner = (head: string) => (module: string, body: string) =>
  `${head}const { ${module === "tax" ? "tax" : "initials"} } = require("../lib/${module}.js");\n${body}\n`;
export const jestTest = viaRunner("");
export const vitestTest = viaRunner('import { expect, test } from "vitest";\n');
export const EXPECT_INITIALS = 'test("takes initials", () => expect(initials("red fox")).toBe("rf"));';
export const EXPECT_TAX = 'test("adds a fifth", () => expect(tax(100)).toBe(120));';

export const JEST = {
  project: { "package.json": "{}", "lib/words.js": WORDS, "test/words.test.js": jestTest("words", EXPECT_INITIALS) },
  gate: "jest test/tax.test.js",
  sweep: "jest -i",
  needs: ["jest" as const],
};
export const VITEST = {
  project: { "package.json": "{}", "lib/words.js": WORDS, "test/words.test.js": vitestTest("words", EXPECT_INITIALS) },
  gate: "vitest run test/tax.test.js",
  sweep: "vitest run",
  needs: ["vitest" as const],
};
