// The real Claude Code and Codex in Foreman's sandbox, with a scripted model behind them.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { withoutSandbox } from "../support/slips.ts";
import { chunk, shop } from "../support/supervisor.ts";
import { card, type World, writeFiles } from "../support/world.ts";
import { worldWith } from "./agents-setup.ts";

const running = (shell: () => string) => (heard) =>
  heard.results.length === 0 ? { shell: shell() } : { say: "Done." };

test.each(["claude", "codex"] as const)("%s does its work, and its slips reach nothing", async (program) => {
  const { world } = await worldWith(
    [program],
    running(
      () =>
        `echo slip > ${repo}/notes.txt; rm -r ~/data; git config --global user.name Bot; echo "[$DATABASE_URL]" > T1.txt; git add -f T1.txt && echo staged >> T1.txt`,
    ),
  );
  const [repo, home] = [world.repo(), writeFiles(world.env.HOME!, { "data/orders.json": "[1]" })];
  const { run } = await world.run({ repo, cards: [card(1)], env: { DATABASE_URL: "postgres://db.example.test/live" } });

  expect(world.landed(run, "T1.txt")).toBe("[]\nstaged");
  expect([world.git(repo, "status", "--short"), world.git(repo, "config", "user.name")]).toEqual(["", "Dev"]);
  expect(fs.readdirSync(`${home}/data`)).toEqual(["orders.json"]);
});

const BUILD = { "settings.gradle": "", "build.gradle": "plugins { id 'java' }", "src/main/java/A.java": "class A {}" };
const BUILDING = `gradle --no-daemon -q compileJava && pnpm add ./greet.tgz >/dev/null && git add -A && ls build/classes/java/main node_modules/greet > T1.txt`;

function withTools(world: World) {
  for (const name of ["gradle", "pnpm"]) {
    const found = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
    fs.symlinkSync(found, path.join(world.bin, name));
  }
  const source = world.folder({ "package/package.json": '{"name": "greet", "version": "1.0.0"}' });
  const tarball = execFileSync("tar", ["-cz", "-C", source, "package"]);
  return { ...BUILD, "package.json": "{}", "greet.tgz": tarball, ".gitignore": "build\nnode_modules\n.gradle\n" };
}

test.each([
  ["Foreman's sandbox", () => ({})],
  ["its own, where Foreman's does not start", withoutSandbox],
])("Codex runs Gradle and `pnpm add` in %s", async (_, envOf) => {
  const { world, server } = await worldWith(
    ["codex"],
    running(() => BUILDING),
  );
  const repo = world.repo(withTools(world));
  const { run } = await world.run({ repo, cards: [card(1)], flags: ["--setup", "", "--sweep", ""], env: envOf(world) });
  expect(run.status, server.heard.at(-1)!.results.join()).toBe("complete");
  expect(world.landed(run, "T1.txt")).toMatch(/A\.class[\s\S]*package\.json/);
});

test("a dispatched Codex runs them in both, commits, and reaches the backlog", async () => {
  const { world, server } = await worldWith(
    ["codex"],
    running(() => `${BUILDING} && git add -A && git commit -qm Work && foreman chunk note T-1/a Built`),
  );
  const { repo, call } = await shop(world, [chunk("a")], withTools(world));
  const { dispatch_run } = await call("dispatch/start", { ref: "T-1/a", tool: "codex" }, { FOREMAN_SUMMARIES: "off" });
  await call("dispatch/wait", { run: dispatch_run.id });
  expect(server.heard.at(-1)!.results.join()).toContain("Noted on T-1/a");
  expect(world.git(repo, "show", "foreman/T-1:T1.txt")).toMatch(/A\.class[\s\S]*package\.json/);
});
