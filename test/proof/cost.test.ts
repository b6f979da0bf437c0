// What a card costs. The commands count their own runs, in a file outside the worktrees.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { card, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";
import {
  COUNT,
  COUNT_TEST,
  FEATURE,
  INITIALS_TEST,
  PROJECT,
  TAX_GATE,
  WORDS,
  WORDS_GATE,
  wordsTest,
} from "./cases/case.ts";
import { leaving } from "./cases/staging.ts";
import { logOf } from "./play.ts";

const world = sharedWorld();

const OLD_FILE = {
  gate: WORDS_GATE,
  work: { "lib/words.js": WORDS + COUNT, "test/words.test.js": wordsTest(INITIALS_TEST, COUNT_TEST) },
};
const ANOTHER_FILE = {
  gate: "node --test test/count.test.js",
  work: { "lib/words.js": WORDS + COUNT, "test/count.test.js": wordsTest(COUNT_TEST) },
};

/** Runs two cards, and gives how often each gate and the sweep ran. In parallel, T2 lands on top of T1 by a merge. */
async function tally(second: typeof OLD_FILE | typeof ANOTHER_FILE, order: "sequence" | "parallel") {
  const ledger = world.file("runs");
  const counted = (name: string, command: string) => {
    const counter = world.file(
      "count.cjs",
      `if (!process.env.NODE_TEST_CONTEXT) require("node:fs").appendFileSync("${ledger}", "${name}\\n");`,
    );
    return command.replace("node", `node --require ${counter}`);
  };
  const [first, last] = [world.latch(), world.latch()];
  const started = await world.start({
    repo: world.repo(PROJECT),
    cards: [
      card(1, { test_strategy: counted("T1", TAX_GATE) }),
      card(2, { test_strategy: counted("T2", second.gate), depends_on: order === "sequence" ? ["T1"] : [] }),
    ],
    agent: `if [ $FOREMAN_CARD_ID = T1 ]; then\n${first.shell}\n${leaving(world.folder(), FEATURE)}else\n${last.shell}\n${leaving(world.folder(), second.work)}fi`,
    flags: ["--sweep", counted("sweep", "node --test")],
  });
  await first.reached();
  if (order === "parallel") await last.reached();
  await first.open();
  await world.until(started, ({ cards }) => cards[0]!.status === "done");
  if (order === "sequence") await last.reached();
  await last.open();

  const run = await world.wait(started);
  expect([run.status, outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual(["complete", ["passed"], ["passed"]]);
  const runs = readFileSync(ledger, "utf8").split("\n");
  return Object.fromEntries(["T1", "T2", "sweep"].map((name) => [name, runs.filter((line) => line === name).length]));
}

// Until it lands, a card runs its gate with the change, without it, hollow, with probes and as one mutant, and once more
// with an old test file put back. On a merge and in the closing check, the sweep shows its witnesses.
test.concurrent.each([
  ["in sequence", OLD_FILE, "sequence", 6],
  ["in parallel", ANOTHER_FILE, "parallel", 5],
  ["in parallel, adding to an old test file,", OLD_FILE, "parallel", 6],
] as const)("a card %s lands after one sweep and at most six runs of its gate", async (_, second, order, runs) => {
  const firstBaseline = 1;
  expect(await tally(second, order)).toEqual({
    T1: 5,
    T2: runs,
    sweep: 2 + firstBaseline,
  });
});

test("old tests run once on the new source, although a test fails already in their file", async () => {
  const ledger = world.file("runs");
  const note = `require("node:fs").appendFileSync("${ledger}", typeof count + "\\n");`;
  const failing = 'test("counts nothing", () => assert.equal(count(""), 1));';
  const repo = world.repo({ ...PROJECT, "test/words.test.js": wordsTest(note, INITIALS_TEST, failing) });
  const work = { ...OLD_FILE.work, "test/words.test.js": wordsTest(INITIALS_TEST, failing, COUNT_TEST) };
  const started = await world.start({
    repo,
    cards: [card(1, { test_strategy: WORDS_GATE })],
    agent: leaving(world.folder(), work),
    flags: ["--sweep", "node --test"],
  });
  expect((await world.wait(started)).status).toBe("complete");
  expect(readFileSync(ledger, "utf8").match(/function/g)).toHaveLength(1);
});

test("a card that is built on another takes that card's sweep as its baseline, while it is still running", async () => {
  const sweeps = world.file("sweeps");
  const sweep = world.latch();
  const onlyFirst = "test -f lib/tax.js && ! grep -q count lib/words.js";
  const started = await world.start({
    repo: world.repo(PROJECT),
    cards: [
      card(1, { test_strategy: TAX_GATE }),
      card(2, { test_strategy: OLD_FILE.gate, depends_on: ["T1"] }),
      card(3, { depends_on: ["T2"] }),
    ],
    agent: `case $FOREMAN_CARD_ID in
T1) ${leaving(world.folder(), FEATURE)};;
T2) until [ -s ${sweeps} ]; do sleep 0.05; done; ${leaving(world.folder(), OLD_FILE.work)};;
T3) ${WRITE_FILE};;
esac`,
    flags: [
      "--sweep",
      `if ${onlyFirst}; then echo T1 >> ${sweeps}; ! mkdir ${sweeps}.once || ${sweep.shell}; fi; node --test`,
    ],
  });
  await sweep.reached();
  // A mutant is the last command before the old tests.
  await expect.poll(() => logOf(world, started, "T2")).toMatch(/── gate with a mutant.*\(exit \d/s);
  await sweep.open();
  expect((await world.wait(started)).status).toBe("complete");
  expect(readFileSync(sweeps, "utf8")).toBe("T1\n");
});
