// `--package`: commands run in one folder, while changes and tests are named from the repository's root.
import path from "node:path";
import { expect, test } from "vitest";
import { confine } from "../../daemon/agents/native/confine.ts";
import { refusal } from "../../daemon/agents/native/policy/refusal.ts";
import { detectSetup, detectSweep } from "../../daemon/ecosystems/detect.ts";
import { projectEnv } from "../../daemon/ecosystems/environment.ts";
import { card, put, sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const MEMBER = { "p/a/package.json": '{"scripts":{"test":"node --test"}}' };

test.each([
  [
    { "package.json": '{"workspaces":["p/*"]}', "package-lock.json": "", ...MEMBER },
    "(cd ../.. && npm ci)",
    "npm test",
  ],
  [
    { "package.json": "{}", "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", ...MEMBER },
    "(cd ../.. && pnpm install --frozen-lockfile)",
    "pnpm test",
  ],
  [
    { "package.json": '{"workspaces":[],"scripts":{"test":"jest"}}', "yarn.lock": "", "p/a/package.json": "{}" },
    "(cd ../.. && yarn install --frozen-lockfile)",
    "(cd ../.. && yarn test)",
  ],
  [{ "p/b/package.json": '{"dependencies":{"x":"1"}}', ...MEMBER }, null, "npm test"],
  [
    {
      "pyproject.toml": "[tool.uv.workspace]",
      "uv.lock": 'members = []\nname = "pytest"',
      "p/a/pyproject.toml": "",
      "p/a/test_a.py": "",
    },
    "(cd ../.. && uv sync --frozen --all-packages)",
    "../../.venv/bin/python -m pytest",
  ],
  [
    { "Cargo.toml": "[workspace]", "Cargo.lock": "source = x", "p/a/Cargo.toml": "" },
    "(cd ../.. && cargo fetch --locked)",
    "cargo test",
  ],
  [{ "go.work": "", "p/a/go.mod": "require x", "p/a/a.go": "" }, "(cd ../.. && go mod download)", "go test ./..."],
  [{ "go.mod": "", "p/a/a.go": "" }, null, "(cd ../.. && go test ./...)"],
])("set-up and the sweep are found from the package: %#", async (texts, setup, sweep) => {
  const files = { paths: Object.keys(texts), read: async (file) => texts[file] ?? "" };
  expect([await detectSetup(files, "p/a"), await detectSweep(files, "p/a")]).toEqual([setup, sweep]);
});

test("the package's tools and source come first, and the executor reaches a sibling but nothing outside", async () => {
  const root = world.folder({ "p/a/pyproject.toml": "", "p/b/pyproject.toml": "" });
  const folder = path.join(root, "p/b");
  const env = await projectEnv({ root, pkg: "p/b", cache: root, checkout: "/nowhere" }, {});
  expect(env).toMatchObject({ PWD: folder, PYTHONPATH: `${folder}:${root}/p/a` });
  expect(env.PATH?.split(":").filter((entry) => entry.endsWith("/.bin"))).toEqual(
    [folder, `${root}/p`, root].map((each) => `${each}/node_modules/.bin`),
  );
  expect(await confine({ folder, root }, "../a/x.py")).toBe(`${root}/p/a/x.py`);
  await expect(confine({ folder, root }, "../../../x")).rejects.toThrow("outside the project");
  expect(refusal("rm -r ../a/build", { worktree: root, folder, hasSandbox: false })).toBeNull();
  expect(refusal("rm -r ../../.git", { worktree: root, folder, hasSandbox: false })).toContain("Refused");
});

const feeTest = (fee: number) =>
  `require("node:test")("fee", () => require("node:assert").equal(require("../fee.js")(), ${fee}));`;
const feeOf = (fee: number) => `module.exports = function fee() { return ${fee}; };`;
const GATE = "node --test test/fee.test.js";
const monorepo = () =>
  world.repo({ ...MEMBER, "p/a/fee.js": feeOf(5), "p/a/test/fee.test.js": feeTest(5), "p/a/check.sh": "exit 1" });

test("a run works in its package, reads may_amend from there, and passes its audit", async () => {
  const { run } = await world.run({
    repo: monorepo(),
    cards: [card(1, { test_strategy: GATE, may_amend: ["test/fee.test.js"] })],
    agent: `grep -q 'The work is in p/a' || exit 1\n${put("fee.js", feeOf(6))}${put("test/fee.test.js", feeTest(6))}`,
    flags: ["--package", "./p/a/", "--max-attempts", "1"],
  });
  expect(run.cards[0]).toMatchObject({ proof: "proven", evidence: { amended_tests: ["p/a/test/fee.test.js"] } });
  expect(await world.foreman(["run", "audit", run.id])).toMatchObject({ audit: { passed: true } });
});

test("verify holds a package to its old tests and its check script, and refuses a bad folder", async () => {
  const repo = monorepo();
  const cwd = path.join(repo, "p/a");
  const verify = (pkg: string, gate = GATE) => world.foreman(["verify", "--package", pkg, "--gate", gate], { cwd });
  writeFiles(cwd, { "check.sh": "exit 0" });
  expect((await verify(".", "sh check.sh")).verification.passed).toBe(false);
  writeFiles(cwd, { "fee.js": feeOf(6), "test/fee.test.js": feeTest(6) });
  expect((await verify("p/a")).verification.reasons).toMatchObject([{ code: "tests_amended" }]);
  expect((await verify("../../..")).error.message).toContain("leads out of");
  for (const bad of ["p/z", "p/a/fee.js", ".git"])
    expect((await verify(bad)).error.message).toContain("is no folder of");
});

test("a pipe is told that the package or the repository is passed over, and is not asked", async () => {
  const cwd = path.join(monorepo(), "p/a");
  const list = world.file("gated.md", "- [ ] Fee\n  verify: npm test\n");
  const plan = (...flags: string[]) => world.exec("foreman", ["plan", list, "--gates-only", ...flags], { cwd });
  expect(await plan()).toMatchObject({
    stderr: expect.stringContaining("pass `--project-dir ../.. --package p/a`."),
    stdout: expect.stringContaining("npm test"),
  });
  expect((await plan("--project-dir", ".")).stderr).toContain("To run them there, pass `--package p/a`.");
  expect((await plan("--project-dir", ".", "--package", ".")).stderr).toBe("");
  expect(JSON.parse((await plan("--json")).stdout).plan.cards).toHaveLength(1);
});
