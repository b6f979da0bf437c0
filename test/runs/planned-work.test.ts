// What a plan does for the run: its parts, its questions, and the files that its cards name.
import { expect, test } from "vitest";
import { readChecklist } from "../../daemon/planning/checklist/read.ts";
import { gateDoubts } from "../../daemon/planning/gate-doubts.ts";
import { planInParts } from "../../daemon/planning/make.ts";
import { executorBrief } from "../../daemon/roles/executor.ts";
import { referenceFor } from "../../daemon/roles/reference.ts";
import { handoffSaying } from "../../shared/protocol/handoff.ts";
import { CardDraft } from "../../shared/protocol/plan.ts";
import { projectFiles } from "../proof/site.ts";
import { done, dueIn, type Reply, scoring, scriptedModel, writingTheFile } from "../support/model.ts";
import { card, ownWorld, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const AGENT = ["--agent-command", WRITE_FILE];
/** One card for all that is due. */
const cardFor = (due: number[], more = {}) => card(due[0]!, { covers: due.map((n) => `R${n}`), ...more });

test("work starts with the first part of a plan, and a restart plans only the rest", async () => {
  const own = ownWorld();
  let isRestarted = false;
  const model = await scriptedModel({
    planner(heard) {
      const due = dueIn(heard);
      if (due[0] === 1) return { json: { cards: [cardFor(due)] } };
      return isRestarted ? { json: { cards: [cardFor(due, { depends_on: ["T1"] })] } } : new Promise<Reply>(() => {});
    },
  });
  const args = ["run", own.checklist(22), "--project-dir", own.repo(), "--gates-only", "--detach", ...AGENT];
  const { run } = await own.foreman(args, model);
  const early = await own.until(run, ({ cards }) => cards[0]?.status === "done");
  expect([early.status, early.cards.length, early.requirements.filter(({ proof }) => proof).length]).toEqual([
    "running",
    1,
    20,
  ]);

  await own.crashDaemon();
  isRestarted = true;
  expect(await own.wait(run)).toMatchObject({ status: "complete", cards: [{ id: "T1" }, { id: "T21" }] });
  expect(model.heard.map((heard) => dueIn(heard).length)).toEqual([20, 2, 2]);
});

test("a run whose later part gets no plan is never complete, and goes on when resumed", async () => {
  const refusal = { status: 401, body: {} };
  const model = await scriptedModel({
    planner: [(heard) => ({ json: { cards: [cardFor(dueIn(heard))] } }), refusal, { json: { cards: [card(21)] } }],
  });
  const args = ["run", world.checklist(21), "--project-dir", world.repo(), "--gates-only", ...AGENT];
  const { run } = await world.foreman(args, model);
  expect([run.status, run.requirements[20].proof]).toEqual(["stopped", null]);
  expect((await world.foreman(["run", "resume", run.id], model)).run.status).toBe("complete");
});

test("a plan that is to be reviewed is whole before anything starts", async () => {
  const model = await scriptedModel({ planner: (heard) => ({ json: { cards: [cardFor(dueIn(heard))] } }) });
  const { run } = await world.foreman(["run", world.checklist(21), "--review-plan", "--gates-only", ...AGENT], model);
  expect(run).toMatchObject({ status: "awaiting_approval", cards: [{ attempts: [] }, { id: "T21" }] });
});

test("a part is held back until what it comes after is planned", async () => {
  const checklist = readChecklist(Array.from({ length: 41 }, (_, n) => `- [ ] Item ${n}`).join("\n"));
  checklist.requirements[0]!.depends_on = ["R21"];
  const ask = async ({ input, schema }) => schema.parse({ cards: [cardFor(dueIn({ input }))] });
  const parts: unknown[] = [];
  for await (const { cards } of planInParts({ checklist, survey: "", ask }, []))
    parts.push(cards.map(({ id, depends_on }) => [id, ...depends_on]));
  expect(parts).toEqual([[["T1", "T21"], ["T21"]], [["T41"]]]);
});

test("the planner's question waits while the other cards go on, and the card is rewritten to fit the answer", async () => {
  const { id: _id, ...rewritten } = card(1, { acceptance_criteria: ["Rounds down"], may_amend: ["test/a.test.js"] });
  const guess = card(1, { question: "Round up or down?", acceptance_criteria: ["Rounds up"], files: ["a.js"] });
  const model = await scriptedModel({
    planner: [{ json: { cards: [guess, card(2, { question: "None.", files: ["a.js"] })] } }],
    replanner: [{ json: { diagnosis: "Down it is.", cards: [rewritten] } }],
    verifier: scoring(),
  });
  const repo = world.repo({ "test/a.test.js": "" });
  const { stdout } = await world.exec("foreman", ["run", world.checklist(2), "--project-dir", repo, ...AGENT], model);
  const { run } = await world.foreman(["run", "show", "last"]);
  expect(stdout).toMatch(
    new RegExp(`question +T1 +Round up or down\\?\\s+foreman run answer ${run.id} T1.*started`, "s"),
  );
  expect(run).toMatchObject({ status: "blocked", cards: [{ attempts: [] }, { status: "done" }] });

  await world.foreman(["run", "answer", run.id, "T1", "Down"], model);
  expect(await world.wait(run)).toMatchObject({ status: "complete", cards: [rewritten, {}] });
  expect(model.heardAs("replanner")[0]!.input).toContain("The answer: Down");
  expect(model.heardAs("verifier")[1]!.input).not.toContain("Rounds up");
});

test("with no replanner, or one that gives no reply, an answer still frees the card", async () => {
  const model = await scriptedModel({ replanner: () => ({ text: "Hm." }), verifier: scoring() });
  for (const roles of [undefined, model]) {
    const { run } = await world.run({ cards: [card(1, { question: "Which?" })], agent: WRITE_FILE, model: roles });
    await world.foreman(["run", "answer", run.id, "T1", "This"], model);
    expect([run.status, (await world.wait(run)).status]).toEqual(["blocked", "complete"]);
  }
});

test("cards that share a file take turns, and others go beside them", async () => {
  const files = [["log.txt"], ["./log.txt", "b"], ["c"]];
  const { run } = await world.run({
    cards: files.map((files, index) => card(index + 1, { files })),
    agent: `${WRITE_FILE}[ $FOREMAN_CARD_ID = T3 ] || echo $FOREMAN_CARD_ID >> log.txt`,
  });
  const steps = (await world.events(run)).flatMap(({ type, card_id }) =>
    /^attempt_(started|ended)/.test(type) ? card_id : [],
  );
  expect([world.landed(run, "log.txt"), steps.length, steps.slice(0, 2).sort()]).toEqual(["T1\nT2", 6, ["T1", "T3"]]);
});

test("an executor starts with its files, their guides, a test to imitate, and what earlier cards learned", async () => {
  const repo = world.repo({
    "AGENTS.md": "Use tabs.",
    "shop/CLAUDE.md": "Amounts are cents.",
    "other/AGENTS.md": "Elsewhere.",
    "shop/price.js": "const RATE = 7;",
    "shop/test/tax.test.js": "// near",
    "other/test/a.test.js": "// far",
  });
  const model = await scriptedModel({
    executor: (heard) =>
      heard.body.messages.length > 2 ? done({ gotchas: ["Tests need TZ=UTC."] }) : writingTheFile(heard),
  });
  const cards = [card(1), card(2, { files: ["shop/price.js", "shop/test/price.test.js"] })];
  await world.run({ repo, cards, env: model.env, flags: ["--workers", "1"] });
  const { input } = model.heard.at(-1)!;
  expect(input).toMatch(/TZ=UTC.*Use tabs.*Amounts are cents.*RATE = 7.*\/\/ near/s);
  expect(input).not.toMatch(/Elsewhere|far/);
});

test("those files give way where the model's context is too small", async () => {
  const model = await scriptedModel({ executor: writingTheFile }, ({ input }) =>
    input.includes("LONG") ? { status: 400, body: { error: "context_length_exceeded" } } : undefined,
  );
  const spec = { repo: world.repo({ "a.js": "LONG" }), cards: [card(1, { files: ["a.js"] })], env: model.env };
  expect((await world.run(spec)).run.cards).toMatchObject([{ status: "done", attempts: [{ number: 1 }] }]);
});

test("what an executor is shown stays within bounds, however much there is", async () => {
  const big = Object.fromEntries(
    Array.from({ length: 50 }, (_, n) => [
      [`d${n}/AGENTS.md`, `${n}`.repeat(50_000)],
      [`d${n}/a.js`, "x".repeat(9000)],
    ]).flat(),
  );
  const named = Object.keys(big).filter((file) => file.endsWith(".js"));
  expect((await referenceFor(projectFiles(big), named)).length).toBeLessThan(60_000);

  const learned = Array.from({ length: 500 }, (_, n) => `Lesson ${n}. ${"x".repeat(1000)}`);
  const subject = { context: "", requirements: [], card: CardDraft.parse(card(1)), notes: [], rejection: [] };
  const terms = { project: { sweep: null, checks: [] }, subjects: [], attempt: { number: 1, left: 0, limit: "1m" } };
  const briefAfter = (cards: number) => {
    const upstream = Array(cards).fill({ id: "T0", title: "", handoff: handoffSaying("x".repeat(8000)) });
    return executorBrief({ ...subject, ...terms, handoff: handoffSaying(""), upstream, learned });
  };
  expect([briefAfter(0).length < 6600, /Lesson 0\..*Lesson 499\./s.test(briefAfter(0))]).toEqual([true, true]);
  expect(briefAfter(20).length).toBeLessThan(30_000);
});

test.each([
  ["npm run tests", [], /script "tests".*test:unit/],
  ["echo passed", [], /nothing that could fail/],
  ["npm test", [], /script "test"/],
  ["mocha test/a.js", [], /`mocha`/],
  ["jest test/b.js", ["test/c.js"], /runs test\/b\.js/],
  ["npm run test:unit -- test/a.js", ["a.js"], null],
  ["jest test/b.js", ["./test/b.js"], null],
  ["npm run new", ["package.json"], null],
  ["cd web && npm run other", [], null],
  ["npm run other --workspace web", [], null],
])("the gate `%s`, with the files %j, raises the doubt %s", async (test_strategy, files, doubt) => {
  const manifest = JSON.stringify({ scripts: { "test:unit": "jest" } });
  const project = {
    files: projectFiles({ "package.json": manifest, "test/a.js": "" }),
    testPaths: [],
    env: world.env as never,
  };
  const cards = [CardDraft.parse(card(1, { test_strategy, files }))];
  expect(await gateDoubts(cards, { planned: [], setup: "" }, project)).toEqual(
    doubt ? [expect.stringMatching(doubt)] : [],
  );
});

test("a doubt is raised before the plan is shown, once, and the gate is not run", async () => {
  const reply = {
    json: { cards: [card(1, { test_strategy: "touch made.txt && unheard-of test", question: "Easy." })] },
  };
  const model = await scriptedModel({ planner: [reply, reply] });
  const repo = world.repo();
  const { exit } = await world.foreman(["plan", world.checklist(1), "--project-dir", repo], model);
  expect([exit, world.git(repo, "status", "--porcelain")]).toEqual([0, ""]);
  expect(model.heard[1]!.input).toMatch(/names `unheard-of`.*asks nothing/s);
});
