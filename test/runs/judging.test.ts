import { describe, expect, test } from "vitest";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, put, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const concede = { json: { stance: "concede" } };
const dispute = (...evidence: string[]) => ({ json: { stance: "dispute", argument: "It is all there.", evidence } });
const ruling = (decision: string) => ({
  json: { decision, explanation: "I read the files.", clarification: "Paint it blue." },
});
const ask = { json: { diagnosis: "It is unclear.", question: "Which colour?" } };
const ONCE = ["--max-attempts", "1"];

describe("the verifier", () => {
  test("is asked only about green work, scores the requirement's own words, and anything less than satisfied rejects", async () => {
    const partly = {
      scores: [
        { id: "C1", score: "satisfied", test: "a test that never ran" },
        { id: "R1", score: "partially_satisfied", note: "No tax." },
      ],
    };
    const model = await scriptedModel({ verifier: [{ json: partly }, scoring()], appeal: [concede] });
    const agent = `[ $FOREMAN_ATTEMPT = 1 ] || ${WRITE_FILE}grep -o "No tax" > told; true`;
    const { run } = await world.run({ cards: [card(1)], agent, model });
    expect([codesOf(run), model.unused(), world.landed(run, "told")]).toEqual([
      ["gate_failed", "criteria_unmet"],
      [],
      "No tax",
    ]);
    expect(model.heard[0]!.input).toMatch(/Item 1[\s\S]*\+\+\+ b\/T1\.txt[\s\S]*Score: C1, R1\./);
    expect(run.cards[0]!.attempts[1]!.verdict![0]).toMatchObject({ score: "satisfied", test: null });
  });

  test("is asked again for a reply that is too long or may be taken back, and its last answer counts", async () => {
    const verdict = (score: string, note = "") =>
      JSON.stringify({ scores: ["C1", "R1"].map((id) => ({ id, score, note })) });
    const model = await scriptedModel({
      verifier: [
        { text: verdict("satisfied", "x".repeat(10_001)) },
        { text: `${verdict("satisfied")}\nOn second thought, no.` },
        { text: `${verdict("satisfied")}\nOn second thought:\n${verdict("not_satisfied")}` },
      ],
      appeal: [concede],
      replanner: [ask],
    });
    const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE, model, flags: ONCE });
    expect([codesOf(run), model.unused()]).toEqual([["criteria_unmet"], []]);
  });

  test("gives no verdict with limit text, half a verdict or HTTP 500: the run waits, and then judges the same work", async () => {
    const model = await scriptedModel({
      verifier: [
        { status: 500, body: "<html>Bad gateway</html>" },
        { text: "You have hit your usage limit." },
        { json: { scores: [{ id: "C1", score: "satisfied" }] } },
        { text: '{"scores": [{"id": "C1", "score": "satisfied"}, {"id": "R1", "score": "satisfied"}' },
        scoring(),
      ],
    });
    const started = await world.start({ cards: [card(1)], agent: WRITE_FILE, model });
    const waiting = await world.until(started, ({ status }) => status === "waiting");
    expect(waiting).toMatchObject({
      reason: { code: "unreadable_reply" },
      head_commit: started.base_commit,
      cards: [{ status: "pending_review" }],
    });
    expect(outcomesOf((await world.foreman(["run", "resume", started.id], model)).run)).toEqual(["passed"]);
  });
});

describe("an appeal", () => {
  test("has the arbiter read the evidence from the attempt's commit; an overturned finding lands as checked, once judged", async () => {
    const model = await scriptedModel({
      appeal: [dispute("../../etc/hosts"), dispute("./notes.txt")],
      arbiter: [ruling("overturn")],
      verifier: [scoring()],
    });
    const args = world.runArgs({
      cards: [card(1, { test_strategy: "test -f notes.txt" })],
      agent: "echo amended >> notes.txt",
      model,
    });
    const { exit, stdout } = await world.exec("foreman", args, model);
    expect([exit, model.unused()]).toEqual([0, []]);
    expect(stdout).toMatch(/^DISPUTE +T1 .*It is all there\.\nRULING +T1 +Overturned.*\nchecked +T1/m);
    expect(model.heardAs("arbiter")[0]!.input).toMatch(
      /passes_without_change[\s\S]*<evidence id="notes.txt">\nstart\namended/,
    );
    expect((await world.foreman(["run", "audit", "last"])).audit).toMatchObject({
      passed: true,
      cards: [{ proof: "checked" }],
    });
  });

  test("stays overturned for the card's later attempts, which the verifier still judges", async () => {
    const model = await scriptedModel({
      appeal: [dispute("notes.txt")],
      arbiter: [ruling("overturn")],
      verifier: [scoring("C1"), scoring()],
    });
    const { run } = await world.run({
      cards: [card(1, { test_strategy: "test -f notes.txt" })],
      agent: WRITE_FILE,
      model,
    });
    expect([codesOf(run), run.cards[0]!.proof, model.unused()]).toEqual([["criteria_unmet"], "checked", []]);
  });

  test("that is upheld clarifies the next attempt, and is the card's only one, across a resume too", async () => {
    const model = await scriptedModel({
      verifier: [scoring("C1"), scoring("C1")],
      appeal: [dispute("T1.txt")],
      arbiter: [ruling("uphold")],
      replanner: [ask],
    });
    const { run } = await world.run({
      cards: [card(1)],
      agent: `grep -o "Paint it blue" > T1.txt; true`,
      model,
      flags: ONCE,
    });
    expect(run.cards[0]!.attempts[0]).toMatchObject({ outcome: "rejected", ruling: { decision: "uphold" } });
    await world.foreman(["run", "retry", run.id, "T1"], model);
    const again = await world.wait(run);
    expect([again.status, outcomesOf(again), model.heard.length, model.unused()]).toEqual([
      "blocked",
      ["rejected", "rejected"],
      5,
      [],
    ]);
    expect(world.git(run.repo_path, "show", `${again.cards[0]!.attempts[1]!.commit}:T1.txt`)).toBe("Paint it blue");
  });

  test("is never offered when a gate or the sweep has failed", async () => {
    const model = await scriptedModel({ replanner: () => ask });
    const { run } = await world.run({
      cards: [card(1), card(2, { test_strategy: "test -f notes.txt" })],
      agent: "touch broken",
      model,
      flags: [...ONCE, "--sweep", "test ! -f broken"],
    });
    expect([codesOf(run, 0), codesOf(run, 1)]).toEqual([["gate_failed"], ["regression", "passes_without_change"]]);
    expect(model.heard.map(({ role }) => role)).toEqual(["replanner", "replanner"]);
  });
});

