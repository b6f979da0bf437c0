// `--package` in real workspaces, with the real tools.
import path from "node:path";
import { expect, test } from "vitest";
import { card, put, sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const testOf = (body: string) =>
  `const assert = require("node:assert"), test = require("node:test");\ntest("fee", () => { ${body} });\n`;
const FEE = 'module.exports = function fee(n) { return n * require("rates"); };';
const CHECKS_FEE = testOf('assert.equal(require("../fee.js")(2), 6)');
const GATE = "node --test test/fee.test.js";
const npmWorkspace = () =>
  world.repo({
    ".gitignore": "node_modules\n",
    "package.json": '{"workspaces":["p/*"],"scripts":{"test":"exit 1"}}',
    "p/rates/package.json": '{"name":"rates","version":"1.0.0"}',
    "p/rates/index.js": "module.exports = 3;",
    "p/shop/package.json": '{"name":"shop","scripts":{"test":"node --test"}}',
    "p/shop/test/old.test.js": testOf('assert.equal(require("rates"), 3)'),
  });
const verify = async (repo: string, gate: string) =>
  (await world.foreman(["verify", "--package", "p/shop", "--gate", gate], { cwd: repo })).verification;

test("an npm workspace is installed at its root, in the sandbox too, and held-out tests mirror the repository", async () => {
  const holdout = world.folder({ "p/shop/test/req1.test.js": testOf('assert.equal(require("../fee.js")(5), 15)') });
  const { run } = await world.run({
    repo: npmWorkspace(),
    cards: [card(1, { test_strategy: GATE })],
    agent: put("fee.js", FEE) + put("test/fee.test.js", CHECKS_FEE),
    flags: ["--package", "p/shop", "--holdout", holdout, "--sandbox", "--max-attempts", "1"],
  });
  expect(run).toMatchObject({ status: "complete", cards: [{ proof: "proven" }] });
  expect(run.cards[0]?.evidence?.witnesses).toEqual([expect.stringContaining("p/shop/test/fee.test.js")]);
});

test("a hollow test and a runner that hides failures are caught in a package", async () => {
  const repo = npmWorkspace();
  const shop = writeFiles(path.join(repo, "p/shop"), {
    "fee.js": FEE,
    "test/fee.test.js": testOf('require("../fee.js")(2)'),
  });
  expect((await verify(repo, GATE)).reasons).toMatchObject([{ code: "asserts_nothing" }]);
  writeFiles(shop, {
    "test/fee.test.js": CHECKS_FEE,
    "package.json": '{"name":"shop","scripts":{"test":"node --test || true"}}',
  });
  expect((await verify(repo, "npm test")).reasons).toMatchObject([{ code: "runner_rigged" }]);
});

test("a Python package imports its own source before a sibling's namesake", async () => {
  const repo = world.repo({
    "p/cart/pyproject.toml": "",
    "p/cart/src/fee.py": "def fee():\n    return 0\n",
    "p/shop/pyproject.toml": "",
    "p/shop/src/fee.py": "def fee():\n    return 5\n",
  });
  writeFiles(path.join(repo, "p/shop"), {
    "src/fee.py": "def fee():\n    return 6\n",
    "test_fee.py":
      "import unittest, fee\nclass T(unittest.TestCase):\n    def test_fee(self):\n        self.assertEqual(fee.fee(), 6)\n",
  });
  expect(await verify(repo, "python3 -m unittest test_fee")).toMatchObject({
    proof: "proven",
    evidence: { witnesses: [expect.stringContaining("p/shop/test_fee.py")] },
  });
});

test("doctor tries a package, and offers settings for it", async () => {
  const { doctor } = await world.foreman(["doctor", "--project-dir", npmWorkspace(), "--package", "./p/shop"]);
  expect(doctor.trial.passed_tests).toBe(1);
  expect(doctor.trial.config.yaml).toBe(
    "package: p/shop\nsetup: (cd ../.. && npm install --no-package-lock)\nsweep: npm test\n",
  );
});
