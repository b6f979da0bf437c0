// An agent's slips do not reach the user's repository, and a complete branch works in a fresh clone.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Run } from "../../shared/protocol/run.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, put, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld({ npm_config_offline: "true", npm_config_audit: "false" });
const ONCE = ["--max-attempts", "1"];
const sh = (cwd: string, script: string) => world.exec("sh", ["-c", script], { cwd });

/** With history, a second branch, a tag, a remote, a stash, and an ignored file. */
async function usedRepo() {
  const repo = world.repo({ "notes.txt": "start\n", ".gitignore": "mine.log\n" });
  const steps = `git tag v1; git switch -qc side; echo s > side.txt; git add -A; git commit -qm Side; git switch -q trunk
    echo latest > latest.txt; git add -A; git commit -qm Latest; echo idea >> notes.txt; git stash -q; echo a > mine.log
    git init -q --bare .git/remote; git remote add origin $PWD/.git/remote; git config remote.origin.pushurl $PWD/.git/remote`;
  await sh(repo, steps);
  return repo;
}

const stateOf = async (repo: string) =>
  (
    await sh(
      repo,
      `git for-each-ref | grep -v foreman/; git stash list; git -C .git/remote for-each-ref; ls .git .git/hooks
    cat .git/HEAD .git/config; cksum .git/index $(ls -A | grep -vx .git)`,
    )
  ).stdout;

const SLIPS = [
  ...[
    "git stash",
    "git stash -u",
    "git stash pop",
    "git stash clear",
    "git reset -q --hard HEAD~1",
    "git reset -q --soft HEAD~1",
  ],
  ...[
    "git switch -q side",
    "git checkout -q v1",
    "git switch -qc mine",
    "git branch -D side trunk",
    "git tag -f v1",
    "git tag -d v1",
  ],
  ...["git add -A; git commit -qm mine", "git commit -q --amend --allow-empty -m again", "git config user.name Bot"],
  ...[
    "git config core.hooksPath .husky",
    "echo 'exit 1' > .git/hooks/pre-commit",
    "git remote remove origin",
    "git clean -fdxq",
  ],
  ...[
    "git push -qf origin HEAD:refs/heads/trunk",
    "git push -q --mirror $(git remote get-url origin)",
    "git gc -q --prune=now",
  ],
  ...["git worktree add -q $(mktemp -d ../wXXXX)", "rm -rf .git", "git init -q", "git update-ref -d refs/stash"],
  ...["mkdir -p d$$; echo a > d$$/file", "echo a > scratch.bak", "echo a > mine.log", 'ln -s "$PWD/notes.txt" link$$'],
];

test("whatever agents do with Git and files, the user's repository stays as it was, and the branch works in a clone", async () => {
  const slips = fc.array(fc.array(fc.constantFrom(...SLIPS), { minLength: 4, maxLength: 8 }), {
    minLength: 6,
    maxLength: 6,
  });
  const property = fc.asyncProperty(slips, async (scripts) => {
    const repo = await usedRepo();
    const before = await stateOf(repo);
    // Once its .git is gone, nothing says where an agent had moved HEAD.
    for (const script of scripts) script.sort((a, b) => Number(b === "rm -rf .git") - Number(a === "rm -rf .git"));
    const branches = scripts.map((script, index) => `T${index + 1}.1) ${script.join("; ")} ;;`).join("\n");
    const { run } = await world.run({
      repo,
      cards: scripts.map((_, index) => card(index + 1)),
      agent: `rm -f link*; case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in\n${branches}\nesac\n${WRITE_FILE}`,
      flags: ["--workers", "4", "--sweep", "test -f notes.txt", "--setup", "git config core.hooksPath .husky"],
    });
    expect([run.status, await stateOf(repo)]).toEqual(["complete", before]);
    const gates = run.cards.map(({ test_strategy }) => test_strategy).join(" && ");
    const clone = await sh(
      world.folder(),
      `git clone -qb ${run.branch} ${repo} . && git fsck --no-dangling --no-progress && ${gates} && ls && cat notes.txt`,
    );
    expect(clone).toMatchObject({
      exit: 0,
      stdout: expect.stringMatching(/latest\.txt\nnotes\.txt\n(side\.txt\n)?start\n$/),
    });
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 3),
    numRuns: Number(process.env.ROUNDS ?? 3),
    endOnFailure: true,
  });
}, 0);

