// The smoke test and walkthroughs on a machine with no browser. test/e2e/app.test.ts has one.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { after, byCard, feeCard, ONCE } from "../support/fees.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import {
  ASKS_FEE,
  CONCEDING,
  DARKEN,
  FEE,
  IS_DARK,
  WEB_APP,
  WIRE_FEE,
  walkedCard,
  walking,
  walkthrough,
} from "../support/web-app.ts";
import {
  card,
  codesOf,
  isAlive,
  pidOf,
  processName,
  put,
  sharedWorld,
  WRITE_FILE,
  writeFiles,
} from "../support/world.ts";

const world = sharedWorld();
const CRASH = "echo 'throw new Error(\"no licence\")' >> routes.js\n";
const verify = async (cwd, ...flags) => (await world.foreman(["verify", ...flags], { cwd })).verification;
const withFile = (files) => writeFiles(world.repo(files), { "T1.txt": "" });

async function examined(examiner, spec) {
  const model = await scriptedModel({ ...CONCEDING, verifier: scoring(), examiner });
  const { run } = await world.run({ repo: world.repo(WEB_APP), cards: [feeCard(1)], model, flags: ONCE, ...spec });
  return { run, model };
}

test.concurrent("an app that no longer starts is refused with its output, and the base's is started once", async () => {
  const STARTS = world.file("starts");
  const prompts = world.file("prompts");
  const agent = `cat > ${prompts}\n${WRITE_FILE}echo try $FOREMAN_ATTEMPT > version\n${CRASH}`;
  const { run } = await world.run({ repo: world.repo(WEB_APP), cards: [card(1)], agent, env: { STARTS } });
  expect(codesOf(run)).toEqual(["app_broken", "app_broken", "app_broken"]);
  expect(run.cards[0].blocked_reason.message).toContain("no licence");
  expect(readFileSync(STARTS, "utf8")).toBe("base\n");
  expect(readFileSync(prompts, "utf8")).toContain("export PORT=$FOREMAN_PORT; npm run start");
  expect(run.commands).toContainEqual({
    kind: "app",
    command: "npm run start",
    source: "project",
    from: "package.json",
  });

  const accepted = await after(world, run, ["accept", "T1", "--reason", "It is being moved."]);
  expect([accepted.status, accepted.requirements[0].proof]).toEqual(["complete", "accepted"]);
});

test.concurrent("an app that did not start before holds up no card, and the report and doctor say so", async () => {
  const repo = world.repo({ ...WEB_APP, "routes.js": 'throw new Error("no licence");' });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE });
  expect(run.status).toBe("complete");
  expect((await world.foreman(["run", "report", run.id])).report).toMatch(/Check not held.*does not start on the base/);
  const { doctor } = await world.foreman(["doctor", "--project-dir", repo]);
  expect(doctor.trial.app).toMatchObject({ command: "npm run start", failure: expect.stringContaining("no licence") });
});

test.concurrent.each([
  ["its start script is taken away", { "package.json": '{"scripts":{"test":"node --test"}}' }],
  ["its first page is gone", { "routes.js": 'require("fs").rmSync("public/index.html");' }],
])("an app is broken if %s", async (_, work) => {
  const base = { ...WEB_APP, "package.json": '{"scripts":{"test":"node --test","dev":"node server.js"}}' };
  const { reasons } = await verify(writeFiles(withFile(base), work), "--gate", "test -f T1.txt");
  expect(reasons).toMatchObject([{ code: "app_broken" }]);
});

test.concurrent("of a front end and its API, both must come up, and nothing of them is left running", async () => {
  const pids = world.file("pids");
  const files = {
    ...Object.fromEntries(Object.entries(WEB_APP).map(([file, text]) => [`web/${file}`, text])),
    "api/package.json": JSON.stringify({ scripts: { start: "node api.js" } }),
    "api/api.js": 'require("http").createServer((_, response) => response.end("{}")).listen(process.env.PORT ?? 3001);',
    "package.json": JSON.stringify({
      scripts: {
        dev: `sh -c 'echo ${processName("$$")} >> ${pids}; exec sleep 600' & npm start --prefix api & npm start --prefix web`,
      },
    }),
  };
  const broken = writeFiles(withFile(files), {
    "api/api.js": `throw "Failed running 'api.js'";\n${files["api/api.js"]}`,
  });
  const gate = ["--gate", "test -f T1.txt", "--sweep", ""];
  expect((await verify(withFile(files), ...gate)).passed).toBe(true);
  expect((await verify(broken, ...gate)).reasons).toMatchObject([{ code: "app_broken" }]);
  const names = readFileSync(pids, "utf8").trim().split("\n");
  expect(names.map((name) => isAlive(pidOf(name)))).toEqual([false, false, false, false]);
});

