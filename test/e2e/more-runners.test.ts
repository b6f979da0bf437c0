// Mocha, AVA, tap, Bun, unittest, Maven and Gradle. `.ci/install-tools` installs them.
import { describe, expect, test } from "vitest";
import { detectSetup, detectSweep } from "../../daemon/ecosystems/detect.ts";
import {
  baseEnv,
  canaryStatuses,
  type Files,
  folder,
  messageOf,
  must,
  observe,
  projectFiles,
  write,
} from "../proof/site.ts";
import { LINK_RUNNERS } from "./tools.ts";

async function project(files: Files) {
  const root = folder({ "package.json": "{}", ...files });
  await must(root, LINK_RUNNERS);
  return root;
}

const unloadable = ({ report }) => report.unloadable.map(({ file, message }) => [file, /absent/.test(message)]);

describe.concurrent("Mocha", () => {
  const FILES = {
    "test/a.js": `describe("sum", () => {
  it("fails", () => require("assert").equal(1, 2));
  it("adds", () => {});
  it("later");
});`,
  };
  test.each(["mocha --bail --check-leaks -R dot", "mocha --no-warnings", "mocha --parallel -j 2"])(
    "`%s`",
    async (command) => {
      const { results, report } = await observe(await project(FILES), command);
      expect(results).toEqual([
        "failed test/a.js: sum > fails",
        "passed test/a.js: sum > adds",
        "skipped test/a.js: sum > later",
      ]);
      expect(messageOf(report, "sum > fails")).toContain("1 == 2");
    },
  );

  test("a file that does not load, and an early exit", async () => {
    const root = await project({
      "a.js": 'require("./absent")',
      "b.js": 'it("a", () => {}); it("b", () => process.exit(0))',
    });
    expect(unloadable(await observe(root, "mocha a.js"))).toEqual([["a.js", true]]);
    expect((await observe(root, "mocha b.js")).results).toEqual(["failed null: (outside any test)", "passed b.js: a"]);
  });
});

test.concurrent.each(["ava", "ava --no-worker-threads"])("`%s`", async (command) => {
  const root = await project({
    "test/a.mjs": `import test from "ava";
test("adds", (t) => t.pass());
test("fails", (t) => t.is(41, 42));
test.failing("known", (t) => t.fail());
test.todo("later");`,
    "test/b.mjs": 'import "ava"; import "./absent.mjs";',
  });
  const run = await observe(root, command);
  expect(run.results).toEqual([
    "failed test/a.mjs: fails",
    "passed test/a.mjs: adds",
    "skipped test/a.mjs: known",
    "skipped test/a.mjs: later",
  ]);
  expect(messageOf(run.report, "fails")).toContain("42");
  expect(unloadable(run)).toEqual([["test/b.mjs", true]]);
});

test.concurrent.each(["tap --disable-coverage", "node test/a.js"])("tap: `%s`", async (command) => {
  const root = await project({
    "test/a.js": `const t = require("tap");
t.ok(true, "alone");
t.test("sum", async (t) => {
  t.test("adds #1", async (t) => t.equal(2, 2));
  t.test("fails", async (t) => t.equal(41, 42));
  t.test("later", { skip: true }, async () => {});
});`,
    "test/b.js": 'require("./absent");',
  });
  const run = await observe(root, command);
  expect(run.results).toEqual([
    "failed test/a.js: sum > fails",
    "passed test/a.js: alone",
    "passed test/a.js: sum > adds #1",
    "skipped test/a.js: sum > later",
  ]);
  expect(messageOf(run.report, "sum > fails")).toContain("42");
  if (command.startsWith("tap")) expect(unloadable(run)).toEqual([["test/b.js", true]]);
});

test.concurrent.each(["bun test", "bun run test"])("`%s`", async (command) => {
  const root = folder({
    "package.json": '{"scripts":{"test":"bun test"}}',
    "a.test.ts": `import { describe, expect, test } from "bun:test";
describe("sum", () => { test("adds", () => {}); test("fails", () => expect(41).toBe(42)); test.todo("later"); });`,
    "b.test.ts": 'import "./absent";',
  });
  const run = await observe(root, command);
  expect(run.results).toEqual([
    "failed a.test.ts: sum > fails",
    "passed a.test.ts: sum > adds",
    "skipped a.test.ts: sum > later",
  ]);
  expect(unloadable(run)).toEqual([["b.test.ts", true]]);
});

test.concurrent("unittest, as detected, with the project's own sitecustomize", async () => {
  const files = {
    "site/sitecustomize.py": "MARK = 1",
    "tests/test_b.py": "import unittest, absent",
    "tests/test_a.py": `import sitecustomize, unittest
class Sum(unittest.TestCase):
    def test_adds(self): self.assertEqual(sitecustomize.MARK, 1)
    def test_fails(self):
        for n in (41, 42):
            with self.subTest(n): self.assertEqual(n, 42)
    @unittest.skip("later")
    def test_later(self): pass
class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError()
    def test_never(self): pass
`,
  };
  const run = await observe(folder(files), (await detectSweep(projectFiles(files)))!, {
    ...baseEnv,
    PYTHONPATH: "site",
  });
  expect(run.report!.runners).toEqual(["unittest"]);
  expect(run.results).toEqual([
    "failed tests/test_a.py: Broken::setUpClass",
    "failed tests/test_a.py: Sum::test_fails",
    "passed tests/test_a.py: Sum::test_adds",
    "skipped tests/test_a.py: Sum::test_later",
  ]);
  expect(unloadable(run)).toEqual([["tests/test_b.py", true]]);
});

test.concurrent.each([
  ["mocha", "a.js", 'it("a", () => {})'],
  ["ava", "a.mjs", 'import test from "ava";\ntest("a", (t) => t.pass())'],
  ["node", "a.js", 'require("tap").test("a", async (t) => t.pass())'],
  ["bun test", "a.test.ts", 'import { test } from "bun:test";\ntest("a", () => {})'],
  [
    "python3",
    "a.py",
    'import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\nif __name__ == "__main__":\n    unittest.main()',
  ],
])("a canary fails under `%s %s`", async (program, file, text) => {
  const statuses = await canaryStatuses(await project({ [file]: text }), `${program} ${file}`);
  expect(statuses).toEqual({ canaries: { [file]: "failed" }, stillPassing: true });
});

test.concurrent.each([
  [
    "pom.xml",
    `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
  ],
  [
    "build.gradle",
    "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }",
  ],
])("a project with a %s, as detected", async (manifest, text) => {
  const file = "src/test/java/shop/SumTest.java";
  const source = `package shop;
import org.junit.Test;
public class SumTest {
  @Test public void adds() {}
  @org.junit.Ignore @Test public void later() {}
}`;
  const files = { [manifest]: text, [file]: source };
  const [root, sweep] = [folder(files), (await detectSweep(projectFiles(files)))!];
  const env = { ...baseEnv, GRADLE_OPTS: "-Dorg.gradle.daemon=false" };
  await must(root, (await detectSetup(projectFiles(files)))!, env);
  expect(await canaryStatuses(root, sweep, env)).toEqual({ canaries: { [file]: "failed" }, stillPassing: true });
  write(root, { [file]: source.replace("{}", "{ absent(); }") });
  expect(unloadable(await observe(root, sweep, env))).toEqual([[file, true]]);
});