describe("the replanner", () => {
  const revise = (...cards: object[]) => ({ json: { diagnosis: "The card was wrong.", cards } });
  const planned = async (cards: object[], script: Parameters<typeof scriptedModel>[0], agent: string) => {
    const model = await scriptedModel({ planner: () => ({ json: { cards } }), verifier: scoring(), ...script });
    const args = [
      "run",
      world.checklist(cards.length),
      "--project-dir",
      world.repo(),
      "--agent-command",
      `sh ${world.file("agent.sh", agent)}`,
    ];
    return { model, run: (await world.foreman([...args, ...ONCE], model)).run };
  };

  test("repairs a bad gate before any attempt, and one that the executor calls wrong", async () => {
    const complaint = put("$FOREMAN_HANDOFF", '{"outcome": "gate_wrong", "summary": "It wants T9."}');
    const { run, model } = await planned(
      [
        card(1, { test_strategy: "no-such-runner T1" }),
        card(2, { test_strategy: "test -f T9.txt", depends_on: ["T1"] }),
      ],
      { replanner: [revise(card(1)), revise(card(2))] },
      `if grep -q "Gate: test -f T9"; then ${complaint}else ${WRITE_FILE}fi`,
    );
    expect([run.status, outcomesOf(run, 0), codesOf(run, 1)]).toEqual(["complete", ["passed"], ["bad_gate"]]);
    expect(
      model.heardAs("replanner").map(({ input }) => /no-such-runner`, which is not on PATH|It wants T9/.test(input)),
    ).toEqual([true, true]);
  });

  test("splits a card, whose children then wait for every part; a part is not replanned again", async () => {
    const part = (name: string) => card(1, { title: name, test_strategy: `test -f ${name}.txt` });
    const { run, model } = await planned(
      [card(1), card(2, { depends_on: ["T1"] })],
      { replanner: [revise(part("T1-1"), part("T1-2"))] },
      `case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in T1.*|T1-2.1) ;; *) ${WRITE_FILE}esac`,
    );
    expect(run.cards.map(({ id, status }: { id: string; status: string }) => `${id} ${status}`)).toEqual([
      "T1 archived",
      "T2 pending",
      "T1-1 done",
      "T1-2 blocked",
    ]);
    expect([run.requirements[0].proof, run.cards[1].depends_on, model.heardAs("replanner").length]).toEqual([
      null,
      ["T1-1", "T1-2"],
      1,
    ]);
    const resumed = (await world.foreman(["run", "resume", run.id], model)).run;
    expect([resumed.status, resumed.requirements[0].proof]).toEqual(["complete", "checked"]);
  });

  test("can never lower the bar, and a card that it cannot help stays blocked", async () => {
    const both = { covers: ["R1", "R2"] };
    const model = await scriptedModel({
      replanner: [
        revise(card(1, { test_strategy: "test -f notes.txt" })),
        revise(card(1, { ...both, kind: "keep", may_amend: ["**"] })),
        { text: "Sorry." },
      ],
    });
    const { run } = await world.run({ cards: [card(1, both)], requirements: 2, agent: "true", model, flags: ONCE });
    expect(run).toMatchObject({
      status: "blocked",
      cards: [{ ...both, kind: "change", test_strategy: "test -f T1.txt", blocked_reason: { code: "gate_failed" } }],
    });
    expect(model.heard[1]!.input).toMatch(/R2 is no longer covered[\s\S]*The user wrote the gate/);
    expect(model.heard[2]!.input).toMatch(/cannot become "keep"[\s\S]*Nothing can be added to "may_amend"/);
  });
});
