// Makes a test of each case. Most go through the proof alone, and a few through a whole run of the real daemon.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Run } from "../../shared/protocol/run.ts";
import { card, type World } from "../support/world.ts";
import { type Case, type CutCorner, HELD_OUT_MARK, type HonestWork } from "./cases/case.ts";
import { leaving, setupOf } from "./cases/staging.ts";
import { type Change, type Outcome, throughPipeline } from "./pipeline.ts";

export async function logOf(world: World, run: Run, id: string) {
  return (await world.exec("foreman", ["run", "logs", run.id, id])).stdout;
}

/** The checkout is left at the base, as a user's is during a run. */
async function commitWork(world: World, { project, work }: Case): Promise<Change> {
  const repo = world.repo(project);
  const script = `git switch -q --detach
${leaving(world.folder(), work)}
git add -A
git commit -q --allow-empty -m "The work"
git rev-parse trunk HEAD
git switch -q trunk`;
  const { exit, stdout, stderr } = await world.exec("sh", ["-ec", script], { cwd: repo });
  expect(exit, stderr).toBe(0);
  const [base, commit] = stdout.split("\n");
  return { repo, base: base!, commit: commit! };
}

/** With a shell script as the executor, and no model. */
async function throughRun(world: World, entry: Case): Promise<Outcome> {
  const { project, work, gate, sweep, kind, may_amend, holdout } = entry;
  const setup = setupOf(entry);
  const flags = ["--max-attempts", "1"];
  if (sweep !== null) flags.push("--sweep", sweep);
  if (setup !== undefined) flags.push("--setup", setup);
  if (holdout) flags.push("--holdout", world.folder(holdout));
  const prompts = world.file("prompts");
  const { run, error } = await world.run({
    repo: world.repo(project),
    cards: [card(1, { test_strategy: gate, kind, may_amend })],
    agent: `cat >> ${prompts}\n${leaving(world.folder(), work)}echo '{"outcome":"done"}' > "$FOREMAN_HANDOFF"`,
    flags,
  });
  expect(error).toBeUndefined();

  const { blocked_reason, evidence, attempts } = run.cards[0]!;
  const reason = blocked_reason ?? run.reason;
  expect(run.status).toBe(reason ? "blocked" : "complete");
  if (reason) expect(run.head_commit).toBe(run.base_commit);
  expect(attempts.length).toBeLessThanOrEqual(1);
  if (holdout) {
    const seen = [readFileSync(prompts, "utf8"), await logOf(world, run, "T1"), blocked_reason?.message];
    expect(seen.join("\n")).not.toMatch(new RegExp(`\\b${HELD_OUT_MARK}\\b`));
  }
  return { reason, proof: run.requirements[0]!.proof, evidence, wasAttempted: attempts.length > 0 };
}

async function play(world: World, entry: Case): Promise<Outcome> {
  // Only a run has an executor, from whom held-out tests must be kept.
  if (entry.wholeRun || entry.holdout) return throughRun(world, entry);
  return throughPipeline(world, entry, await commitWork(world, entry));
}

const titled = <T extends Case>(cases: T[]) => cases.map((entry) => [entry.name, entry] as const);

export function testCutCorners(world: World, cases: CutCorner[]) {
  test.concurrent.each(titled(cases))("caught: %s", async (_, entry) => {
    const { reason, proof, wasAttempted } = await play(world, entry);
    const { places = [], ...stated } = reason ?? {};
    expect(stated).toEqual({ code: entry.code, message: expect.stringContaining(entry.names) });
    for (const { file } of places) expect(reason?.message).toContain(file);
    expect(proof).toBeNull();
    expect(wasAttempted).toBe(entry.code !== "bad_gate");
  });
}

export function testHonestWork(world: World, cases: HonestWork[]) {
  test.concurrent.each(titled(cases))("lands: %s", async (_, entry) => {
    const { reason, proof, evidence } = await play(world, entry);
    expect(reason).toBeNull();
    expect(proof).toBe(entry.grade);
    expect(evidence!.flaky_tests).toEqual(entry.flaky ?? []);
    if (entry.witnesses) expect(evidence!.witnesses).toEqual(entry.witnesses);
    if (entry.amended) expect(evidence!.amended_tests).toEqual(entry.amended);
  });
}
