// The evidence of depth, and its budget. The kinds that it refuses are among the cases.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, sharedWorld, writeFiles } from "../support/world.ts";
import { FEATURE, PROJECT, TAX_GATE, TESTED, taxTest } from "./cases/case.ts";
import { leaving } from "./cases/staging.ts";

const world = sharedWorld();
const verify = async (work: Record<string, string>, ...flags: string[]) => {
  const cwd = writeFiles(world.repo(PROJECT), work);
  return (await world.foreman(["verify", "--gate", TAX_GATE, "--sweep", "", ...flags], { cwd })).verification;
};

test("the report and the verifier get the lines that were not run, and the mutants that survived", async () => {
  const source = `exports.tax = (net) => {
  exports.calls = net + 1;
  if (net < 0) {
    throw new RangeError(net);
  }
  return net + net / 5;
};`;
  const model = await scriptedModel({ verifier: scoring() });
  const { run } = await world.run({
    repo: world.repo(PROJECT),
    cards: [card(1, { test_strategy: TAX_GATE })],
    model,
    agent: leaving(world.folder(), { "lib/tax.js": source, ...TESTED }),
  });
  const { depth } = run.cards[0]!.evidence!;
  expect(depth).toMatchObject({ lines: 4, lines_run: 3, not_run: ["lib/tax.js:4"] });
  // On a slow machine, the mutants that only add evidence are left untried.
  const untried = Number(/\d+/.exec(depth!.not_tried.join())?.[0] ?? 0);
  const survivor = { file: "lib/tax.js", line: 2, diff: "- exports.calls = net + 1;\n+ exports.calls = net - 1;" };
  expect([depth!.mutants + untried, depth!.survivors]).toEqual([3, untried ? [] : [survivor]]);
  for (const text of [model.heard[0]!.input, (await world.foreman(["run", "report", run.id])).report]) {
    expect(text).toContain("Changed lines run: 3 of 4; not lib/tax.js:4");
    expect(text).toContain(untried ? "Not tried: mutants of" : "+ exports.calls = net - 1;");
  }
});

test.concurrent("however many lines there are, the gate runs at most 8 more times, and what was left is said", async () => {
  const tally = world.file("runs");
  const fields = Array.from({ length: 20 }, (_, n) => `  bill.n${n} = net * ${n};`);
  const work = {
    "lib/tax.js": `exports.tax = (net) => {\n  const bill = { lines: [] };\n${fields.join("\n")}\n  return bill;\n};`,
    "test/tax.test.js": taxTest(
      `require("fs").appendFileSync("${tally}", ".");`,
      'test("x", () => assert.ok(tax(1).lines));',
    ),
  };
  const { reasons } = await verify(work);
  expect(reasons).toMatchObject([{ code: "weak_tests" }]);
  // With the change, and then with hollow functions, probes and mutants. Without it, the file does not load.
  expect(readFileSync(tally, "utf8")).toHaveLength(1 + 8);
});

test.concurrent.each([
  [["--depth-runs", "1"], FEATURE, /reach and mutants: depth_runs/],
  [
    ["--depth-timeout", "1s"],
    { ...FEATURE, "test/tax.test.js": `${TESTED["test/tax.test.js"]}setTimeout(() => {}, 600);` },
    /depth_timeout/,
  ],
  [[], { ...FEATURE, "lib/rate.rb": "def rate = 5" }, /rate\.rb: the language is not known/],
])("what was not tried with %j is said, and counts as no mutant noticed", async (flags, work, said) => {
  const { proof, evidence } = await verify(work, ...flags);
  expect([proof, evidence.depth.not_tried.join(), evidence.depth.mutants_noticed]).toEqual([
    "proven",
    expect.stringMatching(said),
    flags.length > 0 ? 0 : 1,
  ]);
});
