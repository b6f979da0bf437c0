// A merge brings in the run's work, all of it, and nothing else. And a run outlasts what is done to its repository.

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { after, byCard, gradesOf, ONCE } from "../support/fees.ts";
import { card, outcomesOf, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const sh = async (cwd: string, script: string) =>
  expect(await world.exec("sh", ["-ec", script], { cwd })).toMatchObject({ exit: 0 });
const merge = async (run, ...flags: string[]) =>
  (await world.foreman(["run", "merge", run.id, ...flags], { cwd: run.repo_path })).merge;
const filesAt = (repo: string, revision = "HEAD") =>
  world.git(repo, "ls-tree", "-r", "--name-only", revision).split("\n");
const oneCard = async (repo = world.repo(), ...flags: string[]) =>
  (await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags })).run;
const MORE = ["add", "More", "--verify", "test -f T02.txt"];
const commitOnBranch = (run) =>
  sh(
    run.repo_path,
    `git switch -q ${run.branch}; touch mine; git add mine; git commit -qm Mine --author='Kim <kim@example.test>'; git switch -q trunk`,
  );

test.concurrent.each([
  ["amended", "git rm -q private; git commit -q --amend --allow-empty --no-edit"],
  ["dropped", "git reset -q --hard HEAD~"],
])("a base that the user has %s does not come back, at the first merge or the next", async (_, takeBack) => {
  const repo = world.repo();
  await sh(repo, "touch private; git add -A; git commit -qm 'In progress'");
  const run = await oneCard(repo);
  await sh(repo, takeBack);
  await merge(run);
  await merge(await after(world, run, MORE));
  expect(world.git(repo, "log", "--format=%h", "--", "private")).toBe("");
  expect(world.git(repo, "log", "--format=%s", "--grep=Foreman-Run")).toBe("T02: More\nT1: Card 1");
});

test.concurrent("work that --force-dirty took along is not merged, and is not cleared away", async () => {
  const repo = writeFiles(world.repo(), { "draft.txt": "a day of work\n" });
  const run = await oneCard(repo, "--force-dirty");
  await sh(repo, "git clean -fdq");
  const { cleared, warnings } = await merge(run, "--clear");
  expect([filesAt(repo), cleared, warnings[0]]).toEqual([
    ["T1.txt", "notes.txt"],
    [],
    expect.stringContaining("--force-dirty"),
  ]);
});

test.concurrent("a rebase keeps that work, but for a file of which the user has committed another version", async () => {
  const repo = writeFiles(world.repo(), { "draft.txt": "a day of work\n", "notes.txt": "mine\n" });
  const run = await oneCard(repo, "--force-dirty");
  await sh(repo, "git clean -fdq; echo later > notes.txt; git commit -qam Later");
  const rebased = await after(world, run, ["rebase"]);
  expect([world.landed(rebased, "draft.txt"), world.landed(rebased, "notes.txt")]).toEqual(["a day of work", "later"]);
});

test.concurrent.each([
  ["as it is", []],
  ["after the run has gone on", [MORE]],
  ["after a rebase", [["rebase"]]],
  ["after both", [MORE, ["rebase"]]],
])("the user's commit on the run's branch is merged, %s", async (_, orders) => {
  const run = await oneCard();
  const repo = run.repo_path;
  await commitOnBranch(run);
  await sh(repo, "git commit -q --allow-empty -m Meanwhile");
  for (const order of orders) expect((await after(world, run, order)).status).toBe("complete");
  const { cleared } = await merge(run, "--clear");
  expect(world.git(repo, "log", "--format=%an %s", "--", "mine")).toBe("Kim Mine");
  expect([filesAt(repo).includes("T02.txt"), cleared]).toEqual([
    orders.includes(MORE),
    expect.arrayContaining([`refs/heads/${run.branch}`]),
  ]);
});

test.concurrent("a run that is merged in part is rebased, audited and merged", async () => {
  const agent = `[ $FOREMAN_CARD_ID = T1 ] && ${WRITE_FILE.trim()} || printf 'green\\nripe\\n' > pear`;
  const { run } = await world.run({ cards: [card(1)], agent });
  await merge(run);
  await after(world, run, ["add", "A ripe pear", "--verify", "grep -q ripe pear"]);
  await sh(run.repo_path, "echo green > pear; git add -A; git commit -qm Pear");
  expect(gradesOf(await after(world, run, ["rebase"]))).toEqual(["proven", "proven"]);
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
  expect((await world.foreman(["run", "diff", run.id, "R1"])).diff).toContain("T1.txt");
  expect((await merge(run)).merged).toBe(true);
});

test.concurrent("a run that a held-out test blocked is not merged", async () => {
  const holdout = world.folder({ "whole.sh": "exit 1" });
  const run = await oneCard(world.repo(), "--sweep", "! test -f whole.sh", "--holdout", holdout);
  expect([run.status, await merge(run)]).toMatchObject([
    "blocked",
    { merged: false, reasons: [{ code: "holdout_failed" }] },
  ]);
});

const LIST =
  "- [ ] One\n  verify: `test -f T01.txt`\n- [ ] Two\n  check: `test -f notes.txt`\n- [ ] Three\n  verify: `test -f T03.txt`\n";