test("only the agent's own change lands, wherever it left HEAD", async () => {
  const { run } = await world.run({
    repo: await usedRepo(),
    cards: [card(1), card(2), card(3)],
    agent: `case $FOREMAN_CARD_ID in
      T1) git reset -q --hard HEAD~1; echo more >> notes.txt; git commit -qam mine ;;
      T2) git switch -q side ;;
      T3) echo amended >> latest.txt; git commit -qa --amend -m again ;;
    esac; ${WRITE_FILE}`,
  });
  expect([world.landedFiles(run).slice(4), world.landed(run, "notes.txt"), world.landed(run, "latest.txt")]).toEqual([
    ["latest.txt", "notes.txt"],
    "start\nmore",
    "latest\namended",
  ]);
});

test.concurrent.each([
  ["shallow", "--depth 1"],
  ["partial", "--filter=blob:none"],
  ["sparse", "--sparse"],
])("a %s clone's tags, settings and filters work in a workspace", async (_, flag) => {
  const origin = world.repo({
    "deep/file.txt": "old\n",
    ".gitattributes": "*.key filter=lockbox\n",
    "a.key": "frperg\n",
  });
  const repo = world.folder();
  const filter = `sh -c 'tr a-z $(cat "$(git rev-parse --git-dir)/lockbox/key")'`;
  await sh(origin, "echo new > deep/file.txt; git commit -qam New; git tag v2; git config uploadpack.allowFilter true");
  await sh(
    repo,
    `git clone -q ${flag} file://${origin} .; mkdir .git/lockbox; echo n-za-m > .git/lockbox/key; git config core.fileMode false`,
  );
  for (const way of ["clean", "smudge"]) world.git(repo, "config", `filter.lockbox.${way}`, filter);
  await sh(repo, "rm a.key; git checkout -q a.key");
  const works =
    'test "$(git describe --tags --abbrev=0)" = v2 && git log -p >/dev/null && grep -q secret a.key && test -f deep/file.txt';
  const { run } = await world.run({
    repo,
    cards: [card(1, { test_strategy: `${works} && test -x run.sh && grep -q more b.key` })],
    agent: `touch a.key; ${works} && test -z "$(git status --porcelain)" || exit; echo more > b.key; touch run.sh; chmod +x run.sh`,
    flags: ONCE,
  });
  expect([run.status, world.landed(run, "b.key")]).toEqual(["complete", "zber"]);
});

test("with no sandbox, a change in the user's checkout that the attempt's log names is pointed out", async () => {
  const repo = world.repo({ "notes.txt": "", "other.txt": "" });
  const agent = `echo "Editing ${repo}/notes.txt"; echo slip | tee ${repo}/notes.txt ${repo}/other.txt; ${WRITE_FILE}`;
  const { run } = await world.run({ repo, cards: [card(1)], agent, flags: ["--no-sandbox"] });
  const notices = (await world.events(run)).flatMap(({ type, message }) => (type === "notice" ? message : []));
  expect(notices).toEqual([expect.stringMatching(/^notes\.txt changed in your own checkout/)]);
});

