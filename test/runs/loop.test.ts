import fs from "node:fs";
import { expect, test } from "vitest";
import { card, codesOf, isAlive, outcomesOf, pidOf, processName, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const handoff = (fields: object) => `echo '${JSON.stringify(fields)}' > "$FOREMAN_HANDOFF"\n`;

test("each card lands as one commit, from a tip that holds its parents, and sees only what concerns it", async () => {
  const seen = world.folder();
  const repo = world.repo();
  const { exit, run } = await world.run({
    repo,
    cards: [card(1), card(2, { depends_on: ["T1"] }), card(3)],
    agent: `cat > ${seen}/$FOREMAN_CARD_ID; { ls; env; } > ${seen}/$FOREMAN_CARD_ID.env; ${WRITE_FILE}
      echo "{\\"summary\\": \\"by $FOREMAN_CARD_ID\\", \\"interfaces\\": \\"price()\\"}" > "$FOREMAN_HANDOFF"`,
    env: { MINE: "yes" },
  });
  expect([exit, run.status, run.requirements.map(({ proof }) => proof)]).toEqual([
    0,
    "complete",
    ["proven", "proven", "proven"],
  ]);
  expect(world.git(repo, "log", "--format=%s", `trunk..${run.branch}`).split("\n").sort()).toEqual([
    "T1: Card 1",
    "T2: Card 2",
    "T3: Card 3",
  ]);
  expect(world.git(repo, "status", "--porcelain", "--branch")).toBe("## trunk");
  expect(world.git(repo, "worktree", "list").split("\n")).toHaveLength(1);

  const prompt = fs.readFileSync(`${seen}/T2`, "utf8");
  expect(prompt).toMatch(/Item 2[\s\S]*test -f T2\.txt[\s\S]*by T1\nInterfaces:\n- price\(\)/);
  expect(prompt).not.toMatch(/Item [13]|by T3/);
  const env = fs.readFileSync(`${seen}/T2.env`, "utf8").split("\n");
  expect(env).toEqual(expect.arrayContaining(["T1.txt", "MINE=yes", `FOREMAN_RUN_ID=${run.id}`, "FOREMAN_ATTEMPT=1"]));
});

test("a retry starts from the rejected work, and is told why it failed", async () => {
  const { run } = await world.run({
    cards: [card(1, { test_strategy: "test -f T1.txt || { echo needs-$((6 * 7)); exit 1; }" })],
    agent: `if grep -q needs-42 && test -f draft.txt; then ${WRITE_FILE}else echo draft > draft.txt; fi`,
  });
  expect(outcomesOf(run)).toEqual(["rejected", "passed"]);
  expect(world.landedFiles(run)).toEqual(["T1.txt", "draft.txt", "notes.txt"]);
});

test("a card that keeps failing is blocked, stays off the branch, and holds up only its children", async () => {
  const { exit, run } = await world.run({
    cards: [card(1), card(2, { depends_on: ["T1"] }), card(3)],
    agent: `if [ $FOREMAN_CARD_ID = T1 ]; then echo $FOREMAN_ATTEMPT > junk.txt; ${handoff({ outcome: "done" })} echo "ALL DONE"; else ${WRITE_FILE}fi`,
  });
  expect([exit, run.status, run.cards.map(({ status }) => status)]).toEqual([
    3,
    "blocked",
    ["blocked", "pending", "done"],
  ]);
  expect(codesOf(run)).toEqual(Array(6).fill("gate_failed"));
  expect(world.landedFiles(run)).toEqual(["T3.txt", "notes.txt"]);
  expect(world.git(run.repo_path, "show", `refs/foreman/${run.id}/attempts/T1/3:junk.txt`)).toBe("3");
});

test("an agent that only asks a question is not done, even where its gate passes already, and the question is kept", async () => {
  const keep = { kind: "keep", test_strategy: "test -f notes.txt" };
  const { run } = await world.run({
    cards: [card(1), card(2, keep), card(3, keep)],
    agent: `if [ $FOREMAN_CARD_ID = T3 ]; then ${handoff({ outcome: "already_satisfied" })}else echo "Which currency?"; fi`,
    flags: ["--max-attempts", "1"],
  });
  expect(run.cards.map(({ proof, blocked_reason }) => proof ?? blocked_reason?.code)).toEqual([
    "gate_failed",
    "no_change",
    "checked",
  ]);
  for (const { blocked_reason } of run.cards.slice(0, 2)) expect(blocked_reason?.message).toContain("Which currency?");
});

test("an exit code decides nothing: good work lands after a crash, and two crashes in a row trip the breaker", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2)],
    agent: `[ $FOREMAN_CARD_ID = T2 ] || ${WRITE_FILE}echo "out of memory"; exit 9`,
    flags: ["--max-attempts", "5"],
  });
  expect([outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual([["passed"], ["crashed", "crashed"]]);
  expect(run.cards[1]!.blocked_reason).toEqual({ code: "crashed", message: expect.stringContaining("out of memory") });
});

