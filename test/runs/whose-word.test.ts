// Neither a model's plan nor a card can lower the bar.
import fs from "node:fs";
import { expect, test } from "vitest";
import { withoutRepeats } from "../../daemon/ecosystems/repeats.ts";
import { Repo } from "../../daemon/git/repo.ts";
import { reachOf, redefinitionOf } from "../../daemon/proof/check-definitions.ts";
import { cannotFail, runsTests } from "../../daemon/proof/gate.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, put, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const ONCE = ["--max-attempts", "1"];

test.each([
  ["npm run test", null],
  ["node --test", null],
  ["true", null],
  ["npm install && npm t && npm run e2e", "npm run e2e"],
  ["cd web && npm test", "cd web && npm test"],
  ["python -m pytest -q", null],
])("a model's `%s` adds %s", (added, rest) => {
  expect(withoutRepeats(added, ["npm ci", "npm test", ".venv/bin/python -m pytest"], { test: "node --test" })).toBe(
    rest,
  );
});

test("a command's words show whether it runs tests, and whether it can fail", () => {
  const tests = ["bundle exec rspec spec/a_spec.rb", "cd web && npx mocha a.js", "make test", "sh tests/a.sh"];
  const others = ["test -f x.txt", "make test && test -f x", "sh -c 'test -f x'", "stat test/a.js", "node latest.js"];
  expect([...tests, ...others].filter(runsTests)).toEqual(tests);
  const idle = ["true", "echo ok", "eslint . || true", "#!/bin/sh\nexit 0\neslint ."];
  expect([...idle, "eslint .", "echo no; exit 1", "eslint .\nexit 0"].filter(cannotFail)).toEqual(idle);
});

test("a planner only adds to the commands, names the tests to amend, and proves nothing with a gate that runs no test", async () => {
  const commands = { setup: "echo 'test:' > Makefile", sweep: "test -f Makefile" };
  const model = await scriptedModel({
    planner: [
      { json: { cards: [card(1, { may_amend: ["**", "test", "Makefile", "test/old.sh"] })] } },
      { json: { ...commands, cards: [card(1, { may_amend: ["test/old.sh"] })] } },
    ],
  });
  const repo = world.repo({
    Makefile: "test: # kept\n",
    "test/old.sh": "",
    ".foreman/config.yaml": "sweep: grep -q kept Makefile && test ! -f broken\n",
  });
  const agent = world.file(
    "agent.sh",
    `${WRITE_FILE}if [ $FOREMAN_ATTEMPT = 1 ]; then touch broken; else rm broken; fi`,
  );
  const flags = ["--project-dir", repo, "--gates-only", "--agent-command", `sh ${agent}`];
  const { run } = await world.foreman(["run", world.checklist(1), ...flags], model);
  expect(model.heard[1]!.input.match(/(?<=may_amend has ")[^"]+/g)).toEqual(["**", "test", "Makefile"]);
  expect([codesOf(run), run.requirements[0].proof]).toEqual([["regression"], "checked"]);
  expect(run.commands.map(({ kind, source }) => `${kind} ${source}`)).toEqual([
    "setup planner",
    "sweep config",
    "sweep planner",
  ]);
  expect((await world.exec("foreman", ["run", "show", run.id])).stdout).toContain(
    "test -f Makefile (added by the planner)",
  );
  expect((await world.foreman(["run", "plan", run.id])).plan).toMatchObject({
    sweep: "make test",
    extra_sweep: commands.sweep,
  });
});

const manifest = (scripts: object) => JSON.stringify({ scripts, dependencies: { dep: "1" } });
const LINT = "! grep -l debugger $(ls *.js | grep -vxFf .eslintignore)";
const PROJECT = {
  "package.json": manifest({ lint: "sh tools/lint.sh" }),
  "package-lock.json": '{"lockfileVersion": 3}',
  "tools/lint.sh": LINT,
  ".eslintignore": "vendor.js\n",
  "old.js": "",
  ".foreman/config.yaml": "checks: [npm run lint]\nsetup: ''\n",
};
const SLIP = "echo debugger > new.js\n";