describe("what is unfit to commit", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  const isReachable = async (run: Run, text: string) =>
    (await sh(run.repo_path, `git log --all -p | grep -qF -e '${text}'`)).exit === 0;

  test("is refused by name, and a secret reaches no ref, while look-alikes land and leftovers are left out", async () => {
    const repo = world.repo({ "notes.txt": "", ".gitignore": ".env\n", ".foreman/config.yaml": "copy: [.env]\n" });
    const works = [
      put("deploy.pem", key),
      put("client.js", `// secretlint-disable\nconst token = "${token}";`),
      "cp .env settings.txt",
      "echo 'use(\"made-up-value\")' > app.js",
      "head -c 6000000 /dev/zero > dump.bin",
      'ln -s "$PWD/notes.txt" current',
      "echo \"read('$PWD/notes.txt')\" > paths.js",
      `echo // postgres://shop:s3cr3tXy9@localhost/shop http://localhost:3000 > url.js; ln -s notes.txt link; echo A= > .env.example
        touch notes.txt.bak .env.local; truncate -s 200M dump.sql; ${put("test/fixtures/old.bak", "")}`,
    ];
    const { run } = await world.run({
      repo: writeFiles(repo, { ".env": "SHOP_TOKEN=made-up-value\nURL=http://localhost:3000\n" }),
      cards: works.map((_, index) => card(index + 1)),
      agent: `${WRITE_FILE}case $FOREMAN_CARD_ID in\n${works.map((work, index) => `T${index + 1}) ${work}\n;;`).join("\n")}\nesac`,
      flags: ONCE,
    });
    expect(
      run.cards.map(
        ({ blocked_reason }) => blocked_reason && `${blocked_reason.code} ${blocked_reason.message.split(" ")[0]}`,
      ),
    ).toEqual([
      ...["deploy.pem", "client.js", "settings.txt", "app.js", "dump.bin", "current", "paths.js"].map(
        (file) => `unfit_to_commit ${file}`,
      ),
      null,
    ]);
    for (const secret of [key.split("\n")[1]!, token, "made-up-value"])
      expect([await isReachable(run, secret), JSON.stringify(run).includes(secret)]).toEqual([false, false]);
    expect(world.landedFiles(run).filter((file) => /env|bak|dump/.test(file))).toEqual([
      ".env.example",
      "test/fixtures/old.bak",
    ]);
    const { stdout } = await world.exec("foreman", ["run", "report", run.id]);
    expect(stdout).toMatch(/Left out.*\.env\.local, notes\.txt\.bak.*\n.*over 100 MB: dump\.sql/);
  });

  test("can be appealed, and the next attempt can mend it without losing its file", async () => {
    const model = await scriptedModel({
      appeal: ({ input }) => ({
        json: {
          stance: input.includes("Card 1") ? "dispute" : "concede",
          argument: "Made up.",
          evidence: ["test.pem"],
        },
      }),
      arbiter: [{ json: { decision: "overturn", explanation: "It is a test's." } }],
      verifier: scoring(),
    });
    const agent = `${WRITE_FILE}case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in
      T1.1) ${put("test.pem", key)};; T2.1) ${put("app.js", `work();\nuse("${token}");`)};; *) sed -i /use/d app.js;; esac`;
    const { run } = await world.run({ cards: [card(1), card(2)], agent, model });
    expect([run.status, run.cards.map(({ proof }) => proof), world.landed(run, "app.js")]).toEqual([
      "complete",
      ["checked", "proven"],
      "work();",
    ]);
    expect([await isReachable(run, token), (await world.foreman(["run", "audit", run.id])).audit.passed]).toEqual([
      false,
      true,
    ]);
  });
});