test.concurrent("another process's server is never taken for the app", async ({ onTestFinished }) => {
  let requests = 0;
  const other = createServer((_, response) => response.end(String(++requests)));
  await once(other.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void other.close());
  const { port } = other.address();
  const config = `app:\n  start: PORT=${port} npm start\n  url: http://127.0.0.1:${port}/`;
  const cwd = withFile({ ...WEB_APP, ".foreman/config.yaml": config });
  const { evidence } = await verify(cwd, "--gate", "test -f T1.txt", "--no-sandbox");
  expect([evidence.first_page.note, requests]).toEqual([expect.stringContaining("Another process has its port."), 0]);
});

test.concurrent("the settings name an app, prepare it, turn it off, or are refused with advice", async () => {
  const files = { ...WEB_APP, "routes.js": 'require("fs").readFileSync("made");' };
  const crashing = (config) =>
    writeFiles(withFile({ ...files, ".foreman/config.yaml": config }), { "routes.js": "throw 1;" });
  const gate = ["--gate", "test -f T1.txt"];
  const named = "app: { prepare: touch made, start: node server.js, url: 'http://localhost:$PORT/' }";
  expect((await verify(crashing(named), ...gate)).reasons).toMatchObject([{ code: "app_broken" }]);
  expect((await verify(crashing("app: off"), ...gate)).evidence.first_page).toBeUndefined();
  const { error } = await world.foreman(["verify", ...gate], { cwd: crashing("app: npm start") });
  expect(error.message).toContain("must be off, or have a `start` command");
});

test.concurrent("a route that was never wired in is refused, and the next attempt must pass the same walkthrough", async () => {
  const STARTS = world.file("starts");
  const agent = `${FEE}printf 'try %s' $FOREMAN_ATTEMPT > version\n[ $FOREMAN_ATTEMPT = 1 ] && exit\n${WIRE_FEE}`;
  const idle = walkthrough("expect(1).toBe(1);", "request");
  const { run, model } = await examined(({ input }) => walking(input.includes('"/fee"') ? idle : ASKS_FEE), {
    agent,
    flags: [],
    env: { STARTS },
  });
  expect([codesOf(run), run.status]).toEqual([["walkthrough_failed"], "complete"]);
  expect(run.cards[0].evidence.walkthrough).toMatchObject({
    outcome: "passed",
    content: ASKS_FEE,
    tests: ["as a user"],
  });
  expect(model.heardAs("examiner")[0].input).toContain("<h1>Shop</h1>");
  // The last is that of the closing check.
  expect(readFileSync(STARTS, "utf8").trim().split("\n").sort()).toEqual(["base", "try 1", "try 2", "try 2"]);
});

test.concurrent("each run of a walkthrough that writes finds the app as it starts", async () => {
  const agent = FEE + put("routes.js", 'let orders = 0;\nmodule.exports = { "/order": () => ++orders };');
  const orders = walkthrough('expect(await (await request.post("/order")).text()).toBe("1");', "request");
  const { run } = await examined([walking(orders)], {
    agent: `${agent}echo 'require("../routes.js")["/order"]();' >> test/fee.test.js`,
  });
  expect([run.status, run.cards[0].evidence.walkthrough.outcome]).toEqual(["complete", "passed"]);
});

