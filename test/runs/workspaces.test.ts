// Repositories as teams really have them.
import fs from "node:fs";
import { expect, test } from "vitest";
import { card, outcomesOf, ownWorld, put, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const ONCE = ["--max-attempts", "1"];
const notices = async (run) =>
  (await world.events(run)).flatMap(({ type, message }) => (type === "notice" ? message : []));

test("a workspace's path is private and has no hidden folder, and a variable moves it", async () => {
  const elsewhere = world.folder();
  for (const [one, root] of [
    [world, `${world.env.HOME}/foreman-workspaces`],
    [ownWorld({ FOREMAN_WORKSPACES: elsewhere }), elsewhere],
  ] as const) {
    const seen = one.file("seen");
    await one.run({ cards: [card(1)], agent: `pwd -P > ${seen}; ${WRITE_FILE}` });
    const path = fs.readFileSync(seen, "utf8");
    expect([path.startsWith(`${root}/`), path.includes("/.")]).toEqual([true, false]);
    expect(fs.statSync(`${root}/${fs.readdirSync(root)[0]}`).mode & 0o777).toBe(0o700);
  }
});

test("submodules hold the commit that is recorded, from the local copy or else their address; a change to one is explained", async () => {
  const own = ownWorld();
  own.git(own.root, "config", "--global", "protocol.file.allow", "always");
  const [repo, near, far] = [own.repo(), own.repo({ rate: "3\n" }), own.repo({ rate: "4\n" })];
  const steps = `git submodule -q add ${near} lib/near; git submodule -q add ../${far.split("/").at(-1)} far; git commit -qm Add
    git submodule -q deinit far; rm -rf .git/modules/far ${near}; git config submodule.lib/near.ignore all
    cd lib/near; echo 9 > rate; git commit -qam Ahead`;
  await own.exec("sh", ["-c", steps], { cwd: repo });
  const { run } = await own.run({
    repo,
    cards: [
      card(1, { test_strategy: "grep -q 3 lib/near/rate && grep -q 4 far/rate && test -f T1.txt" }),
      card(2, { test_strategy: "grep -q 5 lib/near/rate" }),
    ],
    agent: `test -z "$(git status --porcelain)" || exit; ${WRITE_FILE}[ $FOREMAN_CARD_ID = T1 ] || echo 5 > lib/near/rate`,
    flags: [...ONCE, "--workers", "1"],
  });
  expect(run.cards).toMatchObject([
    { proof: "proven" },
    { blocked_reason: { message: expect.stringContaining("Changes to the submodule lib/near. A card can read") } },
  ]);
});

test("a fixture's node_modules lands", async () => {
  const fixture = "test/fixtures/app/node_modules/dep/index.js";
  const { run } = await world.run({
    cards: [card(1, { test_strategy: `test -f cafe.txt && test -f ${fixture}` })],
    agent: `touch cafe.txt\n${put(fixture, "")}${put("node_modules/dep/index.js", "")}`,
    flags: ONCE,
  });
  expect([run.cards[0]!.proof, world.landedFiles(run)]).toEqual(["proven", ["cafe.txt", "notes.txt", fixture]]);
});

test("gates that disturb one another are found out, and take turns from then on", async () => {
  const [port, [first, second]] = [`${world.folder()}/port`, [world.latch(), world.latch()]];
  const hold = `if mkdir ${world.folder()}/once 2>/dev/null; then ${first.shell}; fi`;
  const gate = (n: number) =>
    `test -f T${n}.txt && { mkdir ${port} || { ${second.shell}; exit 1; }; ${hold}; rmdir ${port}; }`;
  const started = await world.start({
    cards: [1, 2].map((n) => card(n, { test_strategy: gate(n) })),
    agent: WRITE_FILE,
    flags: ONCE,
  });
  await Promise.all([first.reached(), second.reached()]);
  await Promise.all([first.open(), second.open()]);
  const run = await world.wait(started);
  expect([outcomesOf(run, 0), outcomesOf(run, 1), await notices(run)]).toEqual([
    ["passed"],
    ["passed"],
    [expect.stringContaining("take turns")],
  ]);
});

test("each workspace has a number of its own, and what set-up made for it is torn down", async () => {
  const [databases, seen] = [world.folder(), world.file("seen")];
  const own = `${databases}/$FOREMAN_WORKER`;
  const { run } = await world.run({
    cards: [1, 2, 3].map((n) => card(n, { test_strategy: `test -d ${own} && test -f T${n}.txt` })),
    agent: WRITE_FILE,
    flags: ["--setup", `mkdir ${own} && echo >> ${seen}`, "--teardown", `rmdir ${own}`, "--exclusive-tests"],
  });
  expect([run.status, fs.readdirSync(databases), await notices(run)]).toEqual(["complete", [], []]);
  expect(fs.readFileSync(seen, "utf8").length).toBeGreaterThan(2);
});

test("the next `verify` takes over the install and the baseline, until `gc` frees them", async () => {
  const own = ownWorld();
  const steps = own.file("steps");
  const config = `setup: mkdir node_modules && echo setup >> ${steps}\nsweep: echo sweep >> ${steps}\n`;
  const repo = writeFiles(own.repo({ "notes.txt": "", ".foreman/config.yaml": config }), { "new.txt": "" });
  const verify = async () => {
    fs.writeFileSync(steps, "");
    expect((await own.foreman(["verify", "--gate", "test -f new.txt"], { cwd: repo })).verification.proof).toBe(
      "proven",
    );
    return fs.readFileSync(steps, "utf8").trim().split("\n").sort();
  };
  expect(await verify()).toEqual(["setup", "sweep", "sweep"]);
  await own.foreman(["daemon", "restart"]);
  expect(await verify()).toEqual(["sweep"]);
  expect((await own.foreman(["gc"])).gc.removed).toEqual([
    expect.stringMatching(/1-proof-\w+\.idle$/),
    expect.stringMatching(/caches$/),
  ]);
  expect(await verify()).toContain("setup");
});

test("a remembered baseline blames nobody for what has changed on the machine since", async () => {
  const [repo, database] = [writeFiles(world.repo(), { "new.txt": "" }), world.file("database")];
  const verify = async () =>
    (await world.foreman(["verify", "--gate", "test -f new.txt", "--sweep", `test -f ${database}`], { cwd: repo }))
      .verification;
  expect((await verify()).passed).toBe(true);
  fs.rmSync(database);
  expect((await verify()).reasons).toMatchObject([{ code: "sweep_failing" }]);
});

test.each([
  ["a failing gate", "gate_failed", "test -f absent.txt", "[]", []],
  ["a gate that shows nothing", "passes_without_change", "test -f notes.txt", "[]", []],
  ["a failing check", "regression", "test -f new.txt", "[test ! -f new.txt]", []],
  ["a deleted lock file", "tests_amended", "test -f new.txt", "[]", ["Gemfile.lock"]],
])("`verify` reports %s before any sweep", async (_, code, gate, checks, deleted) => {
  const swept = world.file("swept");
  const config = `setup: ""\nsweep: echo >> ${swept}\nchecks: ${checks}\n`;
  const repo = world.repo({ "notes.txt": "", Gemfile: "gem", "Gemfile.lock": "gem", ".foreman/config.yaml": config });
  writeFiles(repo, { "new.txt": "" });
  for (const file of deleted) fs.rmSync(`${repo}/${file}`);
  const { verification } = await world.foreman(["verify", "--gate", gate], { cwd: repo });
  expect([verification.reasons.map((reason) => reason.code), fs.readFileSync(swept, "utf8")]).toEqual([[code], ""]);
});
