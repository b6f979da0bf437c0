// An acceptance excuses what the person was shown, then and later, and nothing else.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { after, byCard, checking, feeCard, gradesOf, ONCE, SHOP, SWEEP, writingFee } from "../support/fees.ts";
import { card, handOver, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const RIGHT = writingFee("n * 3", checking("rate", 2, 6));
const WRONG = writingFee("n * 4", checking("rate", 2, 6));
const BREAK = "echo 'exports.old = () => 2;' > old.js\n";
const ASK = handOver({ outcome: "needs_input", question: "Round it?" });

const blocked = async (agent: string, cards = [feeCard(1)]) =>
  (await world.run({ repo: world.repo(SHOP), cards, agent, flags: [...ONCE, ...SWEEP] })).run;
const accept = (run, id = "T1") => world.foreman(["run", "accept", run.id, id, "--reason", "Fine"]);
const merge = (run) => world.foreman(["run", "merge", run.id], { cwd: run.repo_path });

test.concurrent.each([
  [
    "a secret behind a question",
    `${RIGHT}echo ghp_${randomBytes(18).toString("hex")} > key.txt\n${ASK}`,
    "unfit_to_commit",
  ],
  ["a red suite behind a failing gate", WRONG + BREAK, "regression"],
  ["a removed test behind a failing gate", `${WRONG}rm test/old.test.js`, "tests_amended"],
  ["no work behind a question", ASK, "no_change"],
])("%s is shown first, and lands only when it is accepted too", async (_, agent, code) => {
  const run = await blocked(agent);
  const { error } = await accept(run);
  expect(error.details.reasons.map((reason) => reason.code)).toContain(code);
  const { head_commit, cards } = (await world.foreman(["run", "show", run.id])).run;
  expect([head_commit, cards[0].blocked_reason.message]).toEqual([
    run.head_commit,
    expect.stringContaining(`[${code}]`),
  ]);

  const ended = await after(world, run, ["accept", "T1", "--reason", "That too"]);
  expect([ended.status, gradesOf(ended)]).toEqual(["complete", ["accepted"]]);
  expect(ended.cards[0]!.evidence!.accepted!.map((reason) => reason.code)).toContain(code);
});

test.concurrent("an accepted failure holds up no later card, audit, rebase or merge, but a new one beside it does", async () => {
  const run = await blocked(byCard({ T1: WRONG, T2: WRITE_FILE }), [feeCard(1), card(2, { depends_on: ["T1"] })]);
  expect(gradesOf(await after(world, run, ["accept", "T1", "--reason", "Later"]))).toEqual(["accepted", "proven"]);
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
  world.git(run.repo_path, "commit", "-q", "--allow-empty", "-m", "Meanwhile");
  expect((await after(world, run, ["rebase"])).status).toBe("complete");

  const onBranch = (script: string) =>
    world.exec("sh", ["-c", `git switch -q ${run.branch}; ${script}\ngit switch -q trunk`], { cwd: run.repo_path });
  await onBranch(`${BREAK}git commit -qam Slip`);
  expect((await merge(run)).merge.reasons).toMatchObject([{ message: expect.stringContaining("old.test.js: old") }]);
  await onBranch("git reset -q --hard HEAD~");
  expect((await merge(run)).exit).toBe(0);
});

test.concurrent("accepting work that breaks another card's witness leaves that card only accepted", async () => {
  const agent = byCard({ T1: RIGHT, T2: WRONG + WRITE_FILE });
  const run = await blocked(agent, [feeCard(1), card(2, { depends_on: ["T1"] })]);
  const ended = await after(world, run, ["accept", "T2", "--reason", "Four it is"]);
  expect([gradesOf(run), ended.status, gradesOf(ended)]).toEqual([
    ["proven", null],
    "complete",
    ["accepted", "accepted"],
  ]);
});

test.concurrent("a blocked card's reason names every finding that an acceptance would excuse", async () => {
  const run = await blocked(`${WRONG}ln -s /etc/hosts hosts; echo "$PWD/a" > where.txt`);
  expect(run.cards[0]!.blocked_reason!.message).toMatch(/^hosts is a link.*\nAlso:\n- \[unfit_to_commit\] where\.txt/s);
});
