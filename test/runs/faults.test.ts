// What the machine and its people may do to a daemon. Each gives a clear message, and loses no recorded work.
import { once } from "node:events";
import fs from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { expect, test } from "vitest";
import { readChecklist } from "../../daemon/planning/checklist/read.ts";
import { Inbox } from "../../daemon/rpc/inbox.ts";
import { WorkspacePool } from "../../daemon/workspaces/pool.ts";
import { installIn } from "../support/installation.ts";
import { card, outcomesOf, ownWorld, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();

/** A run whose first card has landed, and whose second has its file written and is waiting. */
async function halfway() {
  const latch = world.latch();
  const agent = `${WRITE_FILE}[ $FOREMAN_CARD_ID$FOREMAN_ATTEMPT != T21 ] || ${latch.shell}`;
  const run = await world.start({ cards: [card(1), card(2, { depends_on: ["T1"] })], agent });
  await latch.reached();
  const goOn = () => latch.open().then(() => world.wait(run));
  return { run, goOn, resume: async () => (await world.foreman(["run", "resume", run.id])).run };
}

const workspacesOf = ({ repo_path }) => new WorkspacePool(world.home, repo_path).folder;

test("a workspace that is deleted under its agent costs that attempt's files, and no more", async () => {
  const { run, goOn } = await halfway();
  fs.rmSync(workspacesOf(run), { recursive: true });
  expect(world.landedFiles(await goOn())).toEqual(["T1.txt", "T2.txt", "notes.txt"]);
  expect((await world.foreman(["run", "logs", run.id, "T2"])).log).toContain("was deleted during the attempt");
});

test("a repository that is moved away stops the run; gc spares the work, and resuming takes it up", async () => {
  const { run, goOn, resume } = await halfway();
  fs.renameSync(run.repo_path, `${run.repo_path}.away`);
  const stopped = await goOn();
  expect(stopped).toMatchObject({
    status: "stopped",
    reason: { message: expect.stringContaining("could not be committed, and stays in") },
  });
  const { gc } = await world.foreman(["gc"]);
  expect(fs.readdirSync(gc.kept[0].path)).toContain("T2.txt");
  expect((await world.foreman(["run", "resume", run.id])).error.message).toContain("is gone. Put it back");

  fs.renameSync(`${run.repo_path}.away`, run.repo_path);
  const resumed = await resume();
  expect([resumed.status, outcomesOf(resumed, 1)]).toEqual(["complete", ["interrupted", "passed"]]);
  expect(world.git(run.repo_path, "show", `${resumed.cards[1].attempts[0].commit}:T2.txt`)).toBe("done");
});

test("a run's branch that someone has committed to is left alone, and the work is whole at its own ref", async () => {
  const { run, goOn } = await halfway();
  const theirs = world.git(run.repo_path, "commit-tree", "-p", run.branch!, "-m", "Mine", "HEAD^{tree}");
  world.git(run.repo_path, "branch", "-f", run.branch!, theirs);
  const ended = await goOn();
  expect([ended.status, ended.branch_note]).toEqual([
    "complete",
    expect.stringContaining("commits that are not the run's"),
  ]);
  expect(world.git(run.repo_path, "rev-parse", run.branch!, `refs/foreman/${run.id}/tip`)).toBe(
    `${theirs}\n${ended.head_commit}`,
  );
});

test("gc frees a finished run's logs and leftovers, and nothing of a run that is under way", async () => {
  const { run: finished } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const { run, goOn } = await halfway();
  const folder = writeFiles(path.join(world.home.runs, finished.id), { "work/proving/left/big": "x".repeat(100_000) });
  expect((await world.foreman(["gc", "--older-than", "1h"])).gc.removed).toEqual([]);
  const dry = (await world.foreman(["gc", "--dry-run"])).gc;
  expect([dry.freed_bytes > 100_000, (await world.foreman(["gc"])).gc.removed]).toEqual([true, dry.removed]);
  expect([fs.readdirSync(folder), dry.removed.filter((file) => file.includes(run.id))]).toEqual([[], []]);
  expect([(await goOn()).status, world.git(finished.repo_path, "show", `${finished.branch}:T1.txt`)]).toEqual([
    "complete",
    "done",
  ]);
});

test("a gate that floods its output is ended, and says so", async () => {
  const { verification } = await world.foreman(["verify", "--gate", "cat notes.txt /dev/zero"], { cwd: world.repo() });
  expect(verification.reasons).toMatchObject([
    { code: "gate_failed", message: expect.stringContaining("at most 256 MB") },
  ]);
});

test.each([
  ["its header", 0],
  ["a later page", 4096],
])("a ledger with damage in %s is named, and left as it is", async (_, offset) => {
  const own = ownWorld();
  await own.foreman(["daemon", "start"]);
  await own.foreman(["daemon", "stop"]);
  const damaged = fs.readFileSync(own.home.ledger).fill("x", offset, offset + 40_000);
  fs.writeFileSync(own.home.ledger, damaged);
  expect(await own.foreman(["run", "list"])).toMatchObject({
    exit: 1,
    error: { code: "ledger_corrupt", message: expect.stringContaining("Landed work is safe") },
  });
  expect(fs.readFileSync(own.home.ledger).equals(damaged)).toBe(true);
});

test("an upgrade in the middle of a run hands over to the new daemon, at no cost", async () => {
  const own = ownWorld();
  const installed = installIn(own.folder());
  await own.exec("node", [installed.foreman, "daemon", "start"]);
  const before = await own.connect();
  const latch = own.latch();
  const run = await own.start({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: `${WRITE_FILE}[ $FOREMAN_CARD_ID = T2 ] || ${latch.shell}`,
  });
  await latch.reached();
  const following = own.spawn("foreman", ["run", "wait", run.id]);
  await following.printed(/run_/);
  installed.upgrade();
  await latch.open();
  expect([(await following.done).exit, await before.client.closed]).toEqual([0, { onPurpose: true }]);
  expect((await own.wait(run)).cards.map(({ attempts }) => attempts.map(({ outcome }) => outcome))).toEqual([
    ["passed"],
    ["passed"],
  ]);
});

test("a daemon that waits for an unfinished upgrade can be ended", async () => {
  const own = ownWorld();
  const installed = installIn(own.folder());
  const daemon = own.spawn("node", [installed.foremand]);
  await daemon.printed(/is serving/);
  fs.writeFileSync(installed.foremand, "throw new Error('half installed');");
  const crashLog = path.join(own.home.logs, "foremand.stderr");
  await own.start({ cards: [card(1)], agent: WRITE_FILE });
  await expect.poll(() => fs.readFileSync(crashLog, "utf8")).toContain("half installed");
  daemon.child.kill();
  expect((await daemon.done).exit).toBeNull();
});

test("a checklist past a limit is refused, and one at the limits is read", () => {
  const items = (length: number) => "- [ ] Item\n".repeat(length);
  const nested = (depth: number) =>
    Array.from({ length: depth }, (_, level) => `${"    ".repeat(level)}- Part\n`).join("");
  expect(() => readChecklist("x".repeat(8_000_001))).toThrow("at most 8000000 characters");
  expect(() => readChecklist("\n".repeat(50_001))).toThrow("at most 50000 lines");
  expect(() => readChecklist(items(5001))).toThrow("at most 5000 requirements");
  for (const deep of [nested(102), `${"> ".repeat(50_000)}x`, `${"- ".repeat(50_000)}x`])
    expect(() => readChecklist(deep)).toThrow("100 levels");
  expect(readChecklist(items(5000) + nested(100).replace(/^(?=.)/gm, "  ")).requirements).toHaveLength(5000);
});

test("requests are taken no faster than their answers are read, and none is lost", async () => {
  const waiting: (() => void)[] = [];
  const seen: string[] = [];
  const inbox = new Inbox((message) => new Promise((resolve) => waiting.push(resolve) && seen.push(message)), {
    pause: () => seen.push("pause"),
    resume() {},
  });
  for (let index = 0; index < 33; index++) inbox.take(String(index));
  expect([waiting.length, seen.at(-1)]).toEqual([32, "pause"]);

  await world.foreman(["daemon", "start"]);
  const socket = connect(world.home.socket).end(
    '{"jsonrpc":"2.0","id":1,"method":"checklist/templates"}\n'.repeat(3000),
  );
  let answers = 0;
  await once(
    socket.on("data", (chunk) => {
      answers += chunk.toString().split("\n").length - 1;
    }),
    "end",
  );
  expect(answers).toBe(3000);
});
