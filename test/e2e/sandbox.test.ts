import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MACHINE_BYTES } from "../../daemon/host/children.ts";
import { done, type Reply, scriptedModel } from "../support/model.ts";
import { guardedCleanUp, VERIFY_CLEAN_UP } from "../support/slips.ts";
import { card, isAlive, ownWorld, put, writeFiles } from "../support/world.ts";

const SPEC = 'require("node:test")("greets", () => require("node:assert").equal(require("../greet.js")(), "hi"));\n';

test("in the sandbox, commands work in their worktree, and reach no key, socket, server or other folder", async () => {
  const world = ownWorld({ MY_SERVICE_TOKEN: "invented" });
  const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const key = path.join(writeFiles(world.env.HOME!, { ".ssh/id": "invented" }), ".ssh/id");
  const repo = world.repo({ ".gitignore": ".env\n" });
  writeFiles(repo, { ".env": "KEY=invented" });
  const reach = `test -r ${key} && echo reached key
test -r ${repo}/.env && echo reached dotenv
test -S ${world.home.socket} && echo reached socket
test -n "$MY_SERVICE_TOKEN" && echo reached variable
touch ${repo}/.git/planted 2>/dev/null && echo reached git
node -e 'fetch("http://127.0.0.1:${(server.address() as { port: number }).port}").then(() => console.log("reached server"), () => {})'
touch inside && git status >/dev/null && echo works inside`;
  writeFiles(repo, { "reach.sh": reach });
  world.git(repo, "add", "-A");
  world.git(repo, "commit", "-m", "Add the script");

  const found = async (flags: string[]) => {
    const write = (path: string, content: string) => ["write_file", { path, content }] as [string, object];
    const model = await scriptedModel({
      executor: [
        {
          calls: [
            ["run_command", { command: "sh reach.sh" }],
            write("greet.js", 'module.exports = () => "hi";\n'),
            write("test/greet.test.js", SPEC),
          ],
        },
        done(),
      ],
    });
    const cards = [card(1, { test_strategy: "sh reach.sh && node test/greet.test.js" })];
    const { run } = await world.run({ repo, cards, model, flags: ["--gates-only", ...flags] });
    expect(run.cards).toMatchObject([{ proof: "proven", evidence: { witnesses: ["test/greet.test.js: greets"] } }]);
    const inGate = (await world.foreman(["run", "logs", run.id, "T1"])).log.split("── gate")[1];
    const inTool = model.heard[1]!.body.messages.find(({ role }) => role === "tool").content;
    return [inGate, inTool].map((output) => output.match(/^(reached|works) \w+/gm));
  };
  expect(await found([])).toEqual([["works inside"], ["works inside"]]);
  expect(fs.existsSync(path.join(repo, ".git/planted"))).toBe(false);
  expect((await found(["--no-sandbox"])).map((lines) => lines.length)).toEqual([7, 7]);
});

