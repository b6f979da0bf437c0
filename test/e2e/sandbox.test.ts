import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { done, type Reply, scriptedModel } from "../support/model.ts";
import { card, ownWorld, writeFiles } from "../support/world.ts";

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
  expect(await found(["--sandbox"])).toEqual([["works inside"], ["works inside"]]);
  expect(fs.existsSync(path.join(repo, ".git/planted"))).toBe(false);
  expect((await found([])).map((lines) => lines.length)).toEqual([7, 7]);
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