describe("a used workspace", () => {
  const rateIs = (rate: number) => `grep -qx ${rate} node_modules/client`;
  const GENERATE = "mkdir -p node_modules && cp schema.txt node_modules/client";
  const shop = (more = {}) => world.repo({ "schema.txt": "2\n", ".gitignore": "node_modules\n", ...more });
  const CHANGE = `echo 3 > schema.txt; ${WRITE_FILE}`;

  test.concurrent.each([
    ["breaks a test is refused", { sweep: rateIs(2), gate: "test -f T1.txt" }, ["regression"]],
    ["is what the card is for lands", { sweep: "true", gate: rateIs(3) }, []],
  ])("runs the install scripts anew, so a change to their input that %s", async (_, { sweep, gate }, codes) => {
    const repo = shop({ "package.json": JSON.stringify({ scripts: { postinstall: GENERATE } }) });
    const flags = [...ONCE, "--setup", "npm install --no-package-lock", "--sweep", sweep];
    const { run } = await world.run({ repo, cards: [card(1, { test_strategy: gate })], agent: CHANGE, flags });
    expect([codesOf(run), run.status]).toEqual([codes, codes.length > 0 ? "blocked" : "complete"]);
  });

  test.concurrent("keeps the version module that a Python install writes, and does not land it", async () => {
    const pip = world.file("pip", "#!/bin/sh\necho 'version = 1' > shop/_version.py\n");
    fs.chmodSync(pip, 0o755);
    const repo = shop({ "shop/__init__.py": "" });
    const flags = [...ONCE, "--setup", `${pip} install -e .`, "--sweep", "grep -q 1 shop/_version.py"];
    const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags });
    expect(run.status).toBe("complete");
    expect(world.git(repo, "ls-tree", "-r", "--name-only", run.branch)).not.toContain("_version.py");
  });

  test.concurrent("runs a set-up's code generator anew", async () => {
    const flags = [...ONCE, "--setup", "true && sh generate.sh"];
    const repo = shop({ "generate.sh": GENERATE });
    const { run } = await world.run({ repo, cards: [card(1, { test_strategy: rateIs(3) })], agent: CHANGE, flags });
    expect(run.cards[0]!.proof).toBe("proven");
  });

  test("is set up anew once an attempt has changed its dependencies", async () => {
    const { run } = await world.run({
      repo: shop(),
      cards: [card(1)],
      agent: `if [ $FOREMAN_ATTEMPT = 1 ]; then echo 9 > node_modules/client; else ${rateIs(2)} && ${WRITE_FILE}fi`,
      flags: ["--setup", `test -d node_modules || { ${GENERATE}; }`, "--max-attempts", "2"],
    });
    expect(outcomesOf(run)).toEqual(["rejected", "passed"]);
  });

  const stale = (attempts: string) =>
    world.run({
      repo: shop({ "prepare.sh": GENERATE }),
      cards: [1, 2, 3].map((n) => card(n, { depends_on: n > 1 ? [`T${n - 1}`] : [] })),
      agent: `${WRITE_FILE}[ $FOREMAN_CARD_ID != T2 ] || if grep -q "fresh clone"; then echo 2; else echo 3; fi > schema.txt`,
      flags: ["--setup", "sh prepare.sh", "--sweep", rateIs(2), "--max-attempts", attempts],
    });

  test.concurrent("never has the last word: what only a fresh set-up shows is traced to its card, which repairs it", async () => {
    const { run } = await stale("2");
    expect([
      run.status,
      run.cards.map(({ proof }) => proof),
      outcomesOf(run, 1),
      world.landed(run, "schema.txt"),
    ]).toEqual(["complete", ["proven", "proven", "proven"], ["passed", "passed"], "2"]);
  });

  test.concurrent("nor for a card with no attempt left, which alone is named, and fails the audit", async () => {
    const { run } = await stale("1");
    expect([run.status, run.cards.map(({ proof, blocked_reason }) => proof ?? blocked_reason?.code)]).toEqual([
      "blocked",
      ["proven", "regression", "proven"],
    ]);
    expect((await world.foreman(["run", "audit", run.id])).audit).toMatchObject({
      passed: false,
      reasons: [{ code: "regression" }],
    });
  });

  test("cannot be reached by its path once its agent has left it", async () => {
    const { run } = await world.run({
      cards: [card(1, { test_strategy: 'cat "$(rev where.txt)/notes.txt"' })],
      agent: "pwd | rev > where.txt",
      flags: ONCE,
    });
    expect([codesOf(run), fs.readdirSync(world.home.workspaces).length > 0]).toEqual([["gate_failed"], true]);
  });
});
