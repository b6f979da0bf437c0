// What is done for a card that others wait for.
import fs from "node:fs";
import { expect, test } from "vitest";
import { done, scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, handOver, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const CHAIN = [card(1), card(2, { depends_on: ["T1"] })];
const FAILING = "echo $FOREMAN_ATTEMPT >> dead-end.txt\n";
const ALONE = ["--workers", "1"];
const ask = () => ({ json: { diagnosis: "It is unclear.", question: "Which colour?" } });
const counts = (run) => run.cards.map(({ attempts }) => attempts.length);

test.each([
  ["six attempts if another card waits for it, and else three", [], [6, 0, 3]],
  ["exactly the attempts that `--max-attempts` names", ["--max-attempts", "2"], [2, 0, 2]],
])("a failing card gets %s", async (_, flags, attempts) => {
  const { run } = await world.run({ cards: [...CHAIN, card(3)], agent: FAILING, flags: [...ALONE, ...flags] });
  expect(counts(run)).toEqual(attempts);
});

test("the fourth attempt has the lessons of the first three, and none of their code", async () => {
  const prompts = world.folder();
  const lesson = handOver({ outcome: "done", summary: "I tried the side door." });
  const { run } = await world.run({
    cards: CHAIN,
    agent: `cat > ${prompts}/$FOREMAN_CARD_ID.$FOREMAN_ATTEMPT
      if [ $FOREMAN_CARD_ID = T1 -a $FOREMAN_ATTEMPT -lt 4 ]; then ${FAILING}${lesson}else ${WRITE_FILE}fi`,
    flags: ALONE,
  });
  expect([run.status, counts(run), world.landedFiles(run)]).toEqual([
    "complete",
    [4, 1],
    ["T1.txt", "T2.txt", "notes.txt"],
  ]);
  expect(fs.readFileSync(`${prompts}/T1.4`, "utf8")).toContain("I tried the side door.");
  expect(world.git(run.repo_path, "log", "--format=%B", run.branch)).not.toContain("side door");
});

test("the stronger model gets the third attempt and those after it", async () => {
  let attempt = 0;
  const model = await scriptedModel({
    verifier: scoring(),
    executor: (heard) => {
      if (heard.body.messages.length > 2) return done();
      attempt += 1;
      return attempt < 4
        ? { calls: [["write_file", { path: "no.txt", content: `${attempt}` }]] }
        : writingTheFile(heard);
    },
  });
  await world.run({ cards: CHAIN, model, flags: [...ALONE, "--escalate-model", "strong"] });
  const firstCalls = model.heardAs("executor").filter(({ body }) => body.messages.length === 2);
  expect(firstCalls.map(({ body }) => body.model)).toEqual([
    "test-model",
    "test-model",
    "strong",
    "strong",
    "test-model",
  ]);
});

test("an idle worker races the clean attempt, and the first work to be proven lands", async () => {
  const [latch, first] = [world.latch(), `${world.folder()}/first`];
  const racing = `if mkdir ${first} 2>/dev/null; then echo slow > T1.txt; ${latch.shell}; else echo quick > T1.txt; fi`;
  const { run } = await world.run({
    cards: CHAIN,
    agent: `case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in T1.[123]) ${FAILING};; T1.4) ${racing};; *) ${WRITE_FILE};; esac`,
    flags: ["--workers", "2"],
  });
  expect([run.status, counts(run), world.landed(run, "T1.txt")]).toEqual(["complete", [4, 1], "quick"]);
});

test("a race that nobody wins is one failed attempt", async () => {
  const executed = world.file("executed");
  const { run } = await world.run({
    cards: CHAIN,
    agent: `printf $FOREMAN_ATTEMPT >> ${executed}; ${FAILING}`,
    flags: ["--workers", "2"],
  });
  expect([fs.readFileSync(executed, "utf8"), outcomesOf(run)]).toEqual(["1234456", Array(6).fill("rejected")]);
});

test("behind a card that asks a question, only those wait that need its answer", async () => {
  const model = await scriptedModel({
    verifier: scoring(),
    replanner: ask,
    freeing: [{ json: { free: ["T9"] } }, { json: { free: ["T4"] } }],
  });
  const { run } = await world.run({
    cards: [
      card(1),
      card(2, { depends_on: ["T1"], test_strategy: "test -f never.txt" }),
      card(3, { depends_on: ["T2"] }),
      card(4, { depends_on: ["T3"] }),
    ],
    agent: `grep -o "The work of T3, T2 may not be there yet" > told.$FOREMAN_CARD_ID; ${WRITE_FILE}`,
    model,
    flags: ["--max-attempts", "1"],
  });
  expect(run.cards.map(({ status, depends_on }) => [status, depends_on])).toEqual([
    ["done", []],
    ["blocked", ["T1"]],
    ["pending", ["T2"]],
    ["done", ["T1"]],
  ]);
  expect([run.status, model.unused(), world.landed(run, "told.T4")]).toEqual([
    "blocked",
    [],
    "The work of T3, T2 may not be there yet",
  ]);
});
