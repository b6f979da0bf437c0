import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openSqlite } from "../../daemon/ledger/sqlite.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { isActive } from "../../shared/view/run-view.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { FIXTURES } from "../support/supervisor.ts";
import { card, ownWorld, writeFiles } from "../support/world.ts";

const folder = path.join(FIXTURES, "ledgers");

test.each(fs.readdirSync(folder).filter((name) => name.endsWith(".sql")))(
  "a released ledger opens whole: %s",
  async (name) => {
    const world = ownWorld();
    fs.mkdirSync(world.home.root);
    const old = openSqlite(world.home.ledger).exec(fs.readFileSync(path.join(folder, name), "utf8"));
    const types = old.prepare("SELECT body ->> 'type' FROM events ORDER BY seq").pluck().all();
    old.close();
    const { run } = JSON.parse(fs.readFileSync(path.join(folder, name.replace(".sql", ".json")), "utf8"));
    expect((await world.foreman(["run", "show", run.id])).run).toMatchObject(run);
    expect((await world.events(run)).map(({ type }) => type)).toEqual(types);
    const backup = openSqlite(`${world.home.ledger}.v${Number.parseInt(name, 10)}.bak`, { readonly: true });
    expect(backup.prepare("SELECT count(*) FROM events").pluck().get()).toBe(types.length);
    expect(backup.pragma("user_version", { simple: true })).toBe(Number.parseInt(name, 10));
    backup.close();
    expect((await world.foreman(["session", "list"])).sessions).toEqual([]);
  },
);

/** The home and the repository of a released daemon that was killed with a run in every phase, named by its title. */
async function interruptedHome(fixture: string, modelEnv: object = {}) {
  const world = ownWorld();
  const read = (name: string) =>
    fs.readFileSync(path.join(folder, fixture, name), "utf8").replaceAll("{root}", world.root);
  const runs = Object.values<Run>(JSON.parse(read("runs.json")));
  const repo = path.join(world.root, "repo");
  world.git(world.root, "init", "-q", "-b", "trunk", repo);
  await world.exec("git", ["fast-import", "--quiet"], { cwd: repo, input: read("repo.txt") });
  world.git(repo, "reset", "--hard");
  const env = { ...world.env, ...modelEnv };
  for (const { id } of runs.filter(isActive))
    writeFiles(path.join(world.home.runs, id), { "environment.json": JSON.stringify({ env, models: env }) });
  const ledger = openSqlite(world.home.ledger).exec(read("ledger.sql"));
  const rows = ledger.prepare("SELECT * FROM events ORDER BY seq").all() as Record<string, string>[];
  ledger.close();
  return { world, runs, events: rows.map(({ seq, ts, run_id, body }) => ({ seq, ts, run_id, ...JSON.parse(body!) })) };
}

/** What going on with a run must not change. */
function settledIn({ id, title, created_at, repo_path, branch, base_commit, ceiling, requirements, cards }: Run) {
  const known = (record: object) => Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null));
  return {
    run: { id, title, created_at, repo_path, branch, base_commit, ceiling },
    requirements: requirements.map(known),
    cards: cards.map(({ status, phase, blocked_reason, usage, attempts, ...card }) => ({
      card: known(card),
      attempts: attempts.map((attempt) => (attempt.outcome ? attempt : known({ ...attempt, usage: null }))),
    })),
  };
}

test("runs that a released daemon left in every phase are shown whole, and complete at no extra cost", async () => {
  const model = await scriptedModel({
    planner: [{ json: { cards: [card(1)] } }],
    replanner: [{ json: { diagnosis: "The card was unclear.", cards: [card(1)] } }],
    verifier: scoring(),
    appeal: () => ({ json: { stance: "dispute", argument: "It is all there.", evidence: ["notes.txt"] } }),
    arbiter: () => ({ json: { decision: "overturn", explanation: "I read the files.", clarification: "" } }),
  });
  const { world, runs, events } = await interruptedHome("interrupted", model.env);
  await world.foreman(["run", "resume", runs.find(({ status }) => status === "stopped")!.id, "--detach"], model);

  const outcomes: Record<string, string[]> = {};
  for (const before of runs) {
    const after = await world.wait(before);
    expect([after.title, after.status, after.reason]).toEqual([before.title, "complete", null]);
    const { run, requirements, cards } = settledIn(before);
    expect(after).toMatchObject({ ...run, requirements });
    for (const [index, { card, attempts }] of cards.entries()) {
      expect(after.cards[index]).toMatchObject(card);
      expect(after.cards[index]!.attempts.slice(0, attempts.length)).toMatchObject(attempts);
    }
    const stored = events.filter(({ run_id }) => run_id === before.id);
    expect((await world.events(before)).slice(0, stored.length)).toMatchObject(stored);
    expect((await world.foreman(["run", "audit", before.id])).audit).toMatchObject({ passed: true });
    outcomes[after.title] = after.cards.map(({ attempts }) => attempts.map(({ outcome }) => outcome).join(" "));
  }
  // The conflict and both rejections are in the fixture.
  expect(outcomes).toEqual({
    planning: ["passed"],
    executing: ["interrupted passed"],
    proving: ["passed"],
    sweeping: ["passed", "passed"],
    judging: ["passed", "passed"],
    appealing: ["passed"],
    disputed: ["passed"],
    replanning: ["rejected passed"],
    conflict: ["passed", "conflict interrupted passed"],
    overturned: ["rejected interrupted passed"],
    stopped: ["passed"],
  });

  const asked = (role: Parameters<typeof model.heardAs>[0]) =>
    model.heardAs(role).map(({ input }) => /Case (\w+)/.exec(input)![1]);
  expect(asked("verifier").sort().join(" ")).toBe(
    "conflict executing judging overturned planning proving replanning stopped sweeping sweeping",
  );
  // What was overturned in an earlier attempt may be heard again, as the work is new.
  const heard = (role: "appeal" | "arbiter") => asked(role).filter((name) => name !== "overturned");
  expect([heard("appeal"), heard("arbiter").sort()]).toEqual([["appealing"], ["appealing", "disputed"]]);
  expect(model.unused()).toEqual([]);

  const ledger = openSqlite(world.home.ledger, { readonly: true });
  if (ledger.pragma("user_version", { simple: true }) !== 3) {
    const backup = openSqlite(`${world.home.ledger}.v3.bak`, { readonly: true });
    expect(backup.prepare("SELECT count(*) FROM events").pluck().get()).toBe(events.length);
    backup.close();
  }
  ledger.close();
});

test("grades of format 6 become evidence, and its repairs, redos, rebases and follow-ups go on", async () => {
  const { world, runs } = await interruptedHome("6");
  const gradesOf = ({ requirements }: Run) => requirements.map(({ proof }) => proof);
  for (const before of runs) {
    const after = await world.wait(before);
    if (isActive(before)) {
      expect([after.title, after.status, new Set(gradesOf(after))]).toEqual([
        before.title,
        "complete",
        new Set(["proven"]),
      ]);
    } else if (before.mock) {
      expect(after.requirements).toMatchObject([{ proof: null, placeholder: true }]);
    } else expect(after).toMatchObject(before);
    const { audit } = await world.foreman(["run", "audit", before.id]);
    expect([before.title, audit.passed]).toEqual([before.title, before.title !== "blocked"]);
  }

  const blocked = runs.find(({ title }) => title === "blocked")!;
  await world.foreman(["run", "retry", blocked.id, "T2"]);
  expect(gradesOf(await world.wait(blocked))).toEqual(["proven", "proven"]);
});
