// What is read off a project's files for a reviewer, and for a user who named no command.

import { expect, test } from "vitest";
import { gateFromTests } from "../../daemon/ecosystems/commands.ts";
import { detectFormat } from "../../daemon/ecosystems/detect.ts";
import { dependenciesIn } from "../../daemon/ecosystems/installs.ts";
import { isDeleted, linesOfTest } from "../../daemon/proof/test-text.ts";

const filesOf = (files: Record<string, string>) => ({
  paths: Object.keys(files),
  read: async (file: string) => files[file] ?? "",
});
const named = (name: string) => ({ file: null, name, status: "passed" as const, message: null });

test.each([
  [
    "fees > it's due #2",
    "describe('fees', () => {\n  it('it\\'s due', () => {\n    one(1);\n  });\n  it('b', () => two());\n});",
  ],
  [
    "TestFee > test_due[1-a]",
    "class TestFee:\n    def test_due(\n        self,\n    ):\n\n        one(1)\n    def test_b(self):\n        two()\n",
  ],
  ["TestDue/zero_items", "func TestDue(t *testing.T) {\n\tone(1)\n}\n\nfunc TestB(t *testing.T) { two() }\n"],
  ["tests::due", "mod tests {\n    #[test]\n    fn due() {\n        one(1);\n    }\n    fn b() { two() }\n}\n"],
  [
    "shop.FeeTest > due(int)[1]",
    "class FeeTest {\n  @Test\n  void due(int n)\n  {\n    one(1);\n  }\n  void b() { two(); }\n}\n",
  ],
])("the lines of %s are found, and no other test's", (name, text) => {
  const lines = linesOfTest(text, named(name))!;
  expect([lines.includes("one(1)"), lines.join().includes("two")]).toEqual([true, false]);
  const renamed = text.replace(/due/i, "owed");
  expect([renamed, renamed.replace("one(1)", "")].map((after) => isDeleted(named(name), text, after))).toEqual([
    false,
    true,
  ]);
});

test.each([
  ["package.json", '{"dependencies": {"@a/b": "1"}, "devDependencies": {"c": "1"}, "scripts": {"d": "e"}}', "@a/b c"],
  [
    "pyproject.toml",
    '[project]\ndependencies = ["a>=1"]\n[project.optional-dependencies]\nx = ["b[c]"]\n[tool.poetry.dependencies]\nd = "1"',
    "a b d",
  ],
  ["Cargo.toml", '[package]\nname = "x"\n[dependencies]\na = "1"\n[target.y.dev-dependencies.b]\nversion = "1"', "a b"],
  ["requirements.txt", "# pinned\r\na==1\r\n-r more.txt\r\n", "a"],
  [
    "go.mod",
    "module x\n\nrequire a.io/b v1.0.0\nrequire (\n\tc.io/d v1.0.0\n\te.io/f v1.0.0 // indirect\n)\n",
    "a.io/b c.io/d",
  ],
  ["pom.xml", "<artifactId>x</artifactId><dependency>\n<artifactId>a</artifactId></dependency>", "a"],
  ["build.gradle.kts", 'dependencies { implementation("a.b:c:1") }', "a.b:c"],
  ["package.json", "{ cut off", ""],
])("the dependencies in %s", (file, text, names) => {
  expect(dependenciesIn(file, text).join(" ")).toBe(names);
});

const script = (test: string) => ({ "package.json": JSON.stringify({ scripts: { test } }), "test/support/env.js": "" });

test.each([
  [
    script("xo && nyc mocha --require test/support/env.js --exit test/"),
    "test/a.js",
    "npm test",
    "mocha --require test/support/env.js --exit test/a.js",
  ],
  [
    script("node --import tsx --test 'src/**/*.test.ts'"),
    "src/a.test.ts",
    "npm test",
    "node --import tsx --test src/a.test.ts",
  ],
  [script("vitest run"), "a b.test.ts", "npm test", "vitest run 'a b.test.ts'"],
  [script("./run-all"), "test/a.js", "npm test", "npm test"],
  [{}, "tests/test_a.py", ".venv/bin/python -m pytest", ".venv/bin/python -m pytest tests/test_a.py"],
  [{}, "tests/test_a.py", "python3 -m unittest discover -s tests", "python3 -m unittest tests/test_a.py"],
  [{}, "fee/a_test.go", "go test ./...", "go test ./fee"],
  [{}, "tests/fee.rs", "cargo test --workspace", "cargo test --workspace --test fee"],
  [
    {},
    "src/test/java/FeeTest.java",
    "mvn -B test",
    "mvn -B test -Dtest=FeeTest -Dsurefire.failIfNoSpecifiedTests=false",
  ],
  [{}, "spec/a_spec.rb", null, null],
])("a gate from the tests in a diff: %#", async (files, file, sweep, gate) => {
  expect(await gateFromTests(filesOf(files), [file], sweep)).toBe(gate);
});

test.each([
  [
    { "package.json": '{"scripts": {"format": "prettier --write .", "lint:fix": "eslint . --fix"}}' },
    "npm run lint:fix; npm run format",
  ],
  [
    { "package.json": '{"scripts": {"format": "prettier --check ."}, "devDependencies": {"prettier": "3"}}' },
    'prettier --write --ignore-unknown "$@"',
  ],
  [{ "pyproject.toml": "[tool.ruff.format]" }, "ruff check --fix; ruff format"],
  [{ "go.mod": "" }, "gofmt -w ."],
  [{ "package.json": "{}" }, null],
])("the formatter that is suggested: %#", async (files, command) => {
  expect(await detectFormat(filesOf(files))).toBe(command);
});
