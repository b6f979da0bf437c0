import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { withHooksOn } from "../../daemon/sessions/hooks/codex-config.ts";
import { sharedWorld } from "../support/world.ts";

const world = sharedWorld();
const theirs = { type: "command", command: "notify-send done" };

function homes(files: Record<string, string>) {
  const folder = world.folder(files);
  const env = { CLAUDE_CONFIG_DIR: folder, CODEX_HOME: folder };
  return { folder, env, read: (name: string) => fs.readFileSync(path.join(folder, name), "utf8") };
}

test("installing twice and uninstalling leaves other people's hooks, and a valid file", async () => {
  const stale = { type: "command", command: "/old/foreman-hook-stop-claude-code" };
  const settings = (...hooks: object[]) =>
    `${JSON.stringify({ model: "opus", hooks: { Stop: [{ hooks }], PreToolUse: [] }, z: 1 }, null, "\t")}\n`;
  const { folder, env, read } = homes({ "real.json": settings(theirs, stale) });
  fs.chmodSync(path.join(folder, "real.json"), 0o600);
  fs.symlinkSync("real.json", path.join(folder, "settings.json"));

  await world.foreman(["install"], { env });
  expect((await world.exec("foreman", ["install"], { env })).stdout).toContain("/hooks");
  const own = (tool: string) => ({
    hooks: [{ type: "command", command: `'${world.bin}/foreman-hook-stop-${tool}'`, timeout: 180 }],
  });
  expect(JSON.parse(read("real.json")).hooks.Stop).toEqual([{ hooks: [theirs] }, own("claude-code")]);
  expect(JSON.parse(read("hooks.json"))).toEqual({ hooks: { Stop: [own("codex")] } });
  expect((await world.foreman(["doctor"], { env })).doctor.checks.slice(-2)).toMatchObject([
    { status: "ok" },
    { status: "warning" },
  ]);

  expect((await world.foreman(["uninstall"], { env })).uninstalled_tools).toEqual(["claude-code", "codex"]);
  expect([read("real.json"), read("hooks.json")]).toEqual([settings(theirs), "{}\n"]);
  expect(fs.statSync(path.join(folder, "real.json")).mode & 0o777).toBe(0o600);
});

test("the task guard is added only on request, outlasts a plain install, and goes with the rest", async () => {
  const { env, read } = homes({ "settings.json": JSON.stringify({ hooks: { TaskCompleted: [{ hooks: [theirs] }] } }) });
  const groupsAfter = async (...args: string[]) => {
    await world.foreman(args, { env });
    return JSON.parse(read("settings.json")).hooks.TaskCompleted.length;
  };
  const steps = [
    "install",
    "install --task-guard",
    "install",
    "install --no-task-guard",
    "install --task-guard",
    "uninstall",
  ];
  const groups = [];
  for (const step of steps) groups.push(await groupsAfter(...step.split(" ")));
  expect(groups).toEqual([1, 2, 2, 1, 2, 1]);
  expect((await world.foreman(["install", "--tool", "codex", "--task-guard"], { env })).exit).toBe(2);
});

test.each([
  ["hooks.json", '{"hooks": {"Stop": [}'],
  ["hooks.json", '{"hooks": {"Stop": {}}}'],
  ["config.toml", "[features"],
])("an unparsable %s is refused, and no file is written", async (name, text) => {
  const { folder, env, read } = homes({ [name]: text });
  expect(await world.foreman(["install"], { env })).toMatchObject({ exit: 1, error: { code: "invalid_hook_config" } });
  expect([fs.readdirSync(folder), read(name)]).toEqual([[name], text]);
});

test.each([
  ["# mine\nmodel = 'x'", "# mine\nmodel = 'x'\n\n[features]\nhooks = true\n"],
  ["[features] # f\r\napps = false\r\n", "[features] # f\r\nhooks = true\r\napps = false\r\n"],
  ["[a]\nhooks = false\n[features]\nhooks = false # off\n", "[a]\nhooks = false\n[features]\nhooks = true # off\n"],
  ["features = { apps = false }\n", "features = { hooks = true, apps = false }\n"],
  ["features.apps = false\n", "features.hooks = true\nfeatures.apps = false\n"],
  ['text = """\n[features]\n"""\n', 'text = """\n[features]\n"""\n\n[features]\nhooks = true\n'],
  ["[features]\nhooks = true\n", "[features]\nhooks = true\n"],
])("hooks are turned on in %j", async (text, expected) => {
  expect(await withHooksOn("config.toml", text)).toBe(expected);
});
