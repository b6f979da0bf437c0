// What needs more of the machine: a small disk, systemd's checker, another Node, and npm.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { standIns } from "../support/stand-ins.ts";
import { card, ownWorld, type World, writeFiles } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";

test("a full disk is named, costs no attempt, and loses nothing", async () => {
  const world = ownWorld();
  world.env.FOREMAN_WRITABLE += `:${world.home.root}/granted`;
  const fill = `cat /dev/zero > $FOREMAN_HOME/granted/filler 2>/dev/null`;
  const agent = `echo done > $FOREMAN_CARD_ID.txt; [ $FOREMAN_CARD_ID$FOREMAN_ATTEMPT != T21 ] || { ${fill}; echo full > ${world.files}/signal; }`;
  execFileSync("mkfifo", [path.join(world.files, "signal")]);
  const args = world.runArgs({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent,
    flags: ["--max-attempts", "1", "--detach"],
  });
  // The small disk exists only inside, so the daemon and its clients all run there.
  const script = `foreman "$@" >/dev/null; read _ < ${world.files}/signal
foreman run stop last
rm $FOREMAN_HOME/granted/filler
foreman run wait last >/dev/null || foreman run resume last >/dev/null
foreman run show last --json; foreman daemon stop >/dev/null`;
  const disk = ["--dev-bind", "/", "/", "--size", String(16 * 2 ** 20), "--tmpfs", world.home.root];
  const { stdout, stderr } = await world.exec("bwrap", [...disk, "sh", "-c", script, "sh", ...args]);
  expect(stderr).toMatch(/The disk is full.*Free some space/);
  const { run } = JSON.parse(stdout);
  expect([run.status, world.landedFiles(run)]).toEqual(["complete", ["T1.txt", "T2.txt", "notes.txt"]]);
});

test("systemd accepts the unit, for a home with odd characters too", async () => {
  const world = ownWorld();
  const env = { ...standIns(world, { systemctl: "" }).env, FOREMAN_HOME: path.join(world.root, 'a "b" 100% $c') };
  const { service } = await world.foreman(["daemon", "install"], { env });
  expect(
    await world.exec("systemd-analyze", ["--user", "verify", service.path], {
      env: { XDG_RUNTIME_DIR: world.folder() },
    }),
  ).toEqual({ exit: 0, stdout: "", stderr: "" });
});

/** A package of the built programs. Packing the checkout itself would build it again, under the other tests. */
function tarballIn(world: World) {
  const { files } = JSON.parse(fs.readFileSync(path.join(PACKAGE_ROOT, "package.json"), "utf8"));
  const source = world.folder({ "prepare.mjs": "" });
  for (const name of ["package.json", ...files.flatMap((file) => (file === "demo/*.md" ? "demo" : file))])
    fs.cpSync(path.join(PACKAGE_ROOT, name), path.join(source, name), { recursive: true });
  return path.join(source, execFileSync("npm", ["pack", "--silent"], { cwd: source, encoding: "utf8" }).trim());
}

test.each([
  ["npm", "install", "--ignore-scripts", "--prefer-offline"],
  ["pnpm", "add", "--prefer-offline"],
])("on Node 22, %s installs it with no script and no compiler, and it proves Python", async (manager, ...args) => {
  const world = ownWorld({ PATH: process.env.PATH });
  const node = path.join(TOOLS, "node22/bin/node");
  const [place, env] = [world.folder({ "package.json": "{}" }), { ...process.env }];
  env.PATH = `${path.dirname(node)}:${env.PATH}`;
  execFileSync(manager, [...args, tarballIn(world)], { cwd: place, env, stdio: "pipe" });
  const repo = writeFiles(world.repo({ "fee.py": "" }), {
    "fee.py": "def fee():\n    return 6\n",
    "test_fee.py": "import unittest, fee\nclass T(unittest.TestCase):\n    def test_fee(self):\n        fee.fee()\n",
  });
  const foreman = path.join(place, "node_modules/foremand/dist/foreman.cjs");
  const verify = ["verify", "--gate", "python3 -m unittest test_fee", "--json"];
  const { stdout, stderr } = await world.exec(node, [foreman, ...verify], { cwd: repo });
  expect(JSON.parse(stdout || stderr)).toMatchObject({ verification: { reasons: [{ code: "asserts_nothing" }] } });
});

