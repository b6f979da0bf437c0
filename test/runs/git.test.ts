import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { card, codesOf, outcomesOf, put, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const simple = { cards: [card(1)], agent: WRITE_FILE };
const config = (text: string) => ({ ".foreman/config.yaml": text });

describe("a run is refused, and nothing is created", () => {
  const busy = (command: string) => async () => {
    const repo = world.repo();
    await world.exec(
      "sh",
      [
        "-c",
        `git switch -qc side; echo a > notes.txt; git commit -qam a; git switch -q trunk; echo b > notes.txt; git commit -qam b; ${command}`,
      ],
      { cwd: repo },
    );
    return repo;
  };
  const branched = () => {
    const repo = world.repo();
    world.git(repo, "branch", "foreman");
    return repo;
  };
  test.each([
    ["outside a repository", () => world.folder(), "not_git_repository", /git init/],
    ["for a folder that is not there", () => `${world.root}/absent`, "not_git_repository", /does not exist/],
    [
      "with an untracked file",
      () => writeFiles(world.repo(), { "new.txt": "" }),
      "dirty_repository",
      /new\.txt.*--force-dirty/,
    ],
    ["in a merge", busy("git merge side"), "repository_busy", /merge/],
    ["in a rebase", busy("git rebase side"), "repository_busy", /rebase/],
    ["in a cherry-pick", busy("git cherry-pick side"), "repository_busy", /cherry-pick/],
    ["in a revert", busy("git revert side"), "repository_busy", /revert/],
    ["in a bisect", busy("git bisect start"), "repository_busy", /bisect/],
    ["beside a branch called foreman", branched, "branch_exists", /Rename/],
    ["with a misspelt setting", () => world.repo(config("swep: npm test")), "invalid_config", /swep[\s\S]*sweep/],
  ])("%s", async (_, make, code, message) => {
    const flags = code === "repository_busy" ? ["--force-dirty"] : [];
    const { exit, error } = await world.run({ ...simple, repo: await make(), flags });
    expect([exit, error.code, error.message]).toEqual([2, code, expect.stringMatching(message)]);
    expect(fs.existsSync(world.home.runs)).toBe(false);
  });
});

test("--force-dirty takes uncommitted work along in a commit of its own, and leaves the checkout as it was", async () => {
  const repo = writeFiles(world.repo(), {
    "notes.txt": "edited\n",
    "staged.txt": "",
    "loose.txt": "",
    ".env": "TOKEN=1",
    ".env.local": "TOKEN=2",
    "api/.env.production": "TOKEN=3",
    "web/.env/live": "TOKEN=4",
    ".env.example": "TOKEN=",
  });
  world.git(repo, "add", "staged.txt");
  const before = world.git(repo, "status", "--porcelain", "--branch");
  const { run } = await world.run({ ...simple, repo, flags: ["--force-dirty"] });
  expect(world.git(repo, "log", "--format=%s", `trunk..${run.branch}`)).toMatch(/^T1: Card 1\n.*--force-dirty$/);
  expect([world.landedFiles(run), world.landed(run, "notes.txt")]).toEqual([
    [".env.example", "T1.txt", "loose.txt", "notes.txt", "staged.txt"],
    "edited",
  ]);
  expect(world.git(repo, "status", "--porcelain", "--branch")).toBe(before);
});

test("the checklist and .foreman/ are not uncommitted work; gates in the list need no planner; flags beat the config", async () => {
  const repo = writeFiles(world.repo(), {
    "todo list.md": "- [ ] One\n  - verify: `test -f T01.txt`\n- [ ] Two\n  - check: `test -f notes.txt`\n",
    ...config(`gates-only: true\r\nagent_command: '${WRITE_FILE.trim()}'\r\nsweep: "false"\r\nchecks:\r\n`),
  });
  const { run } = await world.foreman(["run", "todo list.md", "--project-dir", ".", "--sweep", "test -f notes.txt"], {
    cwd: repo,
  });
  expect(run.cards).toMatchObject([{ proof: "proven" }, { proof: "checked", depends_on: ["T01"] }]);
});

test("it works with no identity, with signing on, with hooks that fail, and on any default branch", async () => {
  const hooks = world.folder();
  for (const name of ["pre-commit", "post-checkout", "reference-transaction"])
    fs.writeFileSync(`${hooks}/${name}`, "#!/bin/sh\nexit 1", { mode: 0o755 });
  const settings = `[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[init]\ndefaultBranch = odd\n[user]\nuseConfigOnly = true\n`;
  const repo = world.repo();
  world.git(repo, "config", "core.hooksPath", hooks);
  // Git reads these from 2.54 on.
  world.git(repo, "config", "hook.veto.command", "false");
  world.git(repo, "config", "hook.veto.event", "reference-transaction");
  const env = { HOME: world.folder({ ".gitconfig": settings }), GIT_DIR: "/nowhere" };
  const out = path.join(world.folder(), "a new", "project");
  const list = "- [ ] One\n  - verify: `test -f T01.txt`\n";
  const [old, fresh] = await Promise.all([
    world.run({ ...simple, repo, env }),
    world.foreman(["run", "-", "--out", out, "--gates-only", "--agent-command", WRITE_FILE], { input: list, env }),
  ]);
  expect([old.run.status, fresh.run.status]).toEqual(["complete", "complete"]);
  expect(world.git(out, "log", "--format=%an: %s", "odd..HEAD")).toBe("Foreman: T01: One");
  expect(fs.readdirSync(out).sort()).toEqual([".git", "T01.txt"]);
});

test("whatever an agent does with Git, its files are what counts, and the user's refs stay put", async () => {
  const repo = world.repo({ "notes.txt": "start\n", "place/file": "" });
  world.git(repo, "branch", "mine");
  const { run } = await world.run({
    repo,
    cards: [1, 2, 3, 4].map((n) => card(n, { depends_on: n > 1 ? [`T${n - 1}`] : [] })),
    agent: `case $FOREMAN_CARD_ID in
      T1) echo a > committed; git add committed; git commit -qm a; git update-index --assume-unchanged notes.txt; echo hidden >> notes.txt ;;
      T2) git symbolic-ref HEAD refs/heads/mine; touch "$(git rev-parse --git-dir)/index.lock" ;;
      T3) rm -rf .git; git init -q; mkdir app; git -C app init -q; echo a > app/scaffold ;;
      T4) git status >/dev/null || exit; rm -r place notes.txt; echo a > place; mkdir notes.txt; echo a > 'notes.txt/ü "x"' ;;
    esac; ${WRITE_FILE}`,
    flags: ["--workers", "1"],
  });
  expect(run.cards.map((_, index) => outcomesOf(run, index))).toEqual(Array(4).fill(["passed"]));
  expect(world.git(repo, "ls-tree", "-rz", "--name-only", run.branch!).split("\0").slice(4, -1)).toEqual([
    "app/scaffold",
    "committed",
    'notes.txt/ü "x"',
    "place",
  ]);
  expect(world.git(repo, "show", `${run.cards[0]!.commit}:notes.txt`)).toBe("start\nhidden");
  expect(world.git(repo, "rev-parse", "mine")).toBe(run.base_commit);
});

test("caches are never committed, even without a .gitignore, and an ignored file passes no gate unless it was added", async () => {
  const caches = [
    "node_modules/a/index.js",
    "src/__pycache__/a.pyc",
    "env/pyvenv.cfg",
    "env/lib/a.py",
    "target/CACHEDIR.TAG",
    "target/debug/a",
  ];
  const { run } = await world.run({
    cards: [card(1), card(2), card(3)],
    agent: `${caches.map((file) => put(file, "")).join("")}[ $FOREMAN_CARD_ID = T1 ] || echo "T[23].txt" > .gitignore; ${WRITE_FILE}[ $FOREMAN_CARD_ID = T2 ] || git add -Af`,
    flags: ["--max-attempts", "1"],
  });
  expect([world.landedFiles(run), codesOf(run, 1)]).toEqual([
    [".gitignore", "T1.txt", "T3.txt", "notes.txt"],
    ["gate_failed"],
  ]);
  expect(run.cards[1]!.blocked_reason!.message).toMatch(/\.gitignore hides.*: T2\.txt\.$/);
});

test("a workspace gets the copied files and its set-up, again only when a manifest changes, and keeps no build output", async () => {
  const setups = world.file("setups");
  const ready = "test -f .env && cmp package.json node_modules/installed && test ! -e dist";
  const repo = world.repo({
    "package.json": "{}\n",
    ".gitignore": "dist\n.env\n",
    ...config(
      `copy: .env\nsetup: mkdir -p node_modules && cp package.json node_modules/installed && echo >> ${setups}`,
    ),
  });
  const { run } = await world.run({
    repo: writeFiles(repo, { ".env": "DATABASE=here" }),
    cards: [1, 2].map((n) =>
      card(n, { depends_on: n > 1 ? ["T1"] : [], test_strategy: `${ready} && mkdir dist && test -f T${n}.txt` }),
    ),
    agent: `${ready} || exit; mkdir dist; touch dist/old; [ $FOREMAN_CARD_ID = T1 ] || { echo '{ }' > package.json; echo dist > .gitignore; }; ${WRITE_FILE}`,
    flags: ["--workers", "1", "--sweep", "test -f package.json"],
  });
  expect([run.status, world.landedFiles(run).includes(".env")]).toEqual(["complete", false]);
  // Once for each package.json, and for the closing check.
  expect(fs.readFileSync(setups, "utf8")).toHaveLength(3);
});

test("files that set-up generates are there at every use, and are not committed", async () => {
  const { run } = await world.run({
    cards: [card(1, { test_strategy: "test -f generated.txt && test -f T1.txt" })],
    agent: WRITE_FILE,
    flags: ["--setup", "touch generated.txt"],
  });
  expect([run.status, world.landedFiles(run)]).toEqual(["complete", ["T1.txt", "notes.txt"]]);
});

test("a failed set-up stops the run and costs no attempt, unless the card broke it and does so again", async () => {
  const stopped = (await world.run({ ...simple, flags: ["--setup", "echo no registry; false"] })).run;
  expect([stopped.status, stopped.reason?.code, outcomesOf(stopped)]).toEqual(["stopped", "setup_failed", []]);
  expect(stopped.reason?.message).toContain("no registry");

  const { run } = await world.run({
    ...simple,
    agent: `touch package.json; ${WRITE_FILE}`,
    flags: ["--setup", "test ! -f package.json", "--max-attempts", "1"],
  });
  expect([run.status, codesOf(run)]).toEqual(["blocked", ["setup_failed", "setup_failed"]]);
});

test("checks run with the sweep, and an attempt cannot change them", async () => {
  const { run } = await world.run({
    repo: world.repo(config("checks: ['test ! -f lint', 'false']")),
    cards: [card(1), card(2)],
    agent: `[ $FOREMAN_CARD_ID = T2 ] || { touch lint; echo > .foreman/config.yaml; }; ${WRITE_FILE}`,
    flags: ["--max-attempts", "1", "--workers", "1"],
  });
  expect(run.cards).toMatchObject([
    { blocked_reason: { code: "regression", message: expect.stringContaining("test ! -f lint") } },
    { proof: "proven" },
  ]);
});

test("the branch is left alone while it is checked out, so an untracked file there is safe", async () => {
  const latch = world.latch();
  const repo = world.repo();
  const started = await world.start({ ...simple, repo, agent: `${latch.shell}; ${WRITE_FILE}` });
  await latch.reached();
  world.git(writeFiles(repo, { "T1.txt": "mine" }), "switch", "-q", started.branch!);
  await latch.open();
  const run = await world.wait(started);
  expect([run.status, run.branch_note]).toEqual(["complete", expect.stringContaining(`checked out in ${repo}`)]);
  expect(world.git(repo, "rev-parse", "HEAD", `refs/foreman/${run.id}/tip`).split("\n")).toEqual([
    run.base_commit,
    run.head_commit,
  ]);
  expect(fs.readFileSync(`${repo}/T1.txt`, "utf8")).toBe("mine");
});

test("when Git cannot move the branch the run stops and says so, and resuming repeats nothing", async () => {
  const repo = world.repo();
  const { run } = await world.run({
    ...simple,
    repo,
    agent: `touch "${repo}/.git/refs/heads/foreman/$FOREMAN_RUN_ID.lock"; ${WRITE_FILE}`,
    env: { FOREMAN_WRITABLE: `${world.files}:${repo}/.git` },
  });
  expect([run.status, run.reason?.message]).toEqual(["stopped", expect.stringContaining(".lock")]);
  fs.rmSync(`${run.repo_path}/.git/refs/heads/${run.branch}.lock`);
  const resumed = (await world.foreman(["run", "resume", run.id])).run;
  expect([resumed.status, outcomesOf(resumed), world.git(run.repo_path, "rev-parse", run.branch!)]).toEqual([
    "complete",
    ["passed"],
    resumed.head_commit,
  ]);
});
