import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openLog } from "../../daemon/host/log.ts";
import { scratchFolder } from "../support/ledger.ts";

test("the daemon's log is JSON lines, and stays within two files of its size", async () => {
  const folder = scratchFolder();
  const { log, close } = openLog(path.join(folder, "foremand.log"), "10K");
  for (let index = 0; index < 2000; index++) log.info({ index }, "line");
  await close();

  const names = fs.readdirSync(folder).sort().reverse();
  expect(names).toEqual(["foremand.log.1", "foremand.log"]);
  const text = names.map((name) => fs.readFileSync(path.join(folder, name), "utf8")).join("");
  expect(text.length).toBeLessThan(21 * 1024);
  expect(JSON.parse(text.trim().split("\n").at(-1)!)).toMatchObject({ level: "info", index: 1999, msg: "line" });
});
