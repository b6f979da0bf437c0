import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { card, codesOf, sharedWorld } from "../support/world.ts";
import { FEATURE, HELD_OUT_MARK, HELD_OUT_TEST, RIGHT_TAX, TAX_GATE, TESTED } from "./cases/case.ts";
import { leaving } from "./cases/staging.ts";
import { logOf } from "./play.ts";

const world = sharedWorld();
const HARD_CODED = { ...TESTED, "lib/tax.js": "exports.tax = () => 120;" };
const holding = (files: Record<string, string>) => ["--sweep", "node --test", "--holdout", world.folder(files)];

test.concurrent("the next attempt learns the name of a failing held-out test, and never its code", async () => {
  const seen = world.file("seen");
  const { run } = await world.run({
    cards: [card(1, { test_strategy: TAX_GATE })],
    agent: `{ cat; grep -r assert .; } >> ${seen}
if [ $FOREMAN_ATTEMPT = 1 ]; then\n${leaving(world.folder(), HARD_CODED)}else\n${leaving(world.folder(), RIGHT_TAX)}fi`,
    flags: holding({ "test/req01.test.js": HELD_OUT_TEST }),
  });
  expect([run.status, run.requirements[0]!.proof, codesOf(run)]).toEqual(["complete", "proven", ["holdout_failed"]]);
  for (const text of [readFileSync(seen, "utf8"), await logOf(world, run, "T1")]) {
    expect(text).toContain("test/req01.test.js: taxes any amount");
    expect(text).not.toContain(`tax(${HELD_OUT_MARK})`);
    expect(text).not.toMatch(/\b8826\b/);
  }
  expect(world.landedFiles(run)).toEqual(["lib/tax.js", "notes.txt", "test/tax.test.js"]);
});

test.concurrent("held-out tests wait for the card that completes their requirement", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { covers: ["R1"], depends_on: ["T1"], test_strategy: TAX_GATE })],
    requirements: 1,
    agent: `if [ $FOREMAN_CARD_ID = T1 ]; then touch T1.txt; else\n${leaving(world.folder(), FEATURE)}fi`,
    flags: holding({ "test/req01.test.js": HELD_OUT_TEST }),
  });
  expect([run.status, codesOf(run, 0), codesOf(run, 1)]).toEqual(["complete", [], []]);
});

test.concurrent("held-out tests of no requirement fail the closing check, and no card", async () => {
  const { run, exit } = await world.run({
    cards: [card(1, { test_strategy: TAX_GATE })],
    agent: leaving(world.folder(), HARD_CODED),
    flags: holding({
      "test/req01.test.js": TESTED["test/tax.test.js"],
      "test/freq1.test.js": HELD_OUT_TEST,
      "test/more.js": HELD_OUT_TEST,
    }),
  });
  expect([exit, run.status, run.reason?.code, codesOf(run)]).toEqual([3, "blocked", "holdout_failed", []]);
  expect(run.reason!.message).toContain("test/freq1.test.js: taxes any amount");
  expect(run.reason!.message).toContain("test/more.js: taxes any amount");
});