test("an executor's crash is told before what its missing work then fails", async () => {
  const args = world.runArgs({
    cards: [card(1)],
    agent: "echo 'Please log in.'; exit 1",
    flags: ["--max-attempts", "1"],
  });
  const { stdout } = await world.exec("foreman", args);
  expect(stdout).toMatch(/^crashed +T1 +The executor crashed\.\n +Please log in\./m);
  expect(stdout).toMatch(/: crashed after 1 attempt\n +The executor crashed\.\n +Please log in\./);
});

test("an agent or a gate that runs out of time is ended with all that it started", async () => {
  const pids = world.file("pids");
  const detach = `node -e 'const c = child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid)'`;
  const { run } = await world.run({
    cards: [
      card(1),
      card(2, { test_strategy: `test -f T2.txt && { sleep 600 & echo ${processName("$!")} >> ${pids}; wait; }` }),
    ],
    agent: `if [ $FOREMAN_CARD_ID = T2 ]; then echo ${processName(`$(${detach})`)} >> ${pids}; ${WRITE_FILE}else sleep 600 & echo ${processName("$!")} >> ${pids}; wait; fi`,
    flags: ["--attempt-timeout", "3s", "--gate-timeout", "1s", "--max-attempts", "1"],
  });
  expect([outcomesOf(run, 0), codesOf(run, 1)]).toEqual([["timed_out"], ["gate_failed"]]);
  expect(fs.readFileSync(pids, "utf8").trim().split("\n").map(pidOf).map(isAlive)).toEqual([false, false, false]);
});

test("a conflict costs no attempt, and unresolved markers never land", async () => {
  const { run } = await world.run({
    cards: [1, 2].map((n) => card(n, { test_strategy: `grep -qx T${n} notes.txt` })),
    agent: `case $FOREMAN_ATTEMPT in
      1) echo $FOREMAN_CARD_ID >> notes.txt ;;
      2) grep -q "Resolve the markers in notes.txt" || rm notes.txt ;;
      3) grep -v '^[<=>]' notes.txt > resolved; mv resolved notes.txt ;;
    esac; ${meeting(2)}`,
    flags: ["--max-attempts", "2"],
  });
  expect([outcomesOf(run, 0), outcomesOf(run, 1)].sort()).toEqual([["conflict", "rejected", "passed"], ["passed"]]);
  expect(world.landed(run, "notes.txt").split("\n").sort()).toEqual(["T1", "T2", "start"]);
});

test("cards that pass alone but fail together do not both land; parallel workers have their own ports", async () => {
  const ports = world.file("ports");
  const { run } = await world.run({
    cards: [card(1), card(2)],
    agent: `echo $FOREMAN_PORT >> ${ports}; ${WRITE_FILE}${meeting(2)}`,
    flags: ["--max-attempts", "1", "--sweep", "! { test -f T1.txt && test -f T2.txt; }"],
  });
  expect([outcomesOf(run, 0), outcomesOf(run, 1)].sort()).toEqual([["conflict", "rejected"], ["passed"]]);
  expect(run.cards.flatMap(({ blocked_reason }) => blocked_reason?.code ?? [])).toEqual(["regression"]);
  const [first, second] = fs.readFileSync(ports, "utf8").split("\n").map(Number);
  expect(Math.abs(first! - second!)).toBeGreaterThanOrEqual(10);
});

test("two runs on one repository go on at once, and sweeps that share a folder take turns", async () => {
  const [repo, lock, agent] = [world.repo(), `${world.folder()}/lock`, `${WRITE_FILE}${meeting(2)}`];
  const sweep = `{ mkdir ${lock} || touch ${lock}.clash; } && node -e 0 && rmdir ${lock}`;
  const runs = await Promise.all(
    [1, 2].map(() => world.run({ repo, cards: [card(1)], agent, flags: ["--sweep", sweep] })),
  );
  expect([...runs.map(({ run }) => run.status), fs.existsSync(`${lock}.clash`)]).toEqual([
    "complete",
    "complete",
    false,
  ]);
});

