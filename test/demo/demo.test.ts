import { expect, test } from "vitest";
import { codesOf, outcomesOf, sharedWorld } from "../support/world.ts";

const world = sharedWorld();

test.concurrent("the demo proves five requirements, past a failure, an empty test and a wrong objection", async () => {
  const { exit, stdout } = await world.exec("foreman", ["demo"], { env: { FOREMAN_EXAMINER: "on" } });
  const { run } = await world.foreman(["run", "show", /run_[0-9a-f]{12}/.exec(stdout)![0]]);
  expect([exit, run.status, run.mock]).toEqual([0, "complete", true]);
  expect(run.requirements.map(({ proof }) => proof)).toEqual(Array(5).fill("proven"));
  expect([0, 1, 2, 3, 4].map((index) => codesOf(run, index))).toEqual([
    [],
    ["criteria_unmet"],
    ["gate_failed"],
    ["asserts_nothing"],
    [],
  ]);
  expect(outcomesOf(run, 4)).toEqual(["passed"]);
  expect(run.cards[4].attempts[0]).toMatchObject({
    dispute: { findings: [{ code: "criteria_unmet" }] },
    ruling: { decision: "overturn" },
  });

  for (const line of [
    /^MOCK /m,
    /The page was only fetched/,
    /T03 .*gate_failed/,
    /T04 .*asserts_nothing/,
    /^DISPUTE +T05/m,
    /^RULING +T05 +Overturned/m,
    /COMPLETE \(scripted\)/,
  ])
    expect(stdout).toMatch(line);
  expect((await world.exec("foreman", ["run", "report", run.id])).stdout).toContain("Scripted model");

  const clone = world.folder();
  world.git(clone, "clone", "-q", "--branch", run.branch, run.repo_path, ".");
  const tests = await world.exec("npm", ["test"], { cwd: clone });
  expect([tests.exit, /pass (\d+)/.exec(tests.stdout)?.[1]]).toEqual([0, "11"]);
});

test.concurrent("--mock on another checklist makes placeholders, and says so", async () => {
  const { run } = await world.foreman(["run", world.file("list.md", "- [ ] Send invoices by post\n"), "--mock"]);
  expect([run.status, run.mock, run.cards[0].title]).toEqual([
    "complete",
    true,
    "Placeholder for Send invoices by post",
  ]);
  expect(world.landedFiles(run)).toEqual(["placeholders/req01.mjs", "placeholders/req01.test.mjs"]);
  expect(world.landed(run, "placeholders/req01.mjs")).toContain("It does not carry out R1.");
  for (const command of ["show", "report"]) {
    const { stdout } = await world.exec("foreman", ["run", command, run.id]);
    expect(stdout).toContain("1 requirement: 1 not built");
    expect(stdout).not.toMatch(/proven|merge/i);
  }
});
