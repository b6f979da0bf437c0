// What a run says of the project's checks and its own start, and what it holds cards to.
import fs from "node:fs";
import { expect, test } from "vitest";
import { checking, feeCard, HEAD, ONCE, SHOP, SWEEP, writingFee } from "../support/fees.ts";
import { card, codesOf, put, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const FEE = writingFee("n * 3", checking("triples", 2, 6));
const workflow = (...steps) => ({
  ".github/workflows/ci.yml": `on: pull_request\njobs:\n  ci:\n    steps:\n${steps.map((step) => `      - run: ${step}\n`).join("")}`,
});
const headOf = async (run) => (await world.foreman(["run", "report", run.id])).report.split(/^#+ R1\b/m)[0];

test.concurrent("the first lines and doctor say what is taken and left out, and nothing is published", async () => {
  const published = world.file("published");
  const scripts = { test: "node --test", build: "node old.js", deploy: `echo out > ${published}` };
  const repo = world.repo({
    ...SHOP,
    ".nvmrc": "99\n",
    "package.json": JSON.stringify({ scripts }),
    ...workflow("npm run build", "npm run deploy"),
  });
  const run = await world.exec("foreman", world.runArgs({ repo, cards: [feeCard(1)], agent: FEE }));
  const doctor = await world.exec("foreman", ["doctor", "--project-dir", repo]);
  expect(run.exit).toBe(0);
  for (const { stdout, stderr } of [run, doctor]) {
    expect(stdout + stderr).toContain("npm run build (from .github/workflows/ci.yml)");
    expect(stdout + stderr).toContain("npm run deploy (deploys, publishes or pushes)");
    expect(stdout + stderr).toContain(".nvmrc asks for Node 99, which is not installed");
  }
  expect((await world.exec("cat", [published])).stdout).toBe("");
});

test.concurrent("the report's head has what failed already, what was assumed, and what was switched off", async () => {
  const repo = world.repo({
    ...SHOP,
    "test/stock.test.js": `${HEAD}test("stock is counted", () => assert.equal(1, 2));`,
    "lint.sh": "grep -q Copyright old.js || { echo Something is wrong; exit 1; }",
    ...workflow("sh lint.sh"),
  });
  const cards = [feeCard(1, { assumptions: ["Fees are in cents."] })];
  const { run } = await world.run({ repo, cards, agent: `${FEE}echo '// @ts-ignore' >> fee.js`, flags: SWEEP });
  const head = await headOf(run);
  expect(run.status).toBe("complete");
  expect(head).toMatch(/Failing before the run.*stock is counted/);
  expect(head).toMatch(/Check not held.*lint\.sh.*Something is wrong/);
  expect((await world.events(run)).filter(({ message }) => message?.includes("cannot be held"))).toHaveLength(1);
  expect(head).toMatch(/The planner assumed.*Fees are in cents/);
  expect(head).toMatch(/Checks switched off.*fee\.js:4/);
});

test.concurrent("a check that fails already is run on the base once, and the closing check takes that result", async () => {
  const seen = world.file("seen");
  const lint = `ls T1.txt >> ${seen} 2>/dev/null || echo base >> ${seen}; grep -q Copyright notes.txt || { echo "notes.txt:1:1: error: no notice"; exit 1; }`;
  const repo = world.repo({ "notes.txt": "", "lint.sh": lint, ...workflow("sh lint.sh") });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags: ONCE });
  expect([run.status, fs.readFileSync(seen, "utf8").match(/base/g)]).toEqual(["complete", ["base"]]);
});

test.concurrent("an empty list of checks turns off those that would be found", async () => {
  const files = { "notes.txt": "", "lint.sh": "! test -f T1.txt", ...workflow("sh lint.sh") };
  const runIn = async (repo) => (await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags: ONCE })).run;
  expect(codesOf(await runIn(world.repo(files)))).toEqual(["regression"]);
  expect((await runIn(world.repo({ ...files, ".foreman/config.yaml": "checks: []" }))).status).toBe("complete");
});

test.concurrent("a suite that needs an ignored file stops the run before any attempt, and --copy goes on", async () => {
  const needy = `${SHOP["test/old.test.js"]}require("fs").readFileSync(".env");`;
  const repo = world.repo({ ...SHOP, ".gitignore": ".env*\n", "test/old.test.js": needy });
  writeFiles(repo, { ".env": "MODE=test\n", ".env.other": "MODE=other\n" });
  const { run } = await world.run({ repo, cards: [feeCard(1)], agent: FEE, flags: SWEEP });
  expect([run.status, run.reason.code, codesOf(run)]).toEqual(["stopped", "needs_files", []]);
  expect(run.reason.message).toContain("`--copy .env`");

  const { run: resumed } = await world.foreman(["run", "resume", run.id, "--copy", ".env"]);
  expect(resumed.requirements[0].proof).toBe("proven");
  expect(world.landedFiles(resumed)).not.toContain(".env");
  expect(await headOf(resumed)).not.toContain("Failing before");
});

test.concurrent("a card in one package cannot break a package that uses it", async () => {
  const member = (name, more = {}) => JSON.stringify({ name, scripts: { test: "node --test" }, ...more });
  const repo = world.repo({
    "package.json": '{"workspaces":["p/*"]}',
    "p/shop/package.json": member("shop"),
    "p/shop/rate.js": "exports.rate = 1;\n",
    "p/cart/package.json": member("cart", { dependencies: { shop: "*" } }),
    "p/cart/cart.test.js": `${HEAD}test("cart", () => assert.equal(require("../shop/rate.js").rate, 1));`,
  });
  const flags = [...ONCE, "--package", "p/shop", "--setup", ""];
  const { run } = await world.run({
    repo,
    cards: [feeCard(1)],
    agent: FEE + put("rate.js", "exports.rate = 2;"),
    flags,
  });
  expect(run.cards[0].blocked_reason).toMatchObject({
    code: "regression",
    message: expect.stringContaining("../cart"),
  });
});

test.concurrent("two cards that each add a migration leave one line of them", async () => {
  const repo = world.repo({ "migrations/1_start.sql": "" });
  const agent = `rm -f migrations/*_$FOREMAN_CARD_ID.sql
touch migrations/$(($(ls migrations | wc -l) + 1))_$FOREMAN_CARD_ID.sql\n${WRITE_FILE}`;
  const { run } = await world.run({ repo, cards: [card(1), card(2)], agent });
  const numbers = world.landedFiles(run).flatMap((file) => /^migrations\/(\d)/.exec(file)?.[1] ?? []);
  expect([run.status, numbers]).toEqual(["complete", ["1", "2", "3"]]);
});