test("sweeps that share nothing run at once", async () => {
  // Each waits for the other, and sees it through a file that the test writes.
  const [repo, signals] = [world.repo(), world.folder()];
  const sweep = `until test -f ${signals}/go; do sleep 0.05; done`;
  const env = { FOREMAN_WRITABLE: "", SIGNALS: world.files };
  const spec = { repo, cards: [card(1)], agent: WRITE_FILE, env, flags: ["--sweep", sweep] };
  const runs = await Promise.all([world.start(spec), world.start(spec)]);
  for (const run of runs) await world.until(run, ({ cards }) => cards[0]!.phase === "sweeping");
  const sweeps = async () => (await world.exec("pgrep", ["-cf", `^\\S*sh -c until test -f ${signals}`])).stdout;
  await expect.poll(async () => Number(await sweeps())).toBeGreaterThan(1);
  fs.writeFileSync(`${signals}/go`, "");
  for (const run of runs) expect(await world.wait(run)).toMatchObject({ status: "complete", reason: null });
});

test("the closing check takes the proof from a card that a later one broke, and names that one, until it is repaired", async () => {
  const { run } = await world.run({
    // By a new file, so that nothing points to T1's gate before T2 lands.
    cards: [card(1, { test_strategy: "test -f T1.txt && ! test -f stray" }), card(2, { depends_on: ["T1"] })],
    agent: `if grep -q "closing check"; then rm stray; elif test -f T1.txt; then touch stray; fi; ${WRITE_FILE}`,
    flags: ["--sweep", "test -f notes.txt", "--max-attempts", "1"],
  });
  expect([run.status, run.requirements.map(({ proof }) => proof)]).toEqual(["blocked", [null, null]]);
  expect(run.cards).toMatchObject([
    { status: "done", blocked_reason: null },
    { status: "done", blocked_reason: { code: "gate_failed", message: expect.stringContaining("test -f T1.txt") } },
  ]);
  const { client } = await world.connect();
  const files = async () =>
    (await client.call("card/diff", { run: run.id, card: "T2" })).diff.match(/(?<=^diff --git a\/)\S+/gm);
  expect(await files()).toEqual(["T2.txt", "stray"]);
  await world.foreman(["run", "retry", run.id, "t2"]);
  expect((await world.wait(run)).requirements.map(({ proof }) => proof)).toEqual(["proven", "proven"]);
  expect(await files()).toEqual(["T2.txt", "stray", "stray"]);
  client.close();
});

test("with no sweep known, the landed gates serve as one", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: `rm -f T1.txt; ${WRITE_FILE}`,
    flags: ["--max-attempts", "1"],
  });
  expect([codesOf(run, 1), world.landedFiles(run)]).toEqual([["regression"], ["T1.txt", "notes.txt"]]);
});

test("a sweep that already fails with no results per test stops the run before any attempt", async () => {
  const { exit, run } = await world.run({
    cards: [card(1)],
    agent: WRITE_FILE,
    flags: ["--sweep", "echo no database; exit 1"],
  });
  expect([exit, run.status, run.reason?.code, outcomesOf(run)]).toEqual([3, "stopped", "sweep_failing", []]);
  expect(run.reason?.message).toContain("no database");
  expect((await world.foreman(["run", "resume", run.id, "--sweep", "test -f notes.txt"])).run.status).toBe("complete");
});

test("a sweep whose tests cannot load says why, once, and the run goes on", async () => {
  const { run } = await world.run({
    repo: world.repo({ "test/a.test.js": 'require("not-installed");' }),
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: WRITE_FILE,
    flags: ["--sweep", "node --test"],
  });
  const notices = (await world.events(run)).flatMap(({ type, message }) => (type === "notice" ? message : []));
  expect(notices.filter((notice) => notice?.startsWith("The sweep passes no test."))).toEqual([
    expect.stringContaining("Cannot find module 'not-installed'"),
  ]);
  expect(run.status).toBe("complete");
});

test("provider keys reach the agent, but no gate, set-up, log or record", async () => {
  const key = "sk-invented-for-tests";
  const { run } = await world.run({
    cards: [card(1, { test_strategy: 'test -f T1.txt && test -z "$GEMINI_API_KEY"' })],
    agent: `echo "my key is $GEMINI_API_KEY"; test -n "$GEMINI_API_KEY" && ${WRITE_FILE}`,
    flags: ["--setup", 'test -z "$GEMINI_API_KEY"'],
    env: { GEMINI_API_KEY: key },
  });
  expect([run.status, run.cards[0]!.attempts[0]!.summary]).toEqual(["complete", "my key is [GEMINI_API_KEY]"]);
  expect((await world.exec("grep", ["-rls", key, world.home.root])).stdout).toBe("");
});

/** Shell that holds each first attempt until this many have arrived, so that they really run side by side. */
function meeting(size: number) {
  const folder = world.folder();
  return `mktemp ${folder}/XXXXXX >/dev/null; until [ $(ls ${folder} | wc -l) -ge ${size} ]; do sleep 0.02; done`;
}
