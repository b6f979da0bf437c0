// What an executor is told, what it can check, and what becomes of what it says.

import fs from "node:fs";
import { expect, test } from "vitest";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, handOver, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();

test("it knows its terms and its own last handoff, which reaches the verifier, the report and all cards downstream", async () => {
  const prompts = world.folder();
  const first = {
    summary: "Added fees.",
    interfaces: ["fee(n)"],
    gotchas: ["Fees are in cents"],
    commit_message: "Add fees",
  };
  const model = await scriptedModel({ verifier: scoring() });
  const { run } = await world.run({
    cards: [card(1), card(2, { depends_on: ["T1"] }), card(3, { depends_on: ["T2"] })],
    repo: world.repo({ ".foreman/config.yaml": "checks: [true lint]\nsweep: true sweep\n" }),
    agent: `cat > ${prompts}/$FOREMAN_CARD_ID.$FOREMAN_ATTEMPT\ncase $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in\nT1.1) ${handOver(first)};;\nT1.2) ${WRITE_FILE}${handOver({ summary: "Mended the lint." })};;\n*) ${WRITE_FILE};;\nesac`,
    model,
  });
  const prompt = (name: string) => fs.readFileSync(`${prompts}/${name}`, "utf8");
  expect(prompt("T1.2")).toMatch(
    /<latest_commits>\nStart\n.*attempt 2, and 4 more.*- true sweep\n- true lint.*<your_earlier_handoff>\nAdded fees\./s,
  );
  expect(prompt("T3.1")).toMatch(
    /<handoff id="T2">.*<handoff id="T1">.*Added fees\.\n\nMended the lint\..*fee\(n\).*in cents/s,
  );
  expect(model.heardAs("verifier")[0]!.input).toContain("Added fees.\n\nMended the lint.");
  const { report } = await world.foreman(["run", "report", run.id]);
  expect(report).toMatch(
    /> Added fees\.\n>\n> Mended the lint\.\n\n- Commit \w+: Add fees\n.*warns: Fees are in cents/s,
  );

  const logs = async (...flags: string[]) =>
    (await world.exec("foreman", ["run", "logs", run.id, "T1", ...flags])).stdout;
  expect((await logs("--attempt", "1")).match(/^── .*/gm)).toEqual([
    "── gate on the base: test -f T1.txt",
    "── executor, attempt 1",
    "── gate: test -f T1.txt",
    "── attempt 1: rejected",
  ]);
  expect((await logs("--attempt", "2", "--step", "sweep")).trim()).toMatch(
    /^── sweep: true sweep\n\(exit 0, \d+\.\d s\)$/,
  );
  expect(await logs("--attempt", "2", "--step", "nothing")).toMatch(/no such step\. There are: executor; gate;/);
  expect(await logs("--attempt", "3")).toContain("no such attempt");
});

test("its check finds a slip within the attempt, and takes nothing along that is ignored afterwards", async () => {
  const said = world.file("said");
  const check = `{ "$FOREMAN_CHECK"; echo "exit $?"; } >> ${said}\n`;
  const { run } = await world.run({
    repo: world.repo({ ".foreman/config.yaml": "checks: ['! test -f debug.txt']\n" }),
    cards: [card(1)],
    agent: `${check}${WRITE_FILE}touch debug.txt\n${check}echo debug.txt > .gitignore\n${check}`,
  });
  expect(fs.readFileSync(said, "utf8")).toMatch(
    /\[gate_failed\].*exit 1\n.*The check `! test -f debug.txt`.*exit 1\nThe check passes.*left out.*debug\.txt.*exit 0/s,
  );
  expect([outcomesOf(run), world.landedFiles(run).includes("debug.txt")]).toEqual([["passed"], false]);
});

test("a check that is still running ends with its attempt", async () => {
  const [latch, seen] = [world.latch(), world.latch()];
  const started = await world.start({
    cards: [card(1, { test_strategy: `test -f T1.txt && { ! test -f slow || ${latch.shell}; }` })],
    agent: `${WRITE_FILE}touch slow; "$FOREMAN_CHECK" &\n${seen.shell}; rm slow`,
  });
  await Promise.all([latch.reached(), seen.reached()]);
  await seen.open();
  expect(outcomesOf(await world.wait(started))).toEqual(["passed"]);
});

test("a tree that was refused is tried again only when a person asks", async () => {
  const count = world.file("count");
  const { run } = await world.run({
    cards: [card(1, { test_strategy: `test -f try.txt && echo >> ${count} && false` })],
    agent: "touch try.txt",
  });
  const tries = () => fs.readFileSync(count, "utf8").length;
  expect([codesOf(run), tries()]).toEqual([["gate_failed", "gate_failed", "gate_failed"], 1]);
  expect(run.cards[0]!.blocked_reason!.message.match(/changed nothing/g)).toHaveLength(1);
  await world.foreman(["run", "retry", run.id, "T1"]);
  await world.wait(run);
  expect(tries()).toBe(2);
});
