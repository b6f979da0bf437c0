// One install for each set of manifests, and a copy of it for each workspace.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { trimDownloads, trimSlotsBySize } from "../../daemon/workspaces/pool.ts";
import { homeAt } from "../../shared/util/paths.ts";
import { card, outcomesOf, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const ONCE = ["--max-attempts", "1"];

/** Three cards at once, in a project whose install is what `setup` leaves in node_modules. */
async function installing(setup: string, gate: string, agent = "", flags: string[] = []) {
  const installs = world.file("installs");
  const { run } = await world.run({
    repo: world.repo({ ".gitignore": "node_modules\n", "notes.txt": "" }),
    cards: [1, 2, 3].map((n) => card(n, { test_strategy: `test -f T${n}.txt && ${gate}` })),
    agent: WRITE_FILE + agent,
    flags: [...ONCE, ...flags, "--workers", "3", "--setup", `mkdir node_modules; ${setup}; echo >> ${installs}`],
  });
  return { run, installs: fs.readFileSync(installs, "utf8").length };
}

test("a run installs once and for its closing check, and what an agent does to its copy reaches no other", async () => {
  const { run, installs } = await installing(
    "echo whole > node_modules/dep",
    "grep -qx whole node_modules/dep",
    "grep -qx whole node_modules/dep && echo patched > node_modules/dep",
  );
  expect([run.status, installs]).toEqual(["complete", 2]);
});

test("a script or a link that names its workspace names the copy's", async () => {
  const { run, installs } = await installing(
    'echo "$PWD" > node_modules/home; ln -s "$PWD/notes.txt" node_modules/link',
    '[ "$(cat node_modules/home)" = "$PWD" ] && [ "$(readlink node_modules/link)" = "$PWD/notes.txt" ]',
  );
  expect([run.status, installs]).toEqual(["complete", 2]);
});

test.each([
  [
    "names its workspace in a binary file",
    `printf '\\0%s' "$PWD" > node_modules/bin`,
    'grep -qa "$PWD" node_modules/bin',
  ],
  ["uses its workspace's number", "echo $FOREMAN_WORKER > node_modules/db", "grep -qx $FOREMAN_WORKER node_modules/db"],
])("an install that %s is made in each", async (_, setup, gate) => {
  const { run, installs } = await installing(setup, gate);
  expect([run.status, installs > 2]).toEqual(["complete", true]);
});

test("cards that each add a dependency and a line to the changelog land at their first attempts", async () => {
  const local = (name: string) => ({ [`vendor/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }) });
  const repo = world.repo({
    ".gitignore": "node_modules\n",
    "CHANGELOG.md": "# Changes\n",
    "package.json": '{ "name": "shop", "version": "1.0.0" }\n',
    ...local("t1"),
    ...local("t2"),
    ...local("t3"),
  });
  await world.exec("sh", ["-c", "npm install --offline && git add -A && git commit -qm Lock"], { cwd: repo });
  const arrived = world.folder();
  const { run } = await world.run({
    repo,
    cards: [1, 2, 3].map((n) => card(n, { test_strategy: `test -f T${n}.txt -a -f node_modules/t${n}/package.json` })),
    agent: `touch ${arrived}/$FOREMAN_CARD_ID; until [ $(ls ${arrived} | wc -l) = 3 ]; do sleep 0.05; done
      ${WRITE_FILE}npm install --offline ./vendor/$(echo $FOREMAN_CARD_ID | tr T t); echo "- $FOREMAN_CARD_ID" >> CHANGELOG.md`,
    flags: ["--workers", "3"],
  });
  expect([run.status, ...[0, 1, 2].map((index) => outcomesOf(run, index).join())]).toEqual([
    "complete",
    "passed",
    "passed",
    "passed",
  ]);
  expect(Object.keys(JSON.parse(world.landed(run, "package-lock.json")).packages[""].dependencies)).toEqual([
    "t1",
    "t2",
    "t3",
  ]);
  expect(world.landed(run, "CHANGELOG.md").split("\n").sort()).toEqual(["# Changes", "- T1", "- T2", "- T3"]);
});

test("idle workspaces beyond the limit go, the oldest first, but none that is in use or has yet to be torn down", async () => {
  const root = world.folder();
  const home = homeAt(root, { FOREMAN_WORKSPACES: root });
  const pool = path.join(home.workspaces, "shop");
  for (const [age, name] of ["1-a.idle", "2-a.idle", "3-a", "4-a.idle", "5-a.idle"].entries()) {
    writeFiles(path.join(pool, name), { big: "x".repeat(400_000), ...(name === "5-a.idle" && { "set-up": "" }) });
    fs.utimesSync(path.join(pool, name), 1000 - age, 1000 - age);
  }
  await trimSlotsBySize(home, 1_000_000);
  expect(fs.readdirSync(pool).filter((name) => !name.startsWith("trash"))).toEqual([
    "1-a.idle",
    "2-a.idle",
    "3-a",
    "5-a.idle",
  ]);
});

test("downloads beyond their limit go with the installs that need them, once nothing uses either", async () => {
  const root = world.folder();
  const home = homeAt(root, { FOREMAN_WORKSPACES: root });
  const [pool, caches] = ["shop", "caches"].map((name) => path.join(home.workspaces, name));
  writeFiles(home.workspaces, { "caches/npm/big": "x".repeat(400_000), "shop/1-a/file": "", "shop/2-a.idle/file": "" });
  const leftAfter = async (limit: number, isDispatching = false) => {
    await trimDownloads(home, async () => isDispatching, limit);
    return [pool, caches].flatMap((folder) => fs.readdirSync(folder)).filter((name) => !name.startsWith("trash"));
  };
  expect(await leftAfter(100_000)).toEqual(["1-a", "2-a.idle", "npm"]);
  fs.renameSync(path.join(pool, "1-a"), path.join(pool, "1-a.idle"));
  expect(await leftAfter(100_000, true)).toHaveLength(3);
  expect(await leftAfter(1_000_000)).toHaveLength(3);
  expect(await leftAfter(100_000)).toEqual([]);
});