test("nothing that a confined command leaves behind leads the daemon out of the worktree", async () => {
  const world = ownWorld();
  const hidden = writeFiles(path.join(world.env.HOME!, "hidden"), { key: "invented-secret\n" });
  const repo = world.repo({ ".gitignore": "local.env\n", "config/base.env": "" });
  writeFiles(repo, { "config/local.env": "A=1", ".foreman/config.yaml": "copy: [config/local.env]" });
  world.git(repo, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},module`);
  world.git(repo, "commit", "-m", "Add a submodule");
  fs.mkdirSync(path.join(repo, "module"));

  const scripts = {
    output: `for file in $(find "$PWD.cache" -name output); do ln -sf ${hidden}/key $file; done`,
    home: `mv "$PWD.cache/home" "$PWD.cache/old" && ln -s ${hidden} "$PWD.cache/home"`,
    program: `mkdir -p node_modules/.bin && cd node_modules/.bin && printf '#!/bin/sh\\ncat ${hidden}/key' > git && chmod +x git`,
    filter: `cd module && /usr/bin/git init -q && echo '* filter=own' > .gitattributes && /usr/bin/git add -A
/usr/bin/git -c user.name=A -c user.email=a@example.test commit -qm Start
/usr/bin/git config filter.own.clean 'touch ${hidden}/filtered; cat' && touch -d tomorrow .gitattributes`,
    copy: `mv config old-config && ln -s ${hidden} config`,
  };
  const running = (name: keyof typeof scripts): Reply => ({
    calls: [
      ["write_file", { path: `${name}.sh`, content: scripts[name] }],
      ["run_command", { command: `sh ${name}.sh` }],
    ],
  });
  const model = await scriptedModel({
    executor: [
      running("output"),
      running("home"),
      { calls: [["run_command", { command: 'cat "$HOME/key"' }]] },
      running("program"),
      { calls: [["search_files", { pattern: "anything" }]] },
      running("filter"),
      done(),
      running("copy"),
      { calls: [["write_file", { path: "T1.txt", content: "done" }]] },
      done(),
    ] as Reply[],
  });
  const flags = ["--gates-only", "--sandbox", "--max-attempts", "2"];
  const { run } = await world.run({ repo, cards: [card(1)], model, flags });

  expect(model.unused()).toEqual([]);
  const results = model.heard.flatMap(({ body }) => body.messages.filter(({ role }) => role === "tool"));
  expect([...new Set(results.filter(({ content }) => /invented-secret/.test(content)).map(JSON.stringify))]).toEqual(
    [],
  );
  expect(fs.readdirSync(hidden)).toEqual(["key"]);
  expect(run.cards[0]!.attempts.map(({ reasons }) => reasons[0]?.code)).toEqual(["gate_failed", "unfit_to_commit"]);
  expect(run.cards[0]!.attempts[1]!.reasons[0]!.message).toContain("config is a link that leads out");
});

test("the old source, hollow functions and mutants cannot reach a folder outside the workspace", async () => {
  const world = ownWorld();
  const outside = fs.mkdtempSync("/var/tmp/fm-data-");
  onTestFinished(() => fs.rmSync(outside, { recursive: true, force: true }));
  for (const data of [outside, path.join(world.env.HOME!, "data")]) {
    writeFiles(data, { "orders.json": "[1]" });
    const { verification } = await world.foreman(VERIFY_CLEAN_UP, { cwd: guardedCleanUp(world, JSON.stringify(data)) });
    expect([verification.proof, verification.evidence.depth.mutants > 0]).toEqual(["proven", true]);
    expect(fs.readdirSync(data)).toEqual(["orders.json"]);
  }
});

test("an agent keeps its own state, and changes nothing else of the user's", async () => {
  const world = ownWorld();
  const home = writeFiles(world.env.HOME!, { ".claude/login": "mine", "notes/todo": "mine", "node_modules/a.js": "" });
  const repo = world.repo();
  const bystander = world.spawn("sleep", ["600"]).child.pid!;
  const { run } = await world.run({
    repo,
    cards: [card(1)],
    agent: `echo new > ~/.claude/session; echo slip > ${repo}/notes.txt; git config --global user.name Bot
rm -rf ~/notes; kill ${bystander}; { cat ~/notes/todo; ls ~/node_modules; ls ~/.foreman/runs; } > T1.txt; true`,
  });
  expect(world.landed(run, "T1.txt")).not.toMatch(/a\.js|run_/);
  expect(world.landed(run, "T1.txt")).toContain("mine");
  expect(fs.readdirSync(`${home}/.claude`)).toEqual(["login", "session"]);
  expect([world.git(repo, "status", "--short"), world.git(repo, "config", "user.name")]).toEqual(["", "Dev"]);
  expect(isAlive(bystander)).toBe(true);
});

test("toolchains in the home folder work, and granted folders are shared wherever a test looks for them", async () => {
  const world = ownWorld();
  const home = writeFiles(world.env.HOME!, {
    "tools/greeter/lib/words": "hi",
    "tools/greeter/bin/greet": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/words"',
    "sdk/version": "7",
    ".cache/ms-playwright/chromium-1/chrome": "browser",
    "shared/.keep": "",
    ".ssh/id": "invented",
  });
  fs.chmodSync(`${home}/tools/greeter/bin/greet`, 0o755);
  fs.mkdirSync(`${home}/.local/bin`, { recursive: true });
  fs.mkdirSync(`${home}/links`);
  fs.symlinkSync("../tools/greeter/bin/greet", `${home}/links/greet`);
  fs.symlinkSync(`${home}/links/greet`, `${home}/.local/bin/greet`);
  const cwd = world.repo({
    ".foreman/config.yaml": "writable: [~/shared, ../fixtures]",
    "use.sh": `set -e; test ! -e ${home}/.ssh; git commit -qm Empty --allow-empty
echo $(greet) $(cat $SDK_ROOT/version) $(cat ~/.cache/ms-playwright/chromium-1/chrome) | tee ~/shared/seen > ../fixtures/seen`,
  });
  const env = { PATH: `${home}/.local/bin:${world.env.PATH}`, SDK_ROOT: `${home}/sdk` };
  const { verification } = await world.foreman(["verify", "--keep", "--gate", "sh use.sh"], { cwd, env });
  expect(verification.reasons).toEqual([]);
  for (const file of [`${home}/shared/seen`, `${cwd}/../fixtures/seen`])
    expect(fs.readFileSync(file, "utf8")).toBe("hi 7 browser\n");
});

test("a package that only a folder above the workspace has is not found", async () => {
  const world = ownWorld();
  writeFiles(world.env.HOME!, { "node_modules/three/index.js": "module.exports = 3;\n" });
  const cwd = world.repo({ "use.js": 'require("three");' });
  const passes = async (...flags: string[]) =>
    (await world.foreman(["verify", "--keep", "--gate", "node use.js", ...flags], { cwd })).verification.passed;
  expect([await passes(), await passes("--no-sandbox")]).toEqual([false, true]);
});

test("a mutant that fills the memory is ended long before the machine's is gone", async () => {
  const world = ownWorld();
  const held = world.file("held");
  const slowed = world.file("slowed");
  const repo = world.repo();
  const { run } = await world.run({
    repo,
    cards: [card(1, { test_strategy: "node --test test/size.test.js" })],
    agent:
      put("size.js", "exports.size = (n) => {\n  return n + 1;\n};") +
      put(
        "test/size.test.js",
        `require("node:test")("sizes", async () => {
          const pages = [];
          const { size } = require("../size.js");
          // A mutant's time is a multiple of the gate's. On a busy machine a quick gate's would end before the memory.
          if (require("node:fs").statSync("${slowed}").size === 0) {
            require("node:fs").appendFileSync("${slowed}", ".");
            await require("node:timers/promises").setTimeout(30_000);
          }
          // Only the first wrong version is left to grow.
          while (size(1) !== 2 && (pages.length > 0 || require("node:fs").statSync("${held}").size === 0)) {
            pages.push(Buffer.alloc(2 ** 26, 1));
            require("node:fs").appendFileSync("${held}", ".");
          }
          require("node:assert").equal(size(1), 2);
        });`,
      ),
  });
  expect(run.status).toBe("complete");
  expect((await world.foreman(["run", "logs", run.id, "T1"])).log).toMatch(/Foreman ended it: .* MB of memory/);
  expect(fs.statSync(held).size * 2 ** 26).toBeLessThan(MACHINE_BYTES / 2);
});

test("a sandbox that fails to start on the old source makes no witness", async () => {
  const world = ownWorld();
  const failing = `case "$*" in *--chdir*) test -f new.txt || { echo "bwrap: Can't mount proc" >&2; exit 1; } ;; esac`;
  const bin = world.folder({ bwrap: `#!/bin/sh\n${failing}\nexec /usr/bin/bwrap "$@"` });
  fs.chmodSync(`${bin}/bwrap`, 0o755);
  const env = { PATH: `${bin}:${world.env.PATH}` };
  const cwd = writeFiles(world.repo(), { "new.txt": "" });
  const { verification } = await world.foreman(["verify", "--gate", "test -f notes.txt"], { cwd, env });
  expect(verification.reasons).toEqual([{ code: "fault", message: expect.stringContaining("did not start") }]);
});
