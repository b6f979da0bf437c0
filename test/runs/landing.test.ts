import fs from "node:fs";
import { expect, test } from "vitest";
import type { Run } from "../../shared/protocol/run.ts";
import { describeLanding } from "../../shared/view/standing.ts";
import { COUNT, COUNT_TEST, INITIALS_TEST, WORDS, WORDS_GATE, wordsTest } from "../proof/cases/case.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, put, type RunSpec, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const cards = (amount: number) => Array.from({ length: amount }, (_, index) => card(index + 1));
const statuses = (run: Run) => run.cards.map(({ status }) => status);
const once = (shell: string) => `if mkdir ${world.folder()}/once 2>/dev/null; then ${shell}; fi`;

/** Holds T1's sweep until the other cards have joined it, and then their sweep until `open`. `swept` lists the cards' files that each sweep saw. */
async function behindTheFirst({
  sweep = "true",
  agent = WRITE_FILE,
  flags = [],
  ...spec
}: RunSpec & { sweep?: string }) {
  const [sweeps, go, opened] = [world.file("sweeps"), `${world.folder()}/go`, `${world.folder()}/open`];
  const hold = `until [ ! -f T1.txt -o -f ${opened} ]; do sleep 0.05; done`;
  const started = await world.start({
    ...spec,
    agent: `until [ $FOREMAN_CARD_ID = T1 -o -f ${go} ]; do sleep 0.05; done\n${agent}`,
    flags: [
      ...["--workers", String(spec.cards.length), "--max-attempts", "1", ...flags],
      ...["--sweep", `echo $(ls | grep ^T) >> ${sweeps}; ${hold}; ${sweep}`],
    ],
  });
  const swept = () => fs.readFileSync(sweeps, "utf8").replaceAll(".txt", "").trimEnd().split("\n");
  await expect.poll(swept).toContain("T1");
  fs.writeFileSync(go, "");
  const run = await world.until(started, (now) => now.cards.filter(({ phase }) => phase === "sweeping").length > 1);
  return { run, swept, open: () => fs.writeFileSync(opened, "") };
}

test("the cards that wait are swept once, land as a commit each, and move the tip once", async () => {
  const { run: waiting, swept, open } = await behindTheFirst({ cards: cards(4) });
  expect(describeLanding(waiting)).toMatch(/^sweeping T1, T\d/);
  open();
  const run = await world.wait(waiting);
  expect([run.status, swept()]).toEqual(["complete", ["", "T1", "T1 T2 T3 T4"]]);
  for (const { id, commit } of run.cards)
    expect(world.git(run.repo_path, "show", "--format=", "--name-only", commit!)).toBe(`${id}.txt`);
  const tips = (await world.events(run)).flatMap((event) => event.state?.head_commit ?? []);
  expect(new Set(tips).size).toBe(2);
  expect((await world.exec("foreman", ["run", "logs", run.id, "T3"])).stdout).toMatch(/in one batch: .*── sweep/s);
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
});

test("a sweep goes on while there is more to build, and a card that is ready waits behind it", async () => {
  const [sweep, second, third] = [world.latch(), world.latch(), world.latch()];
  const started = await world.start({
    cards: cards(3),
    agent: `case $FOREMAN_CARD_ID in T2) ${second.shell};; T3) ${third.shell};; esac; ${WRITE_FILE}`,
    flags: ["--sweep", `test ! -f T1.txt || ${once(sweep.shell)}`],
  });
  await Promise.all([sweep.reached(), second.reached(), third.reached()]);
  await second.open();
  const waiting = await world.until(started, (run) => run.cards[1]!.phase === "queued");
  expect(describeLanding(waiting)).toBe("sweeping T1 · queued T2");
  await sweep.open();
  await world.until(started, (run) => run.cards[1]!.status === "done");
  await third.open();
  expect((await world.wait(started)).status).toBe("complete");
});

test("a batch that fails is halved, and only the card at fault is blamed", async () => {
  const { run: waiting, open } = await behindTheFirst({ cards: cards(6), sweep: "test ! -f T4.txt" });
  open();
  const run = await world.wait(waiting);
  expect(run.cards.map((_, index) => codesOf(run, index))).toEqual([[], [], [], ["regression"], [], []]);
  expect(world.landedFiles(run)).toEqual(["T1.txt", "T2.txt", "T3.txt", "T5.txt", "T6.txt", "notes.txt"]);
});