test("installed with one Node and started with another, it says to install it again", async () => {
  // The tests run on Node 20.
  const node = path.join(TOOLS, "node22/bin/node");
  const { exit, stderr } = await ownWorld().exec(node, [path.join(PACKAGE_ROOT, "dist/foreman.cjs"), "run", "list"]);
  expect([exit, stderr]).toEqual([1, expect.stringMatching(/installed with an older Node.*Install Foreman again/)]);
});

test("installed from its tarball, outside the checkout, it runs the demo, a hook, the console and the TUI", async () => {
  const world = ownWorld();
  const prefix = world.folder();
  const flags = ["--global", "--prefix", prefix, "--prefer-offline", "--ignore-scripts", "--silent"];
  execFileSync("npm", ["install", ...flags, tarballIn(world)], { cwd: prefix });
  for (const name of fs.readdirSync(path.join(prefix, "bin"))) {
    fs.rmSync(path.join(world.bin, name));
    fs.symlinkSync(path.join(prefix, "bin", name), path.join(world.bin, name));
  }

  const sqlite = "node_modules/better-sqlite3";
  const installed = path.join(prefix, "lib/node_modules/foremand", sqlite);
  expect((await world.foreman(["run", "list"])).error.message).toMatch(
    new RegExp(`skipped install scripts.*\\n +npm run install --prefix ${installed}$`),
  );
  // That command would take minutes where it has to compile.
  fs.cpSync(
    path.join(PACKAGE_ROOT, sqlite, "build/Release/better_sqlite3.node"),
    `${installed}/build/better_sqlite3.node`,
  );

  expect((await world.foreman(["demo"])).run.status).toBe("complete");
  const remote = ["--temporal", "127.0.0.1:1"];
  const { error } = await world.run({ cards: [card(1)], agent: ":", flags: [...remote, "--exchange", "."] });
  expect(error.message).toMatch(/needs the Temporal SDK.*npm install -g @temporalio\/client/s);
  expect((await world.exec("foremand", ["worker", ...remote])).stderr).toContain("npm install -g @temporalio/worker");
  const transcript_path = world.file(
    "s.jsonl",
    `${JSON.stringify({ type: "user", timestamp: new Date(), message: { content: "Hello" } })}\n`.repeat(3000),
  );
  await world.exec("foreman-hook-stop-claude-code", [], {
    input: JSON.stringify({ session_id: "s", transcript_path }),
    env: { FOREMAN_SUMMARIES: "off" },
  });
  const { ui } = JSON.parse((await world.spawn("foreman", ["ui", "--no-browser", "--port", "0"]).printed(/.*\n/))[0]);
  expect((await fetch(ui.url.replace("/?", "/console.js?"))).status).toBe(200);

  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", path.join(world.root, "tmux"), ...args], { env: world.env, encoding: "utf8" });
  tmux("new-session", "-d", "foreman tui");
  onTestFinished(() => void tmux("kill-server"));
  await expect.poll(() => tmux("capture-pane", "-p"), { timeout: 300_000 }).toContain("5/5 proven");
  tmux("send-keys", "4");
  await expect.poll(() => tmux("capture-pane", "-p"), { timeout: 300_000 }).toContain("Hello");
});

test("a few kills during a run, an import and a dispatch lose and repeat nothing", () => {
  const output = execFileSync(process.execPath, [".evals/chaos.js", "8"], { cwd: PACKAGE_ROOT, encoding: "utf8" });
  expect(output).toContain("every check held");
});
