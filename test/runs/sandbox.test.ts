import fs from "node:fs";
import { expect, test } from "vitest";
import { standIns } from "../support/stand-ins.ts";
import { card, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();

test("where no sandbox starts, the run is refused, and nothing runs without it", async () => {
  const { env } = standIns(world, { bwrap: "echo No permissions to create new namespace >&2; exit 1" });
  const { error, exit } = await world.run({ cards: [card(1)], agent: WRITE_FILE, flags: ["--sandbox"], env });
  expect([exit, error]).toMatchObject([
    2,
    { code: "sandbox_unavailable", message: expect.stringContaining("No permissions") },
  ]);
  expect((await world.foreman(["run", "list"])).runs).toEqual([]);

  const mark = `${world.folder()}/ran`;
  const verified = await world.foreman(["verify", "--sandbox", "--gate", `touch ${mark}`], { cwd: world.repo(), env });
  expect([verified.error.code, fs.existsSync(mark)]).toEqual(["sandbox_unavailable", false]);
});