test.concurrent("a flaky walkthrough is void, and one that reads files is sent back", async () => {
  const mark = world.file("mark");
  const counting = `const fs = process.getBuiltinModule("fs");\nfs.appendFileSync("${mark}", ".");`;
  const flaky = walkthrough(`${counting}\nexpect(fs.readFileSync("${mark}", "utf8")).toBe(".");`, "request");
  const replies = [`import fs from "node:fs";\n${ASKS_FEE}`, flaky, flaky].map(walking);
  const { run, model } = await examined(replies, { agent: FEE });
  expect(model.heardAs("examiner")[1].input).toContain('may import only "@playwright/test"');
  expect(run.cards[0].evidence.walkthrough).toMatchObject({ outcome: "void", note: expect.stringContaining("flaky") });
  expect((await world.foreman(["run", "report", run.id])).report).toMatch(/Not walked through.*flaky/);
});

test.concurrent("a later card that breaks an earlier flow is sent back by the closing check", async () => {
  const agent = byCard({
    T1: FEE + WIRE_FEE,
    T2: `${WRITE_FILE}[ $FOREMAN_ATTEMPT = 1 ] && echo 'module.exports = {};' > routes.js && exit\n${WIRE_FEE}`,
  });
  const examiner = ({ input }) => walking(input.includes('<card id="T1"') ? ASKS_FEE : "");
  const { run } = await examined(examiner, { agent, cards: [feeCard(1), card(2, { depends_on: ["T1"] })], flags: [] });
  const notices = (await world.events(run)).map(({ message }) => message).join("\n");
  expect([run.status, run.cards[1].attempts.length]).toEqual(["complete", 2]);
  expect(notices).toContain("It passed when T1 landed.");
  expect(world.landed(run, "routes.js")).toContain("/fee");
});

test.concurrent("with no browser, a change that only shows is judged, and the evidence says what was not tried", async () => {
  const { run } = await examined([walking(IS_DARK)], { cards: [walkedCard(1)], agent: DARKEN });
  expect(run.requirements[0].proof).toBe("judged");
  expect(run.cards[0].evidence.walkthrough.note).toContain("Not tried, as no browser starts here: as a user.");
  const cwd = writeFiles(world.repo(WEB_APP), { "public/shop.css": "" });
  expect((await verify(cwd, "--walkthrough", world.file("dark.spec.js", IS_DARK))).passed).toBe(false);
});

test.concurrent("the gate walkthrough is refused where none could be run, and so is work that shows nothing", async () => {
  const cards = [walkedCard(1)];
  const { run: unexamined } = await world.run({ repo: world.repo(WEB_APP), cards, agent: DARKEN });
  const { run: library } = await examined([], { repo: world.repo(), cards, agent: DARKEN });
  const passes = walkthrough('expect((await request.get("/")).ok()).toBe(true);', "request");
  const { run: idle } = await examined(() => walking(passes), { cards, agent: DARKEN });
  expect(unexamined.cards[0]).toMatchObject({ attempts: [], blocked_reason: { code: "bad_gate" } });
  expect([library.cards[0].attempts, codesOf(idle)]).toEqual([[], ["passes_without_change"]]);
});

test.concurrent("a card that its walkthrough proves is proven again in a rebase and an audit", async () => {
  const { run } = await examined([walking(ASKS_FEE)], {
    cards: [walkedCard(1)],
    agent: put("routes.js", 'module.exports = { "/fee": () => 6 };'),
  });
  writeFiles(run.repo_path, { "notes.txt": "later" });
  world.git(run.repo_path, "add", "-A");
  world.git(run.repo_path, "commit", "-qm", "Later");
  const rebased = await after(world, run, ["rebase"]);
  expect([rebased.base_commit === run.base_commit, rebased.requirements[0].proof]).toEqual([false, "proven"]);
  expect((await world.foreman(["run", "audit", run.id])).audit).toMatchObject({
    passed: true,
    cards: [{ proof: "proven" }],
  });
});

test.concurrent.each([
  ["reads a missing route as JSON", 'await (await request.get("/fee")).json();', ["walkthrough_failed"]],
  [
    "takes an empty answer for a list",
    '(await (await request.get("/fee")).text()).map(String);',
    ["walkthrough_failed"],
  ],
  ["calls what Playwright does not have", "expect(1).toBeSplendid();", []],
])("a walkthrough that %s", async (_, body, codes) => {
  const { run } = await examined(() => walking(walkthrough(body, "request")), { agent: FEE });
  expect(codesOf(run)).toEqual(codes);
});
