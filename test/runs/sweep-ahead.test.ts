// The last sweep of a run, begun while its last card is judged.
import fs from "node:fs";
import { expect, test } from "vitest";
import { runFolder } from "../../daemon/host/run-folder.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, outcomesOf, ownWorld, WRITE_FILE } from "../support/world.ts";

/** Only a sweep that takes a while is begun ahead. */
const SLOW_ON_THE_BASE = "test -f T1.txt || sleep 5";
const SEALED = { FOREMAN_WRITABLE: "" };

/** The verifier answers the first attempt once `awaited` is in the run's log, and then finds `unmet` wanting. */
async function judgedAfter(awaited: RegExp, { env = {}, agent = WRITE_FILE, sweep = "true", unmet = [] as string[] }) {
  const world = ownWorld(env);
  const countIn = (log: string | null, pattern: RegExp) => {
    const [id] = fs.readdirSync(world.home.runs);
    return fs.readFileSync(runFolder(world.home, id!).log(log), "utf8").match(pattern)?.length ?? 0;
  };
  let attempts = 0;
  const model = await scriptedModel({
    verifier: async (heard) => {
      attempts += 1;
      await expect.poll(() => countIn(null, awaited)).toBeGreaterThan(0);
      return scoring(...(attempts === 1 ? unmet : []))(heard);
    },
    appeal: [{ json: { stance: "concede" } }],
  });
  const { run } = await world.run({
    repo: world.repo({ ".gitignore": "node_modules\n", "notes.txt": "" }),
    cards: [card(1)],
    model,
    flags: [
      "--agent-command",
      agent,
      "--setup",
      "mkdir node_modules; touch node_modules/dep",
      "--sweep",
      `${SLOW_ON_THE_BASE}; ${sweep}`,
    ],
  });
  const sweeps = { ahead: countIn(null, SWEEP), landing: countIn("T1", SWEEP) };
  return { run, sweeps, installs: countIn(null, INSTALL) + countIn("T1", INSTALL) };
}

const SWEEP = /^── sweep: .*\n(.*\n)*?\(exit/gm;
const INSTALL = /^── set-up: mkdir/gm;

test("the last card's tree is installed and swept while it is judged, and not again", async () => {
  const { run, sweeps, installs } = await judgedAfter(SWEEP, { env: SEALED });
  expect([run.status, sweeps, installs]).toEqual(["complete", { ahead: 1, landing: 0 }, 2]);
});

test("a failure that was found ahead refuses the card", async () => {
  const agent = `${WRITE_FILE}if [ $FOREMAN_ATTEMPT = 1 ]; then touch bad; else rm bad; fi`;
  const { run } = await judgedAfter(SWEEP, { env: SEALED, agent, sweep: "test ! -f bad" });
  expect([run.status, outcomesOf(run), codesOf(run)]).toEqual(["complete", ["rejected", "passed"], ["regression"]]);
});

test("a pass that was found ahead says nothing of the next attempt's tree", async () => {
  const agent = `${WRITE_FILE}if [ $FOREMAN_ATTEMPT = 2 ]; then touch bad; else rm -f bad; fi`;
  const { run } = await judgedAfter(SWEEP, { env: SEALED, agent, sweep: "test ! -f bad", unmet: ["R1"] });
  expect([run.status, outcomesOf(run)]).toEqual(["complete", ["rejected", "rejected", "passed"]]);
});

test("where tests may share a database with the proof, only the install is made ahead", async () => {
  const { run, sweeps, installs } = await judgedAfter(/^── ahead of the last landing.*\n+── set-up: mkdir/gm, {});
  expect([run.status, sweeps, installs]).toEqual(["complete", { ahead: 0, landing: 1 }, 2]);
});