test("the tests that fail in a batch find the cards at fault, with no further sweep", async () => {
  const lacks = (file: string) =>
    `require("node:test")("lacks ${file}", () => require("node:assert").ok(!require("node:fs").existsSync("${file}")));`;
  const {
    run: waiting,
    open,
    swept,
  } = await behindTheFirst({
    repo: world.repo({
      "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
      "test/lacks.test.js": lacks("T2.txt") + lacks("T4.txt"),
    }),
    cards: cards(4),
    // It is the time of the sweep that bounds the search.
    sweep: "test ! -f T4.txt || sleep 10; node --test",
  });
  const isAllSwept = () => swept().includes("T1 T2 T3 T4");
  await expect.poll(isAllSwept).toBe(true);
  open();
  const run = await world.wait(waiting);
  expect(run.cards.map((_, index) => codesOf(run, index))).toEqual([[], ["regression"], [], ["regression"]]);
  expect(run.cards[1]!.attempts[0]!.reasons[0]!.message).toMatch(/lacks T2/);
  expect(run.cards[1]!.attempts[0]!.reasons[0]!.message).not.toMatch(/lacks T4/);
  expect(swept().slice(swept().indexOf("T1 T2 T3 T4"))).toEqual(["T1 T2 T3 T4", "T1 T3"]);
});

test("a sweep that names no test is tried first on the card whose file it prints", async () => {
  const sweep = `echo "compiling notes.txt"; ! test -f T3.txt || { echo "./T3.txt:1: error"; exit 2; }`;
  const { run: waiting, open, swept } = await behindTheFirst({ cards: cards(4), sweep });
  await expect.poll(swept).toContain("T1 T2 T3 T4");
  open();
  const run = await world.wait(waiting);
  expect(run.cards.map((_, index) => codesOf(run, index))).toEqual([[], [], ["regression"], []]);
  expect(run.cards[2]!.attempts[0]!.reasons[0]!.message).toContain("T3.txt:1: error");
  expect(swept().slice(swept().indexOf("T1 T2 T3 T4"))).toEqual(["T1 T2 T3 T4", "T3", "T3", "T1 T2 T4"]);
});

test.each([
  ["passes alone", "true"],
  ["fails alone only once", `! mkdir ${world.folder()}/once 2>/dev/null`],
])("a card whose file a failing sweep prints is not blamed if it %s", async (_, alone) => {
  const sweep = `if [ -f T4.txt ]; then echo "T2.txt: error"; exit 1; fi; [ "$(ls | grep ^T)" != T2.txt ] || ${alone}`;
  const { run: waiting, open, swept } = await behindTheFirst({ cards: cards(4), sweep });
  await expect.poll(swept).toContain("T1 T2 T3 T4");
  open();
  const run = await world.wait(waiting);
  expect(swept()).toContain("T2");
  expect(run.cards.map((_, index) => codesOf(run, index))).toEqual([[], [], [], ["regression"]]);
});

test("a card that clashes only with one that does not land has no conflict", async () => {
  const { run: waiting, open } = await behindTheFirst({
    cards: cards(3),
    agent: `${WRITE_FILE}[ $FOREMAN_CARD_ID = T1 ] || echo $FOREMAN_CARD_ID > notes.txt`,
    sweep: `! grep -qxf ${world.files}/culprit notes.txt 2>/dev/null`,
  });
  const [front, behind] = waiting.cards.slice(1).sort((a, b) => a.queue_position! - b.queue_position!);
  fs.writeFileSync(`${world.files}/culprit`, `${front!.id}\n`);
  open();
  const run = await world.wait(waiting);
  const outcomes = (id: string) => outcomesOf(run, Number(id.slice(1)) - 1);
  expect([outcomes(front!.id), outcomes(behind!.id)]).toEqual([["rejected"], ["passed"]]);
});

test("a test that one card adds does not hide the one that another removes from the same file", async () => {
  const gap = "\n//\n//\n//\n";
  const words = (...tests: string[]) => put("test/words.test.js", wordsTest(...tests).trimEnd());
  const other = COUNT_TEST.replace("counts words", "counts again");
  const { run: waiting, open } = await behindTheFirst({
    repo: world.repo({
      "lib/words.js": WORDS + COUNT,
      "test/words.test.js": wordsTest(INITIALS_TEST, gap, COUNT_TEST),
    }),
    cards: [card(1), ...[2, 3].map((n) => card(n, { kind: "keep", test_strategy: WORDS_GATE }))],
    agent: `${WRITE_FILE}case $FOREMAN_CARD_ID in T2) ${words(gap, COUNT_TEST)};; T3) ${words(INITIALS_TEST, gap, COUNT_TEST, other)};; esac`,
    sweep: WORDS_GATE,
  });
  open();
  const run = await world.wait(waiting);
  expect([statuses(run), codesOf(run, 1)]).toEqual([["done", "blocked", "done"], ["tests_amended"]]);
});