const fromList = async (cwd: string) =>
  (
    await world.foreman(["run", "todo.md", "--project-dir", ".", "--gates-only", "--agent-command", WRITE_FILE], {
      cwd,
    })
  ).run;

test.concurrent("work that was reverted is not ticked, whatever its grade", async () => {
  const run = await fromList(world.repo({ "todo.md": LIST, "notes.txt": "" }));
  await merge(run);
  await sh(run.repo_path, "git revert --no-edit HEAD~1 HEAD~2");
  expect(await merge(run, "--tick")).toMatchObject({
    ticked: ["R3"],
    warnings: ["The work for R1, R2 no longer holds on trunk."],
  });
});

test.concurrent("the checklist is ticked in the worktree that was merged into", async () => {
  const repo = world.repo({ "todo.md": LIST, "notes.txt": "" });
  const other = path.join(world.folder(), "other");
  world.git(repo, "worktree", "add", "-q", "-b", "release", other);
  const run = await fromList(repo);
  await world.foreman(["run", "merge", run.id, "--tick"], { cwd: other });
  const ticks = (folder: string) => fs.readFileSync(`${folder}/todo.md`, "utf8").split("[x]").length - 1;
  expect([ticks(repo), ticks(other)]).toEqual([0, 3]);
});

test.concurrent("an export holds every file as it is, whatever the project leaves out of its releases", async () => {
  const repo = world.repo({ ".gitattributes": "T1.txt export-ignore\nv.txt export-subst\n", "v.txt": "$Format:%H$" });
  const file = path.join(world.folder(), "run.zip");
  await world.foreman(["run", "export", (await oneCard(repo)).id, "-o", file]);
  expect(fs.readFileSync(file, "latin1")).toMatch(/T1\.txt.{0,30}done\n.*\$Format:%H\$/s);
});

test.concurrent("a run follows its repository to another place, with the work that was under way", async () => {
  const latch = world.latch();
  const agent = `if [ $FOREMAN_ATTEMPT = 1 ]; then echo half > half.txt; ${latch.shell}; fi; ${WRITE_FILE}`;
  const run = await world.start({ cards: [card(1)], agent });
  await latch.reached();
  const cwd = `${run.repo_path}-renamed`;
  fs.renameSync(run.repo_path, cwd);
  await latch.open();
  expect((await world.wait(run)).status).toBe("stopped");
  const { run: ended } = await world.foreman(["run", "resume", run.id], { cwd });
  expect([ended.status, ended.repo_path, world.landed(ended, "half.txt")]).toEqual(["complete", cwd, "half"]);
  expect((await merge(ended)).merged).toBe(true);
});

test.concurrent.each(["gate", "sweep"])("Git may prune its objects during a %s, and before a rebase", async (place) => {
  const repo = world.repo();
  const latch = world.latch();
  // T2 is then merged with T1 for its sweep, into a commit that no ref holds.
  const agent = `[ $FOREMAN_CARD_ID = T1 ] || ${latch.shell}; ${WRITE_FILE}`;
  const prune = `if [ -f T2.txt ] && mkdir ${world.folder()}/once; then git -C ${repo} gc -q --prune=now; fi; `;
  const [inGate, inSweep] = place === "gate" ? [prune, ""] : ["", prune];
  const cards = [1, 2].map((n) => card(n, { test_strategy: `${inGate}test -f T${n}.txt` }));
  const started = await world.start({ repo, cards, agent, flags: [...ONCE, "--sweep", `${inSweep}test -f notes.txt`] });
  await latch.reached();
  await world.until(started, (run) => run.cards[0]!.status === "done");
  await latch.open();
  const run = await world.wait(started);
  expect([run.status, outcomesOf(run, 1)]).toEqual(["complete", ["passed"]]);
  await sh(repo, "git commit -q --allow-empty -m Meanwhile && git gc -q --prune=now");
  expect(await after(world, run, ["rebase"])).toMatchObject({ status: "complete", reason: null });
});

test.concurrent("Git may prune the work that an executor was given to go on with", async () => {
  const repo = world.repo({ "list.txt": "a\nb\nc\nd\ne\n" });
  const latch = world.latch();
  // Its second attempt starts from a merge of both cards' lines, which no ref holds.
  const agent = byCard({
    T1: `sed -i s/a/A/ list.txt; ${WRITE_FILE}`,
    T2: `if grep -q E list.txt; then git -C ${repo} gc -q --prune=now; touch T2.txt; else ${latch.shell}; sed -i s/e/E/ list.txt; fi`,
  });
  const started = await world.start({ repo, cards: [card(1), card(2)], agent });
  await latch.reached();
  await world.until(started, (run) => run.cards[0]!.status === "done");
  await latch.open();
  const run = await world.wait(started);
  expect([run.status, world.landed(run, "list.txt")]).toEqual(["complete", "A\nb\nc\nd\nE"]);
});

test.concurrent("a run whose commits or repository are gone says so", async () => {
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const refusal = async () => (await world.foreman(["run", "audit", run.id])).error.message;
  const unref =
    "git for-each-ref --format='delete %(refname)' refs/foreman refs/heads/foreman | git update-ref --stdin";
  await sh(run.repo_path, `${unref} && git gc -q --prune=now`);
  expect(await refusal()).toContain("no longer holds the commits");
  fs.renameSync(run.repo_path, `${run.repo_path}-elsewhere`);
  expect(await refusal()).toContain("from inside it");
});
