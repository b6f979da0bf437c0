// A run's branch, on its way into the user's.

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { after, byCard, checking, feeCard, gradesOf, SWEEP, writingFee } from "../support/fees.ts";
import { card, ownWorld, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const order = (...args: string[]) => world.foreman(["run", ...args]);
const ONCE = ["--max-attempts", "1"];

function moveTrunk({ repo_path }, files: Record<string, string>, on = world) {
  writeFiles(repo_path, files);
  on.git(repo_path, "add", "-A");
  on.git(repo_path, "commit", "-qm", "Meanwhile");
  return on.git(repo_path, "rev-parse", "HEAD");
}

test("a rebase that cannot finish leaves the branch and the grades as they were, and can be ordered again", async () => {
  const agent = `case $FOREMAN_CARD_ID in T2-rebase) ;; T2-*) echo both > notes.txt;; T2) echo mine > notes.txt; ${WRITE_FILE};; *) ${WRITE_FILE};; esac`;
  const { run } = await world.run({ cards: [card(1), card(2, { depends_on: ["T1"] })], agent, flags: ONCE });
  const trunk = moveTrunk(run, { "notes.txt": "theirs\n" });
  await order("rebase", run.id);
  const failed = await world.wait(run);
  expect(failed).toMatchObject({
    status: "blocked",
    base_commit: run.base_commit,
    head_commit: run.head_commit,
    requirements: run.requirements,
    reason: { code: "rebase_failed", message: expect.stringContaining("Conflict markers are left in notes.txt") },
  });
  expect([failed.cards.slice(0, 2), world.git(run.repo_path, "rev-parse", run.branch!)]).toEqual([
    run.cards,
    run.head_commit,
  ]);

  await order("rebase", run.id);
  const ended = await world.wait(run);
  expect([ended.status, ended.base_commit, world.landed(ended, "notes.txt")]).toEqual(["complete", trunk, "both"]);
  expect((await order("audit", run.id)).audit).toMatchObject({ passed: true, cards: [{ id: "T1" }, { id: "T2" }] });
});

test("a rebase that failed keeps the run from being complete, until a person goes on from the old base", async () => {
  const agent = `case $FOREMAN_CARD_ID in T1) echo mine > notes.txt;; T1-*) exit;; *) touch more;; esac; ${WRITE_FILE}`;
  const { run } = await world.run({ cards: [card(1)], agent, flags: ONCE });
  moveTrunk(run, { "notes.txt": "theirs\n" });
  await order("rebase", run.id);
  await order("add", run.id, "More", "--verify", "test -f more");
  const ended = await world.wait(run);
  expect([ended.status, ended.reason?.code, gradesOf(ended)]).toEqual([
    "blocked",
    "rebase_failed",
    ["proven", "proven"],
  ]);
  expect((await order("resume", run.id)).run.status).toBe("complete");
});

test("a commit that is mended for a rebase must keep its witnesses", async () => {
  const [rate, cap] = [checking("rate", 2, 6), checking("cap", 900, 100)];
  const agent = byCard({
    T1: `${writingFee("Math.min(n * 3, 100)", rate, cap)}echo mine > notes.txt`,
    "*": `${writingFee("n * 3", rate)}echo both > notes.txt`,
  });
  const { run } = await world.run({ cards: [feeCard(1)], agent, flags: [...ONCE, ...SWEEP] });
  moveTrunk(run, { "notes.txt": "theirs\n" });
  expect((await after(world, run, ["rebase"])).reason!.message).toContain("gone or skipped: test/fee.test.js: cap");
});

test("work that the new base has already is only checked, accepted work stays accepted, and open work goes on there", async () => {
  const cards = [card(1), card(2, { test_strategy: "false" }), card(3, { test_strategy: "cat T3.txt new.txt" })];
  const { run } = await world.run({ cards, agent: `[ $FOREMAN_ATTEMPT = 2 ] || ${WRITE_FILE}`, flags: ONCE });
  await order("accept", run.id, "T2", "--reason", "Fine");
  moveTrunk(run, { "T1.txt": "done\n", "new.txt": "" });
  await order("rebase", run.id);
  await order("retry", run.id, "T3");
  const ended = await world.wait(run);
  expect(ended.requirements.map(({ proof }) => proof)).toEqual(["checked", "accepted", "proven"]);
  expect(ended.cards[0]!.evidence!.note).toContain("Since the rebase onto trunk, its gate passes without it.");
  expect((await order("audit", run.id)).audit.passed).toBe(true);
});

test("a clean replay that fails its gate goes to the executor, and the rebase survives a crash there", async () => {
  const own = ownWorld();
  const latch = own.latch();
  const agent = `[ $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT != T1-rebase.1 ] || ${latch.shell}; cp notes.txt T1.txt`;
  const { run } = await own.run({ cards: [card(1, { test_strategy: "cmp notes.txt T1.txt" })], agent });
  moveTrunk(run, { "notes.txt": "theirs\n" }, own);
  await own.foreman(["run", "rebase", run.id]);
  await latch.reached();
  await own.crashDaemon();
  expect(own.git(run.repo_path, "rev-parse", run.branch!)).toBe(run.head_commit);
  const ended = await own.wait(run);
  expect([ended.status, ended.requirements[0]!.proof, own.landed(ended, "T1.txt")]).toEqual([
    "complete",
    "proven",
    "theirs",
  ]);
});

test("work that --force-dirty took along stays under the cards until the user has committed it", async () => {
  const repo = writeFiles(world.repo(), { "draft.txt": "mine\n" });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags: ["--force-dirty"] });
  const subjectsAfterRebase = async () => {
    await order("rebase", run.id);
    return world.git(repo, "log", "--format=%<(12,trunc)%s", `trunk..${(await world.wait(run)).head_commit}`);
  };
  world.git(repo, "commit", "-q", "--allow-empty", "-m", "Meanwhile");
  expect(await subjectsAfterRebase()).toBe("T1: Card 1  \nUncommitte..");
  moveTrunk(run, {});
  expect(await subjectsAfterRebase()).toBe("T1: Card 1");
});

