import fs from "node:fs";
import { Client, Connection } from "@temporalio/client";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startTemporal } from "../../evals/temporal.ts";
import { FEATURE, HELD_OUT_TEST, PROJECT, TAX_GATE, TESTED } from "../proof/cases/case.ts";
import { leaving } from "../proof/cases/staging.ts";
import { scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { CONCEDING, DARKEN, IS_DARK, WEB_APP, walkedCard, walking } from "../support/web-app.ts";
import { card, codesOf, isAlive, outcomesOf, ownWorld, WRITE_FILE } from "../support/world.ts";

const temporal = await startTemporal();
afterAll(temporal.stop);

/** Each test has a task queue of its own. */
function fleet() {
  const queue = `queue-${crypto.randomUUID()}`;
  const world = ownWorld({ FOREMAN_TASK_QUEUE: queue });
  const exchange = world.folder();
  world.git(exchange, "init", "-q", "--bare");
  const worker = async (name: string, { env = {}, slots = 1, home = world.folder() } = {}) => {
    const args = ["worker", "--temporal", temporal.address, "--name", name, "--slots", `${slots}`];
    const started = world.spawn("foremand", args, { env: { HOME: home, FOREMAN_HOME: `${home}/.foreman`, ...env } });
    onTestFinished(async () => {
      started.child.kill("SIGTERM");
      await started.done;
    });
    await started.printed(/polling/);
    return { ...started, name, home };
  };
  const flags = ["--temporal", temporal.address, "--exchange", exchange];
  return { world, queue, worker, flags, refs: () => world.git(exchange, "for-each-ref") };
}

const workersOf = (run, index = 0) => run.cards[index].attempts.map(({ worker }) => worker);

test("a killed worker's card goes to another, a restarted daemon picks that up, and a cancel reaches it", async () => {
  const { world, worker, flags, refs } = fleet();
  const latch = world.latch();
  const agent = `echo "at work in $HOME"; echo $FOREMAN_ATTEMPT > $FOREMAN_CARD_ID.txt; ${latch.shell}`;
  const cards = [card(1), card(2, { depends_on: ["T1"] })];
  const started = await world.start({ cards, agent, flags: [...flags, "--max-attempts", "1"] });
  expect((await world.until(started, ({ reason }) => reason)).reason!.message).toContain("No worker is polling");

  const first = await worker("first");
  const orphan = await latch.reached();
  await world.until(started, (run) => workersOf(run)[0] === "first" && !run.reason);
  const second = await worker("second");
  first.child.kill("SIGKILL");
  // Started again, it ends the agent that it left, and commits that one's work. It must not take the card itself.
  await first.done;
  await worker("first", { home: first.home, env: { FOREMAN_TASK_QUEUE: "elsewhere" } });
  expect(isAlive(orphan)).toBe(false);
  const [kept] = fs.readdirSync(first.home, { recursive: true }).filter((file) => file.endsWith("attempts/T1/1"));
  expect(kept).toBeDefined();

  await latch.reached();
  const moved = await world.until(started, (run) => workersOf(run)[1] === "second");
  expect(outcomesOf(moved)).toEqual(["interrupted", null]);
  for (const restart of [() => world.crashDaemon(), () => world.foreman(["daemon", "stop"])]) {
    await world.foreman(["daemon", "start"]);
    await restart();
  }
  await latch.open();
  await world.foreman(["daemon", "start"]);

  const agentOfT2 = await latch.reached();
  const { run } = await world.foreman(["run", "cancel", started.id]);
  expect([run.status, isAlive(agentOfT2), refs()]).toEqual(["canceled", false, ""]);
  expect([outcomesOf(run), workersOf(run), world.landed(run, "T1.txt")]).toEqual([
    ["interrupted", "passed"],
    ["first", "second"],
    "2",
  ]);
  expect(world.git(run.repo_path, "show", `${run.cards[1].attempts[0].commit}:T2.txt`)).toBe("1");
  expect((await world.foreman(["run", "logs", run.id, "T1"])).log).toContain(`at work in ${second.home}`);
});

test("workers use their own key, share one rate limit, and send back usage; no payload holds a secret", async () => {
  const { world, queue, worker, flags, refs } = fleet();
  const times: number[] = [];
  const [latch, pauseMs] = [world.latch(), 3000];
  // Each worker's first call starts a command. One command ends at once, and the call that follows is refused.
  const model = await scriptedModel(
    {
      executor: (heard) =>
        heard.body.messages.length > 2
          ? writingTheFile({ ...heard, body: { messages: heard.body.messages.slice(2) } })
          : {
              calls: [
                [
                  "run_command",
                  {
                    command: `sh ${world.file("wait.sh", heard.input.includes('id="T1"') ? latch.shell : `until [ -e ${world.files}/go ]; do sleep 0.1; done`)}`,
                  },
                ],
              ],
            },
    },
    ({ input, body }) => {
      if (body.messages.length === 2) return undefined;
      times.push(Date.now());
      if (times.length > 1 || !input.includes('id="T2"')) return undefined;
      return {
        status: 429,
        body: { error: { message: "Slow down" } },
        headers: { "retry-after": `${pauseMs / 1000}` },
      };
    },
  );
  const env = { ...model.env, OPENAI_API_KEY: "sk-invented-workers-key" };
  await Promise.all([worker("one", { env }), worker("two", { env })]);
  const callerEnv = { OPENAI_API_KEY: "sk-invented-callers-key", MY_SETTING: "invented-callers-setting" };
  const started = await world.start({ cards: [card(1), card(2)], flags, env: callerEnv });
  await latch.reached();
  fs.writeFileSync(`${world.files}/go`, "");
  await world.spawn("foreman", ["run", "logs", started.id, "--follow"]).printed(/rate limit/i);
  await latch.open();
  const run = await world.wait(started);

  expect([run.status, refs(), [...workersOf(run), ...workersOf(run, 1)].sort()]).toEqual([
    "complete",
    "",
    ["one", "two"],
  ]);
  expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(pauseMs - 50);
  expect([model.heard.length, run.usage.input_tokens, run.usage.output_tokens]).toEqual([7, 600, 60]);
  expect(new Set(model.heard.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${env.OPENAI_API_KEY}`]),
  );

  const connection = await Connection.connect({ address: temporal.address });
  onTestFinished(() => connection.close());
  const { activity } = new Client({ connection });
  const payloads: unknown[] = [];
  for await (const { activityId } of activity.list(`TaskQueue = "${queue}" OR TaskQueue = "foreman-${run.id}"`)) {
    const found = await activity.getHandle(activityId).describe({ includeInput: true, includeOutcome: true });
    payloads.push(await found.getInput(), await found.getResult());
  }
  expect(JSON.stringify(payloads)).toMatch(/(?=.*"brief":)(?=.*"used")(?=.*"submission":)/);
  expect(JSON.stringify(payloads)).not.toContain("invented");
});

test("held-out tests reach a worker, and a worker that is stopped hands its work on", async () => {
  const { world, worker, flags, refs } = fleet();
  const [latch, leaver] = [world.latch(), await worker("leaver")];
  const hardCoded = leaving(world.folder(), { ...TESTED, "lib/tax.js": "exports.tax = () => 120;" });
  const agent = `case $FOREMAN_ATTEMPT in 1) ${hardCoded}${latch.shell};; 2) ;; *) ${leaving(world.folder(), FEATURE)};; esac`;
  const holdout = world.folder({ "test/req01.test.js": HELD_OUT_TEST });
  const started = await world.start({
    repo: world.repo(PROJECT),
    cards: [card(1, { test_strategy: TAX_GATE })],
    agent,
    flags: [...flags, "--holdout", holdout, "--sweep", "node --test"],
  });
  await latch.reached();
  leaver.child.kill("SIGTERM");
  expect((await leaver.done).exit).toBe(0);
  await worker("stayer");
  const run = await world.wait(started);

  expect([outcomesOf(run), codesOf(run)]).toEqual([["interrupted", "rejected", "passed"], ["holdout_failed"]]);
  expect([run.requirements[0]!.proof, refs()]).toEqual(["proven", ""]);
});

test("with no worker a run can be stopped, and what is wrong with the flags is said before it starts", async () => {
  const { world, flags } = fleet();
  const spec = { cards: [card(1)], agent: WRITE_FILE };
  const started = await world.start({ ...spec, flags });
  await world.until(started, ({ reason }) => reason);
  await world.foreman(["run", "stop", started.id]);
  expect((await world.wait(started)).status).toBe("stopped");

  const refusal = async (more: string[], repo?: string) =>
    (await world.run({ ...spec, repo, flags: more })).error.message;
  expect(await refusal(flags.slice(0, 2))).toContain("go together");
  expect(await refusal([...flags, "--exchange", world.folder()])).toContain("git init --bare");
  expect(await refusal([...flags, "--exchange", "https://me:invented@127.0.0.1/x.git"])).toContain("holds credentials");
  expect(await refusal([], world.repo({ ".foreman/config.yaml": `temporal: ${temporal.address}` }))).toContain(
    "as flags",
  );
  const { error } = await world.run({ ...spec, flags, env: { TEMPORAL_NAMESPACE: "absent" } });
  expect(error).toMatchObject({ code: "temporal_unavailable", message: expect.stringContaining("absent") });
});

test("a worker starts the app and walks through it, and its pictures reach the daemon", async () => {
  const { world, worker, flags } = fleet();
  await worker("first", { env: { FOREMAN_BROWSER: "chromium" }, slots: 2 });
  const model = await scriptedModel({ ...CONCEDING, verifier: scoring(), examiner: () => walking(IS_DARK) });
  const prompt = world.file("prompt");
  const agent = `cat > ${prompt}\n${DARKEN}if [ $FOREMAN_ATTEMPT = 1 ]; then echo 'showFee();'; fi > public/shop.js`;
  const { run } = await world.run({ repo: world.repo(WEB_APP), cards: [walkedCard(1)], agent, model, flags });
  expect([codesOf(run), run.requirements[0].proof]).toEqual([["app_broken"], "proven"]);
  expect(fs.readFileSync(prompt, "utf8")).toMatch(/The first page \(phone\), after the change: .*picture-4.png/);
  const [{ before, after }] = run.cards[0].evidence.walkthrough.pictures;
  expect(fs.readFileSync(before)).not.toEqual(fs.readFileSync(after));
});
