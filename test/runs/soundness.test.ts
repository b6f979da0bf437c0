// Ways to a false "done" that lie in the run loop, and not in the tests.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { HEAD } from "../proof/cases/case.ts";
import { type Heard, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, put, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const shopTest = (name: string, check: string) =>
  `${HEAD}const shop = require("../shop.js");\ntest("${name}", () => assert.ok(${check}));`;
const SHOP = {
  "shop.js": "exports.fee = () => 3;\nexports.tax = (n) => n / 5;\n",
  "test/fee.test.js": shopTest("there is a fee", "shop.fee() === 3"),
  "test/tax.test.js": shopTest("tax is a fifth", "shop.tax(10) === 2"),
};
const NET = [card(1, { test_strategy: "node --test test/net.test.js" })];
const shop = (divisor: number) =>
  put("shop.js", `exports.tax = (n) => n / ${divisor};\nexports.net = (n) => n - 1;`) +
  put("test/net.test.js", shopTest("net", "shop.net(10) === 9"));
const DROP_FEE = `rm -f test/fee.test.js\n${shop(5)}`;
const BEND_TAX = shop(2) + put("test/tax.test.js", shopTest("tax is a fifth", "shop.tax(10) === 5"));

describe("a waiver", () => {
  const findingsIn = ({ input }: Heard) => /<findings>(.*)<\/findings>/s.exec(input)![1]!;
  const judged = async (agent: string, verifier: Parameters<typeof scriptedModel>[0]["verifier"], attempts = "1") => {
    const model = await scriptedModel({
      verifier,
      appeal: ({ input }) => ({
        json: {
          stance: input.includes("criteria_unmet]") ? "concede" : "dispute",
          argument: "No fee.",
          evidence: ["shop.js"],
        },
      }),
      arbiter: (heard) => ({
        json: { decision: /fifth/.test(findingsIn(heard)) ? "uphold" : "overturn", explanation: "Read." },
      }),
      replanner: () => ({ json: { diagnosis: "Unclear.", question: "Which tax?" } }),
    });
    const flags = ["--sweep", "node --test", "--max-attempts", attempts];
    const { run } = await world.run({ repo: world.repo(SHOP), cards: NET, agent, model, flags });
    return { run, heard: model.heardAs("arbiter").map(findingsIn) };
  };

  test("is given only after every check has run, so the arbiter sees a bent test beside a removed one", async () => {
    const { run, heard } = await judged(DROP_FEE + BEND_TAX, scoring());
    expect([run.cards[0]!.status, heard]).toEqual([
      "blocked",
      [expect.stringMatching(/there is a fee.*tax is a fifth/s)],
    ]);
  });

  test("lands the removal that the arbiter saw, and holds in the audit", async () => {
    const { run, heard } = await judged(DROP_FEE, scoring());
    expect([run.status, run.cards[0]!.proof, heard.length]).toEqual(["complete", "checked", 1]);
    expect((await world.foreman(["run", "audit", run.id])).audit).toMatchObject({
      passed: true,
      cards: [{ proof: "checked" }],
    });
  });

  test("does not cover what a later attempt does to another test", async () => {
    const agent = `${DROP_FEE}if [ $FOREMAN_ATTEMPT = 2 ]; then\n${BEND_TAX}fi`;
    const { run, heard } = await judged(agent, [scoring("C1"), scoring()], "2");
    expect([run.cards[0]!.status, codesOf(run).slice(0, 2), heard.length]).toEqual([
      "blocked",
      ["criteria_unmet", "tests_amended"],
      2,
    ]);
  });

  test("is won for a finding that only the sweep shows: the card leaves the queue, and comes back", async () => {
    const agent = `rm -f test/fee.test.js\n${shop(5)}echo 'exports.fee = () => 3;' >> shop.js`;
    const { run, heard } = await judged(agent, [scoring()]);
    const phases = (await world.events(run)).flatMap((event) => event.state?.phase ?? []);
    expect([run.status, outcomesOf(run), heard.length]).toEqual(["complete", ["passed"], 1]);
    expect(phases.slice(-7)).toEqual(["judging", "queued", "sweeping", "appealing", "judging", "queued", "sweeping"]);
  });
});

describe("an audit fails on a commit that the run did not land", () => {
  const forgeries: Record<string, (git: (...args: string[]) => string, other: string) => unknown> = {
    "with another run's claim": (git, other) => git("commit", "-qa", "-C", other),
    "with an accepted card's claim": (git) => git("commit", "-qa", "-C", "HEAD"),
    "in place of an accepted card's": (git) => git("commit", "-qa", "--amend", "--no-edit"),
    "that a merge brings in": (git) => {
      git("commit", "-qam", "Break it");
      const merge = git(
        "commit-tree",
        "-p",
        "HEAD~3",
        "-p",
        "HEAD",
        "-m",
        git("log", "-1", "--format=%B", "HEAD~2"),
        "HEAD^{tree}",
      );
      git("reset", "-q", "--hard", merge);
    },
  };
  test.concurrent.each(Object.entries(forgeries))("%s", async (_, forge) => {
    const [repo, flags] = [world.repo(), ["--max-attempts", "1"]];
    const never = card(2, { test_strategy: "test -f never.txt" });
    const { run } = await world.run({ repo, cards: [card(1), never], agent: WRITE_FILE, flags });
    await world.foreman(["run", "accept", run.id, "T2", "--reason", "Fine"]);
    await world.wait(run);
    const other = (
      await world.run({ repo, cards: [card(1, { id: "X9", test_strategy: "test -f X9.txt" })], agent: WRITE_FILE })
    ).run;
    const audit = async () => (await world.foreman(["run", "audit", run.id])).audit;
    expect((await audit()).passed).toBe(true);

    world.git(repo, "checkout", "-q", run.branch!);
    fs.writeFileSync(`${repo}/notes.txt`, "broken\n");
    forge((...args) => world.git(repo, ...args), other.branch!);
    const { passed, reasons } = await audit();
    expect([passed, reasons.at(-1).message]).toEqual([false, expect.stringContaining("is no card's commit")]);
  });
});

test("a test that fails once in the baseline is not excused", async () => {
  const flaky = `require("node:fs").mkdirSync("${world.folder()}/ran", { recursive: true }) === undefined && shop.tax(10) === 2`;
  const repo = world.repo({ "shop.js": SHOP["shop.js"], "test/tax.test.js": shopTest("tax is a fifth", flaky) });
  const { run } = await world.run({
    repo,
    cards: NET,
    agent: shop(2),
    flags: ["--sweep", "node --test", "--max-attempts", "1"],
  });
  expect(run.cards[0]!.blocked_reason).toEqual({
    code: "regression",
    message: expect.stringContaining("tax is a fifth"),
  });
});

test("resuming a run that is still active gives its agents and gates the new environment", async () => {
  const latch = world.latch();
  const started = await world.start({
    cards: [card(1), card(2, { test_strategy: 'test "$COLOUR" = new && grep -qx new T2.txt', depends_on: ["T1"] })],
    agent: `[ $FOREMAN_CARD_ID = T2 ] || ${latch.shell}; echo $COLOUR > $FOREMAN_CARD_ID.txt`,
    env: { COLOUR: "old" },
  });
  await latch.reached();
  await world.foreman(["run", "resume", started.id, "--detach"], { env: { COLOUR: "new" } });
  await latch.open();
  expect((await world.wait(started)).status).toBe("complete");
});
