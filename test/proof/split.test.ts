import { describe, expect, test } from "vitest";
import {
  changesInlineTests,
  changesRunnerConfig,
  isTestSide,
  mayHoldRunnerConfig,
} from "../../daemon/ecosystems/test-files.ts";

const words = (text: string) => text.trim().split(/\s+/);

describe("the test side", () => {
  test("holds tests, fixtures, snapshots and runner configuration", () => {
    const paths = words(`
      test/a.js src/a.test.tsx src/a.spec.mjs src/__tests__/a.js src/__snapshots__/a.snap src/__mocks__/fs.js test.js
      packages/a/tests/data.json vitest.config.ts vitest.e2e.config.mts jest.config.json jest.setup.js src/setupTests.ts
      .mocharc.yml pkg/test_a.py pkg/a_test.py app/tests.py conftest.py pytest.ini tox.ini a/b_test.go a/testdata/in.txt
      tests/a.rs src/a/tests.rs core/src/test/java/A.java app/src/androidTest/A.kt spec/a_spec.rb spec/support/a.rb
      .rspec a.bats scripts/test_install.sh run-tests.sh`);
    expect(paths.filter((path) => !isTestSide(path, []))).toEqual([]);
  });

  test("holds no source, look-alike or manifest", () => {
    const paths = words(`
      src/a.ts src/latest.js src/contest.py src/attest/a.go src/testimonials.tsx src/setup.ts src/spec/openapi.ts
      src/main/java/Contest.java README.md Makefile vite.config.ts package.json package-lock.json Cargo.toml
      tests/requirements.txt test-requirements.txt e2e/package.json tests/Cargo.toml`);
    expect(paths.filter((path) => isTestSide(path, []))).toEqual([]);
  });

  test("takes the user's globs and folders", () => {
    const paths = ["checks/.a/b.js", "qa/a.js", "src/a.check.ts", "src/a.ts", "qa/package.json"];
    const sides = paths.map((path) => isTestSide(path, ["checks/", "qa", "**/*.check.ts", ""]));
    expect(sides).toEqual([true, true, true, false, false]);
  });
});

describe("runner configuration", () => {
  const pkg = (more: object) => JSON.stringify({ scripts: { test: "npm run unit", unit: "sh go.sh" }, ...more });
  const scripts = (more: object) => pkg({ scripts: { test: "npm run unit", unit: "sh go.sh", ...more } });

  test.each([
    ["sub/conftest.py", null, "collect_ignore = ['a']"],
    ["vitest.config.ts", "a", null],
    ["test/setup.js", "a", "b"],
    ["Makefile", "test:\n\tpytest", "test:\n\ttrue"],
    ["vite.config.ts", "export default {}", "export default { test: {} }"],
    [".npmrc", null, "script-shell=true"],
    ["package.json", pkg({}), scripts({ test: "true" })],
    ["package.json", pkg({}), scripts({ unit: "true" })],
    ["package.json", pkg({}), scripts({ preunit: "rm -r spec" })],
    ["package.json", pkg({}), pkg({ jest: { bail: 1 } })],
    ["package.json", pkg({}), "{"],
    ["pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k a'"],
    ["setup.cfg", "[tool:pytest]\na = 1", "[tool:pytest]\na = 2"],
    ["Cargo.toml", "[lib]\nname = 'a'", "[lib]\nname = 'a'\ntest = false"],
    ["Cargo.toml", "", "[[test]]\nname = 'a'\nharness = false"],
    ["pom.xml", "<properties></properties>", "<properties><skipTests>true</skipTests></properties>"],
    ["build.gradle", "test {\n  useJUnit()\n}", "test {\n  ignoreFailures = true\n}"],
  ])("changes in %s (%#)", (path, before, after) => {
    expect([mayHoldRunnerConfig(path), changesRunnerConfig(path, before, after)]).toEqual([true, true]);
  });

  test.each([
    ["src/a.ts", "a", "b"],
    ["conftest.py", "a", "a"],
    ["vite.config.ts", "export default {}", "export default { base: '/a' }"],
    ["package.json", pkg({ devDependencies: { jest: "29" } }), pkg({ devDependencies: { jest: "30" } })],
    ["package.json", pkg({}), scripts({ start: "node ." })],
    ["package.json", null, '{"name":"a"}'],
    ["pyproject.toml", "[project]\ndependencies = []", "[project]\ndependencies = ['pytest']"],
    ["setup.cfg", "[tool:pytest]\na = 1\n[options]\nb = 1", "[tool:pytest]\na = 1\n\n[options]\nb = 2"],
    ["Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\na = '2'\n[[bin]]\nname = 'b'"],
  ])("stays the same in %s (%#)", (path, before, after) => {
    expect(changesRunnerConfig(path, before, after)).toBe(false);
  });
});

describe("inline tests", () => {
  test.each([
    [
      "a.rs",
      "#[cfg(test)]\nmod tests {\n  fn a() { let _ = ('}', \"}\"); }\n  fn b() { TEST }\n}\nfn f<'a>() { CODE }",
    ],
    ["a.rs", "#[tokio::test]\nasync fn a() { TEST }\n#[cfg(not(test))]\nfn f() { CODE }"],
    ["a.rs", "#[cfg(test)]\nmod TEST;\nfn f() { CODE }"],
    ["a.rs", "/// CODE\n/// ```text\n/// CODE\n/// ```\n/// ```\n/// assert!(TEST);\n/// ```\nfn f() { CODE }"],
    ["a.ts", "if (import.meta.vitest) {\n  const { it } = import.meta.vitest;\n  it('}', () => TEST);\n}\nf(CODE);"],
    ["a.py", 'def f():\n    """CODE\n\n    >>> f()\n    TEST\n    """\n    return CODE\n'],
  ])("are told from the code around them in %s (%#)", (path, source) => {
    expect(changesInlineTests(path, source, source.replace("TEST", "other"))).toBe(true);
    expect(changesInlineTests(path, null, source)).toBe(true);
    expect(changesInlineTests(path, source, source.replaceAll("CODE", "other"))).toBe(false);
  });

  test("are not looked for in other languages", () => {
    expect(changesInlineTests("a.md", null, ">>> f()\n#[test]")).toBe(false);
  });
});
