import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { VERSION } from "../../shared/package.ts";
import { scratchFolder } from "../support/ledger.ts";
import { isAlive, ownWorld } from "../support/world.ts";

test("status never starts the daemon, and stop returns once it is gone", async () => {
  const world = ownWorld();
  const stopped = { running: false, pid: null, version: null, socket: world.home.socket };
  expect((await world.foreman(["daemon", "status"])).daemon).toEqual(stopped);
  expect(fs.existsSync(world.home.root)).toBe(false);

  const { daemon } = await world.foreman(["daemon", "start"], { env: { OPENAI_API_KEY: "sk-invented-for-tests" } });
  expect(daemon).toMatchObject({ running: true, version: VERSION });
  expect([world.home.root, world.home.socket].map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o700, 0o600]);
  expect((await world.exec("ps", ["eww", "-p", String(daemon.pid)])).stdout).toMatch(
    /^(?![\s\S]*sk-invented)[\s\S]*FOREMAN_HOME=/,
  );

  expect((await world.foreman(["daemon", "stop"])).daemon).toEqual(stopped);
  expect(isAlive(daemon.pid)).toBe(false);
  expect((await world.foreman(["daemon", "logs"])).lines.map((line: string) => JSON.parse(line).msg)).toEqual([
    "started",
    "stopping",
  ]);
});

test("20 commands that race to start it all reach the same daemon", async () => {
  const world = ownWorld();
  const results = await Promise.all(Array.from({ length: 20 }, () => world.foreman(["daemon", "start"])));
  expect(results.map(({ exit }) => exit)).toEqual(Array(20).fill(0));
  expect(new Set(results.map(({ daemon }) => daemon.pid)).size).toBe(1);
  expect(await world.exec("foremand", [])).toMatchObject({
    exit: 1,
    stderr: expect.stringContaining("already running"),
  });
});

test("a home too long for a socket path works, and a stale socket is no obstacle", async () => {
  const world = ownWorld({ FOREMAN_HOME: path.join(scratchFolder(), "long-".repeat(30)) });
  const first = (await world.foreman(["daemon", "start"])).daemon;
  expect(first.socket.length).toBeLessThan(100);
  await world.crashDaemon();
  expect(fs.existsSync(first.socket)).toBe(true);
  expect(await world.foreman(["run", "list"])).toMatchObject({ exit: 0, runs: [] });
  await world.end();
});

test("a daemon that cannot start says why through the command that started it", async () => {
  const { error, exit } = await ownWorld({ FOREMAN_MAX_WORKERS: "many" }).foreman(["run", "list"]);
  expect([exit, error.message]).toEqual([2, expect.stringContaining("FOREMAN_MAX_WORKERS must be a whole number")]);
});

test("`daemon stop` says whether it stopped one", async () => {
  const world = ownWorld();
  await world.foreman(["daemon", "start"]);
  const stop = async () => (await world.exec("foreman", ["daemon", "stop"])).stdout;
  expect([await stop(), await stop()]).toEqual(["The daemon has stopped.\n", "The daemon is not running.\n"]);
});
