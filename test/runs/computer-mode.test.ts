import fs from "node:fs";
import { expect, test } from "vitest";
import { done, scoring, scriptedModel } from "../support/model.ts";
import { card, codesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const inPlace = (folder: string, items: number, ...flags: string[]) => [
  "run",
  world.checklist(items),
  "--computer-mode",
  "--work-dir",
  folder,
  ...flags,
];
const planOf = (...cards: object[]) => ["--plan", world.file("plan.json", JSON.stringify({ cards }))];

test("it works in place with no Git and no policy, is only judged, and the verifier sees just the files named", async () => {
  const [folder, elsewhere] = [
    world.folder({ "diary.txt": "private words" }),
    world.folder({ "old/key": "outside words" }),
  ];
  const command = `echo sorted > index.txt; ln -s ${elsewhere}/old/key link; mkdir ~/junk; rm -rf ~/junk && echo removed`;
  const model = await scriptedModel({
    planner: [{ json: { cards: [card(1, { test_strategy: "" })] } }],
    executor: [
      { calls: [["run_command", { command }]] },
      done({ files: ["index.txt", "link", `${elsewhere}/old/key`] }),
    ],
    verifier: [scoring()],
  });
  const { exit, run } = await world.foreman(inPlace(folder, 1, "--yes"), model);
  expect([exit, run]).toMatchObject([
    0,
    { repo_path: folder, branch: null, base_commit: null, head_commit: null, requirements: [{ proof: "judged" }] },
  ]);
  expect(fs.readdirSync(folder).sort()).toEqual(["diary.txt", "index.txt", "link"]);
  expect(model.heardAs("executor")[1]!.body.messages.at(-1).content).toBe("Exit code 0.\nremoved");
  expect(model.heardAs("verifier")[0]!.input).toContain('<file id="index.txt">\nsorted');
  expect(JSON.stringify(model.heard)).not.toMatch(/private words|outside words/);
  expect((await world.foreman(["run", "export", run.id, "-o", "a.zip"])).error.message).toContain("has no commits");
});

test("a gate still has to pass, cards go one at a time, and a person can accept one", async () => {
  const flags = [...planOf(card(1), card(2)), "--gates-only", "--yes", "--max-attempts", "1", "--workers", "5"];
  const { run } = await world.foreman(
    inPlace(world.folder(), 2, ...flags, "--agent-command", `[ $FOREMAN_CARD_ID = T2 ] || ${WRITE_FILE}`),
  );
  expect([run.requirements[0].proof, codesOf(run, 1), run.cards[1].attempts[0].worker]).toEqual([
    "checked",
    ["gate_failed"],
    "local-1",
  ]);
  await world.foreman(["run", "accept", run.id, "T2", "--reason", "Seen"]);
  expect((await world.wait(run)).status).toBe("complete");
});

test("it is refused without confirmation, and where nothing would check a card", async () => {
  const start = async (...flags: string[]) =>
    (await world.foreman(inPlace(world.folder(), 1, "--gates-only", "--agent-command", "true", ...flags))).error;
  expect(await start(...planOf(card(1)))).toMatchObject({
    code: "confirmation_required",
    message: expect.stringContaining("--yes"),
  });
  expect((await start("--yes", ...planOf(card(1, { test_strategy: "" })))).code).toBe("invalid_plan");
});