test("a merge refuses only what is in its way, and leaves other uncommitted work as it is", async () => {
  const { run } = await world.run({
    cards: [card(1)],
    agent: WRITE_FILE,
    flags: ["--sweep", "! grep -q bad notes.txt || ! test -f T1.txt"],
  });
  const repo = run.repo_path;
  const bad = moveTrunk(run, { "notes.txt": "bad\n" });
  expect(await order("merge", run.id)).toMatchObject({
    exit: 3,
    merge: { commit: bad, reasons: [{ code: "regression" }] },
  });

  const trunk = moveTrunk(run, { "notes.txt": "good\n" });
  writeFiles(repo, { "T1.txt": "ignored, and mine", ".git/info/exclude": "T1.txt", "notes.txt": "half done" });
  expect((await order("merge", run.id)).error).toMatchObject({
    code: "dirty_repository",
    details: { paths: ["T1.txt"] },
  });
  fs.rmSync(path.join(repo, "T1.txt"));
  world.git(repo, "switch", "-q", "--detach");
  expect((await order("merge", run.id)).error.message).toContain("is on no branch");
  world.git(repo, "switch", "-q", "trunk");

  expect((await order("merge", run.id)).run.merged).toEqual({ into: "trunk", commit: run.head_commit });
  expect(world.git(repo, "log", "-1", "--format=%P")).toBe(`${trunk} ${run.head_commit}`);
  expect(world.git(repo, "status", "--porcelain")).toBe("M notes.txt");
  await order("rebase", run.id);
  const rebased = await world.wait(run);
  expect([rebased.head_commit, rebased.merged!.commit, rebased.requirements[0]!.proof]).toEqual([
    world.git(repo, "rev-parse", "HEAD"),
    rebased.head_commit,
    "proven",
  ]);
});

test("a branch that moves while the merged tree is tested is left alone", async () => {
  const [latch, armed] = [world.latch(), path.join(world.folder(), "armed")];
  const { run } = await world.run({
    cards: [card(1)],
    agent: WRITE_FILE,
    flags: ["--sweep", `[ ! -f ${armed} ] || ${latch.shell}`],
  });
  fs.writeFileSync(armed, "");
  const merging = order("merge", run.id);
  await latch.reached();
  const trunk = moveTrunk(run, { "late.txt": "" });
  await latch.open();
  expect([(await merging).error.message, world.git(run.repo_path, "rev-parse", "HEAD")]).toEqual([
    expect.stringContaining("has moved on during the tests"),
    trunk,
  ]);
});

test("a merge by hand shows in the list, and unfinished work keeps its refs", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { test_strategy: "false" })],
    agent: WRITE_FILE,
    flags: ONCE,
  });
  world.git(run.repo_path, "merge", "-q", run.branch!);
  expect((await order("list")).runs[0].merged).toEqual({ into: "trunk", commit: run.head_commit });
  const { stdout } = await world.exec("foreman", ["run", "merge", run.id, "--clear", "--tick"]);
  expect(stdout).toMatch(/Not done: R2\. Ticked R1\. Its refs stay/);
  expect(fs.readFileSync(run.checklist_file!, "utf8")).toBe("- [x] Item 1\n- [ ] Item 2\n");
});
