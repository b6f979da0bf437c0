import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { card, isAlive, ownWorld, WRITE_FILE } from "../support/world.ts";

test.each(["its run has ended", "the daemon is killed"])("the machine is kept awake until %s", async (ending) => {
  const world = ownWorld();
  const [holder, agent] = [world.file("holder"), world.latch()];
  for (const program of ["caffeinate", "systemd-inhibit"])
    fs.writeFileSync(path.join(world.bin, program), `#!/bin/sh\necho $$ >> ${holder}; exec cat\n`, { mode: 0o755 });
  const holders = () => fs.readFileSync(holder, "utf8").split("\n").filter(Boolean).map(Number).map(isAlive);

  const run = await world.start({ cards: [card(1)], agent: `${agent.shell}; ${WRITE_FILE}` });
  await agent.reached();
  await expect.poll(holders).toEqual([true]);
  if (ending === "the daemon is killed") await world.crashDaemon();
  await agent.open();
  if (ending === "its run has ended") await world.wait(run);
  await expect.poll(holders).toEqual([false]);
});
