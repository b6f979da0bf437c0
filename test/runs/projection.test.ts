// Cards that start on work which has yet to land.
import fs from "node:fs";
import { expect, test } from "vitest";
import { done, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, type RunSpec, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const CHAIN = [card(1), card(2, { depends_on: ["T1"] })];
const IDLE_CHILD = [card(1), card(2, { depends_on: ["T1"], test_strategy: "test -f T1.txt" })];
const childWaits = ({ cards: [, child] }) => child.status === "pending_review" && child.phase === null;
const once = (shell: string) => `if mkdir ${world.folder()}/once 2>/dev/null; then ${shell}; fi`;
const linesOf = (file: string) => fs.readFileSync(file, "utf8").replaceAll(".txt", "").trimEnd().split("\n");

/** Holds the first sweep that has T1's file. `executed` lists the attempts that had an executor. */
async function duringSweep({ sweep = "true", agent = WRITE_FILE, flags = [], ...spec }: RunSpec & { sweep?: string }) {
  const [latch, sweeps, executed] = [world.latch(), world.file("sweeps"), world.file("executed")];
  const hold = `test ! -f T1.txt || ${once(latch.shell)}`;
  const run = await world.start({
    ...spec,
    agent: `echo $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT >> ${executed}\n${agent}`,
    flags: [...flags, "--sweep", `${hold}; echo $(ls | grep ^T) >> ${sweeps}; ${sweep}`],
  });
  await latch.reached();
  return { run, open: latch.open, swept: () => linesOf(sweeps), executed: () => linesOf(executed) };
}

test("a chain is built during its first card's sweep, which gives way to one sweep that also closes the run", async () => {
  const cards = [...CHAIN, card(3, { depends_on: ["T2"], test_strategy: "ls T1.txt T2.txt T3.txt" })];
  const { run: started, swept } = await duringSweep({ cards });
  const run = await world.wait(started);
  expect([run.status, swept()]).toEqual(["complete", ["", "T1 T2 T3"]]);
  for (const { id, commit } of run.cards)
    expect(world.git(run.repo_path, "show", "--format=", "--name-only", commit!)).toBe(`${id}.txt`);
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
});

test("work on a parent that fails its sweep is moved onto the mended parent, with no executor and no blame", async () => {
  const { run: started, executed } = await duringSweep({
    cards: CHAIN,
    agent: `${WRITE_FILE}case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in T1.1) touch bad;; T1.2) rm bad;; esac`,
    sweep: "test ! -f bad",
    flags: ["--max-attempts", "2"],
  });
  const run = await world.wait(started);
  expect([run.status, outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual([
    "complete",
    ["rejected", "passed"],
    ["interrupted", "passed"],
  ]);
  expect([executed(), world.landedFiles(run)]).toEqual([
    ["T1.1", "T2.1", "T1.2"],
    ["T1.txt", "T2.txt", "notes.txt"],
  ]);
});

test("a parent that stays blocked takes nothing of itself or its child to the branch, and the child's work is kept", async () => {
  const { run: started } = await duringSweep({
    cards: CHAIN,
    sweep: "test ! -f T1.txt",
    flags: ["--max-attempts", "1"],
  });
  const run = await world.wait(started);
  expect([run.cards.map(({ status }) => status), world.landedFiles(run)]).toEqual([
    ["blocked", "pending"],
    ["notes.txt"],
  ]);
  expect(world.git(run.repo_path, "show", `${run.cards[1]!.attempts[0]!.commit}:T2.txt`)).toBe("done");
});

test.each([
  ["counts once the parent has landed", "true", ["rejected"]],
  ["is forgotten if the parent does not land", "test ! -f T1.txt", ["interrupted"]],
])("a child's failure %s", async (_, sweep, outcomes) => {
  const { run: started, open } = await duringSweep({
    cards: IDLE_CHILD,
    sweep,
    flags: ["--max-attempts", "1"],
  });
  const waiting = await world.until(started, childWaits);
  expect(outcomesOf(waiting, 1)).toEqual([null]);
  await open();
  expect(outcomesOf(await world.wait(started), 1)).toEqual(outcomes);
});

test("moved work that does not fit the mended parent goes back to its executor, and costs no attempt", async () => {
  const parent = `[ $FOREMAN_ATTEMPT = 1 ] && echo old > T1.txt || echo new > T1.txt`;
  const { run: started, executed } = await duringSweep({
    cards: [card(1), card(2, { depends_on: ["T1"], test_strategy: "cmp T1.txt T2.txt" })],
    agent: `if [ $FOREMAN_CARD_ID = T1 ]; then ${parent}; else cp T1.txt T2.txt; fi`,
    sweep: "! grep -q old T1.txt",
    flags: ["--max-attempts", "2"],
  });
  const run = await world.wait(started);
  expect([outcomesOf(run, 1), world.landed(run, "T2.txt")]).toEqual([["interrupted", "conflict", "passed"], "new"]);
  expect(executed()).toEqual(["T1.1", "T2.1", "T1.2", "T2.3"]);
});

test("killed while a child waits for its parent: both go on, and nothing is executed again", async () => {
  const { run: started, executed } = await duringSweep({
    cards: IDLE_CHILD,
    flags: ["--max-attempts", "1"],
  });
  await world.until(started, childWaits);
  await world.crashDaemon();
  const run = await world.wait(started);
  expect([outcomesOf(run, 0), codesOf(run, 1), executed()]).toEqual([
    ["passed"],
    ["passes_without_change"],
    ["T1.1", "T2.1"],
  ]);
});

test("the executor's last check stands for the proof only if the files are the same", async () => {
  const gateRuns = async (...after: [string, object][]) => {
    const runs = world.file("runs");
    const model = await scriptedModel({
      verifier: scoring(),
      executor: [
        { calls: [["write_file", { path: "T1.txt", content: "done\n" }]] },
        { calls: [["check", {}], ...after] },
        done(),
      ],
    });
    const gate = `test -f T1.txt && echo $(ls | grep -v notes) >> ${runs}`;
    const { run } = await world.run({ cards: [card(1, { test_strategy: gate })], model });
    expect(run.cards[0]!.proof).toBe("proven");
    return linesOf(runs);
  };
  const same = await gateRuns();
  const changed = await gateRuns(["write_file", { path: "more.txt", content: "more\n" }]);
  expect([changed.length > same.length, changed.includes("T1 more")]).toEqual([true, true]);
});
