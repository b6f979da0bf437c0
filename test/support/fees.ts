// A small Node project, and work on its fees, for tests of what a grade rests on.
import { card, put, type World } from "./world.ts";

export const HEAD = 'const assert = require("node:assert/strict");\nconst test = require("node:test");\n';
export const FEE_GATE = "node --test test/fee.test.js";
export const SWEEP = ["--sweep", "node --test", "--depth-runs", "3"];
export const ONCE = ["--max-attempts", "1"];

export const SHOP = {
  "old.js": "exports.old = () => 1;\n",
  "test/old.test.js": `${HEAD}test("old", () => assert.equal(require("../old.js").old(), 1));\n`,
};

export const feeCard = (n: number, more = {}) => card(n, { test_strategy: FEE_GATE, ...more });
export const checking = (name: string, amount: number, fee: number) =>
  `test("${name}", () => assert.equal(fee(${amount}), ${fee}));`;
export const feeTests = (...tests: string[]) => `${HEAD}const { fee } = require("../fee.js");\n${tests.join("\n")}`;

/** Shell that writes `fee`, with this result, and these tests of it. */
export const writingFee = (result: string, ...tests: string[]) =>
  put("fee.js", `exports.fee = (n) => {\n  return ${result};\n};`) + put("test/fee.test.js", feeTests(...tests));

/** An agent that does each card's work. `*` is for any other card. */
export const byCard = (work: Record<string, string>) =>
  `case $FOREMAN_CARD_ID in\n${Object.entries(work)
    .map(([id, script]) => `${id}) ${script}\n;;`)
    .join("\n")}\nesac`;

export const gradesOf = (run) => run.requirements.map(({ proof }) => proof);

/** Gives an order, which must be taken, and waits for what comes of it. */
export async function after(world: World, run, [verb, ...words]: string[], options = {}) {
  const { error } = await world.foreman(["run", verb!, run.id, ...words], { cwd: run.repo_path, ...options });
  if (error) throw new Error(error.message);
  return world.wait(run);
}