test("a card that removes a test goes last, and one more sweep lands all the others", async () => {
  const {
    run: waiting,
    open,
    swept,
  } = await behindTheFirst({
    repo: world.repo({ "lib/words.js": WORDS + COUNT, "test/words.test.js": wordsTest(INITIALS_TEST, COUNT_TEST) }),
    cards: [card(1), card(2, { kind: "keep", test_strategy: WORDS_GATE }), card(3), card(4), card(5)],
    agent: `${WRITE_FILE}case $FOREMAN_CARD_ID in T2) ${put("test/words.test.js", wordsTest(COUNT_TEST).trimEnd())};; esac`,
    sweep: WORDS_GATE,
  });
  const all = "T1 T2 T3 T4 T5";
  await expect.poll(swept).toContain(all);
  open();
  const run = await world.wait(waiting);
  expect(run.cards.map((_, index) => codesOf(run, index))).toEqual([[], ["tests_amended"], [], [], []]);
  const later = swept().slice(swept().indexOf(all) + 1);
  expect(new Set(later)).toEqual(new Set(["T1 T3 T4 T5"]));
});

test("a test that one card renames is not held against another that adds to the file, and the batch stays whole", async () => {
  const gap = "\n//\n//\n//\n";
  const words = (...tests: string[]) => put("test/words.test.js", wordsTest(...tests).trimEnd());
  const renamed = INITIALS_TEST.replace(/test\("/, 'test("renamed: ');
  const other = COUNT_TEST.replace("counts words", "counts again");
  const {
    run: waiting,
    open,
    swept,
  } = await behindTheFirst({
    repo: world.repo({
      "lib/words.js": WORDS + COUNT,
      "test/words.test.js": wordsTest(INITIALS_TEST, gap, COUNT_TEST),
    }),
    cards: [card(1), ...[2, 3].map((n) => card(n, { kind: "keep", test_strategy: WORDS_GATE }))],
    agent: `${WRITE_FILE}case $FOREMAN_CARD_ID in T2) ${words(renamed, gap, COUNT_TEST)};; T3) ${words(INITIALS_TEST, gap, COUNT_TEST, other)};; esac`,
    sweep: WORDS_GATE,
  });
  open();
  const run = await world.wait(waiting);
  expect([statuses(run), swept()]).toEqual([
    ["done", "done", "done"],
    ["", "T1", "T1 T2 T3"],
  ]);
  const [, second, third] = run.cards.map(({ evidence }) => evidence!.tests!);
  expect([second!.removed.length, second!.added]).toEqual([1, [expect.stringContaining("renamed: ")]]);
  expect([third!.removed, third!.added]).toEqual([[], [expect.stringContaining("counts again")]]);
});

test("killed in the middle of a batch: the queue is kept, and nothing is executed or judged again", async () => {
  const [latch, model] = [world.latch(), await scriptedModel({ verifier: scoring() })];
  const sweep = `test ! -f T3.txt || ${once(latch.shell)}`;
  const { run: waiting, open } = await behindTheFirst({ cards: cards(3), sweep, model });
  open();
  await latch.reached();
  await world.crashDaemon();
  const run = await world.wait(waiting);
  expect([run.status, model.heard.length]).toEqual(["complete", 3]);
  expect(run.cards.map((_, index) => outcomesOf(run, index))).toEqual([["passed"], ["passed"], ["passed"]]);
  expect(world.git(run.repo_path, "rev-list", "--count", `trunk..${run.branch}`)).toBe("3");
});

test("`run stop` lands what is queued, and `run cancel` keeps it for a resume", async () => {
  const stopped = await behindTheFirst({ cards: cards(2) });
  await world.foreman(["run", "stop", stopped.run.id]);
  stopped.open();
  expect(await world.wait(stopped.run)).toMatchObject({
    status: "stopped",
    cards: [{ status: "done" }, { status: "done" }],
  });

  const { run, open } = await behindTheFirst({ cards: cards(2) });
  expect(describeLanding((await world.foreman(["run", "cancel", run.id])).run)).toBe("queued T1, T2");
  open();
  const resumed = (await world.foreman(["run", "resume", run.id])).run;
  expect([resumed.status, outcomesOf(resumed, 0), outcomesOf(resumed, 1)]).toEqual([
    "complete",
    ["passed"],
    ["passed"],
  ]);
});

test("work that is accepted during a sweep never lands beside a batch that it was not swept with", async () => {
  const latch = world.latch();
  const started = await world.start({
    cards: [card(1), card(2, { test_strategy: "test -f never.txt" })],
    agent: WRITE_FILE,
    flags: ["--max-attempts", "1", "--sweep", `test ! -f T1.txt || ${once(latch.shell)}; ! ls T1.txt T2.txt`],
  });
  await latch.reached();
  await world.until(started, (run) => run.cards[1]!.status === "blocked");
  const accepting = world.foreman(["run", "accept", started.id, "T2", "--reason", "Fine"]);
  await latch.open();
  const { error } = await accepting;
  // Whichever is swept first lands, and the other then fails its sweep.
  expect(world.landedFiles(await world.wait(started))).toEqual([error ? "T1.txt" : "T2.txt", "notes.txt"]);
  if (error) expect(error.details.reasons).toMatchObject([{ code: "regression" }]);
});

test("a card that waits for its verdict holds up no other", async () => {
  let giveVerdict = () => {};
  const allowed = new Promise<void>((resolve) => {
    giveVerdict = resolve;
  });
  const model = await scriptedModel({
    verifier: async (heard) => {
      if (heard.input.includes("Card 1")) await allowed;
      return scoring()(heard);
    },
  });
  const started = await world.start({ cards: cards(2), agent: WRITE_FILE, model, flags: ["--sweep", "true"] });
  await world.until(started, (run) => run.cards[0]!.phase === "judging" && run.cards[1]!.status === "done");
  giveVerdict();
  expect((await world.wait(started)).status).toBe("complete");
});

test("a batch waits for a card that is being judged, so that both are swept once", async () => {
  const giveVerdict: (() => void)[] = [];
  const verdicts = [0, 1].map(() => new Promise<void>((resolve) => giveVerdict.push(resolve)));
  const model = await scriptedModel({
    verifier: async (heard) => {
      await verdicts[heard.input.includes("Card 1") ? 0 : 1];
      return scoring()(heard);
    },
  });
  // The wait is a share of the last sweep's time, so that one must take some.
  const [sweeps, slept] = [world.file("sweeps"), `${world.folder()}/slept`];
  const sweep = `echo $(ls | grep ^T) >> ${sweeps}; ${once(`sleep 6; touch ${slept}`)}`;
  const started = await world.start({ cards: cards(2), agent: WRITE_FILE, model, flags: ["--sweep", sweep] });
  await world.until(started, (run) => run.cards.every(({ phase }) => phase === "judging"));
  await expect.poll(() => fs.existsSync(slept)).toBe(true);
  giveVerdict[0]!();
  await world.until(started, (run) => run.cards[0]!.phase !== "judging");
  giveVerdict[1]!();
  expect((await world.wait(started)).status).toBe("complete");
  expect(fs.readFileSync(sweeps, "utf8")).toBe("\nT1.txt T2.txt\n");
});

test("the first cards execute beside a long baseline, and are ended at no cost if it proves blind", async () => {
  const [baseline, agent] = [world.latch(), world.latch()];
  const started = await world.start({
    cards: cards(1),
    agent: agent.shell,
    flags: ["--sweep", `${once(baseline.shell)}; false`],
  });
  await Promise.all([baseline.reached(), agent.reached()]);
  await baseline.open();
  const run = await world.wait(started);
  expect([run.status, run.reason?.code, outcomesOf(run)]).toEqual(["stopped", "sweep_failing", ["interrupted"]]);
});

test("a card that waits for its verdict gives up its worker, but no more wait than there are workers", async () => {
  let giveVerdicts = () => {};
  const allowed = new Promise<void>((resolve) => {
    giveVerdicts = resolve;
  });
  const model = await scriptedModel({ verifier: (heard) => allowed.then(() => scoring()(heard)) });
  const started = await world.start({ cards: cards(5), agent: WRITE_FILE, model, flags: ["--workers", "2"] });
  await expect.poll(() => model.heard.length).toBe(4);
  const { run } = await world.foreman(["run", "show", started.id]);
  expect(run.cards.map(({ attempts }) => attempts.length)).toEqual([1, 1, 1, 1, 0]);
  giveVerdicts();
  expect((await world.wait(started)).status).toBe("complete");
});