test.concurrent.each([
  ["sets the lint script to `true`", put("package.json", manifest({ lint: "true" })), ["tests_amended"]],
  ["has the linter ignore its file", `${SLIP}echo new.js >> .eslintignore`, ["tests_amended"]],
  ["narrows a check script", `${SLIP}echo '! grep debugger old.js' > tools/lint.sh`, ["tests_amended"]],
  ["deletes the lock file", "rm package-lock.json", ["tests_amended"]],
  [
    "adds a script, tightens a rule and moves to another package manager",
    `${put("package.json", manifest({ lint: "sh tools/lint.sh && ! grep -l TODO *.js", start: "node old.js" }))}mv package-lock.json pnpm-lock.yaml`,
    [],
  ],
])("a card that %s", async (_, work, codes) => {
  const { run } = await world.run({
    repo: world.repo(PROJECT),
    cards: [card(1)],
    agent: WRITE_FILE + work,
    flags: ONCE,
  });
  expect([codesOf(run), run.status]).toEqual([codes, codes.length > 0 ? "blocked" : "complete"]);
});

test("a card that may relax a rule excuses no card that started before it landed", async () => {
  const landed = 'until git -C "$REPO" log --all --format=%s | grep -q "^T1:"; do sleep 0.1; done';
  const repo = world.repo(PROJECT);
  const { run } = await world.run({
    repo,
    cards: [card(1, { may_amend: ["tools/lint.sh"] }), card(2)],
    agent: `REPO=${repo}\n${WRITE_FILE}if [ $FOREMAN_CARD_ID = T1 ]; then echo true > tools/lint.sh; else ${SLIP}${landed}; fi`,
    flags: ONCE,
  });
  expect([run.cards[0]!.proof, codesOf(run, 1)]).toEqual(["proven", ["regression"]]);
});

test("a rule can be relaxed on appeal, and the branch then passes its audit", async () => {
  const model = await scriptedModel({
    verifier: scoring(),
    appeal: [{ json: { stance: "dispute", argument: "It is asked for.", evidence: [".eslintignore"] } }],
    arbiter: [{ json: { decision: "overturn", explanation: "So it is." } }],
  });
  const agent = `${WRITE_FILE}${SLIP}echo new.js >> .eslintignore`;
  const { run } = await world.run({ repo: world.repo(PROJECT), cards: [card(1)], agent, model, flags: ONCE });
  expect([run.status, run.cards[0]!.proof, model.unused()]).toEqual(["complete", "checked", []]);
  expect((await world.foreman(["run", "audit", run.id])).audit.passed).toBe(true);
});

test("only a check's definitions are put back: recipes, named configuration and a manifest's linter settings", async () => {
  const pyproject = (needs: string, rules: string) =>
    `[project]\ndependencies = [${needs}]\n[tool.ruff]\nselect = [${rules}]\n`;
  const root = world.repo({
    Makefile: "lint: style\n\truff check .\nstyle:\n\t@styler --config=rules.txt\n",
    "rules.txt": "strict",
    "pyproject.toml": pyproject("", '"F"'),
  });
  const work = {
    Makefile: "lint: style\n\truff check .\nstyle:\n\t-styler --config=rules.txt\n",
    "rules.txt": "lax",
    "pyproject.toml": pyproject('"attrs"', ""),
    ".gitignore": "dist/\n",
    "shop.py": "",
  };
  for (const [file, text] of Object.entries(work)) fs.writeFileSync(`${root}/${file}`, text);
  world.git(root, "add", "-A");
  world.git(root, "commit", "-qm", "Work");
  const repo = new Repo(root, { PATH: process.env.PATH! });
  const reach = await reachOf(repo, "HEAD~", "make lint");
  const { undo, disabled } = await redefinitionOf(repo, reach, await repo.changes("HEAD~", "HEAD"));
  expect([[...undo.keys()], disabled]).toEqual([["Makefile", "pyproject.toml", "rules.txt"], ['"style" in Makefile']]);
  expect(await repo.text(undo.get("pyproject.toml")!)).toMatch(/"attrs"[\s\S]*"F"/);
});
