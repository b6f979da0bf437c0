import { expect, test } from "vitest";
import { card, ownWorld, WRITE_FILE } from "../support/world.ts";

test("--quiet prints only the id, for a script to keep", async () => {
  const world = ownWorld();
  const args = world.runArgs({ cards: [card(1)], agent: WRITE_FILE, flags: ["--quiet"] });
  const { stdout } = await world.exec("foreman", args);
  expect(stdout).toMatch(/^run_[0-9a-f]{12}\n$/);
  expect((await world.wait({ id: stdout.trim() })).status).toBe("complete");
});
