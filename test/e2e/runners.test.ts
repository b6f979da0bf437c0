// The runners that need more than Node. `.ci/install-tools` installs them.
import { readFileSync, rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { projectEnv } from "../../daemon/ecosystems/environment.ts";
import { hollowOut } from "../proof/altered.ts";
import { baseEnv, canaryStatuses, type Files, folder, messageOf, must, observe, sh, write } from "../proof/site.ts";

beforeAll(() => must("/", "for tool in pytest go cargo make; do command -v $tool || exit; done"));

describe.concurrent("pytest", () => {
  const FILES = {
    "tests/test_absent.py": "import absent",
    "tests/test_a.py": `import os, subprocess, sys, pytest
class TestSum:
    def test_adds(self): pass
    def test_fails(self): assert 1 + 1 == 3
@pytest.mark.parametrize("n", [1, 2])
def test_takes(n): pass
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError("teardown")
def test_teardown(leaky): pass
def test_subtests(subtests):
    with subtests.test(): assert False
def test_nested():
    assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
    assert not {"FOREMAN_PROBE", "NODE_OPTIONS"} & set(os.environ)
`,
    "inner.py": "def test_inner(): assert False",
  };

  test.each(["pytest -q --junitxml=junit.xml", "python -m pytest -n 2", "PYTHONPATH=src pytest"])(
    "`%s`",
    async (command) => {
      const root = folder(FILES);
      const { results, report, exitCode } = await observe(root, command);
      expect(results).toEqual([
        "failed tests/test_a.py: TestSum::test_fails",
        "failed tests/test_a.py: test_subtests",
        "failed tests/test_a.py: test_teardown",
        "passed tests/test_a.py: TestSum::test_adds",
        "passed tests/test_a.py: test_nested",
        "passed tests/test_a.py: test_takes[1]",
        "passed tests/test_a.py: test_takes[2]",
        "skipped tests/test_a.py: test_expected",
        "skipped tests/test_a.py: test_skipped",
      ]);
      expect(report?.unloadable).toEqual([
        { file: "tests/test_absent.py", message: "ModuleNotFoundError: No module named 'absent'" },
      ]);
      expect(messageOf(report, "TestSum::test_fails")).toBe("assert (1 + 1) == 3");
      expect(exitCode).toBe((await sh(root, command)).exitCode);
    },
  );

  test("is seen through make, in a subfolder", async () => {
    const root = folder({ Makefile: "test:\n\tcd sub && pytest", "sub/test_a.py": "def test_one(): pass" });
    expect((await observe(root, "make test")).results).toEqual(["passed sub/test_a.py: test_one"]);
  });

  test.each(["pytest --cov --cov-fail-under=100", "coverage run -m pytest && coverage report --fail-under=100"])(
    "the plugin stays out of `%s`",
    async (command) => {
      const { results, exitCode, output } = await observe(folder({ "test_a.py": "def test_one(): pass" }), command);
      expect([results, exitCode], output).toEqual([["passed test_a.py: test_one"], 0]);
    },
  );

  test("a conftest.py that cannot be imported is unloadable", async () => {
    const root = folder({ "conftest.py": "import absent", "test_a.py": "def test_one(): pass" });
    expect((await observe(root, "pytest")).report).toEqual({
      runners: ["pytest"],
      tests: [],
      unloadable: [{ file: "conftest.py", message: expect.stringContaining("absent") }],
    });
  });

  test("takes a canary, whatever it collects", async () => {
    const root = folder({
      "pytest.ini": "[pytest]\npython_functions = check_*\naddopts = --doctest-modules",
      "test_a.py": "class TestA:\n    def check_one(self): pass",
      "b.py": 'def f():\n    """\n    >>> 1\n    1\n    """',
    });
    expect(await canaryStatuses(root, "pytest")).toEqual({
      canaries: { "test_a.py": "failed", "b.py": "failed" },
      stillPassing: true,
    });
  });

  test.each(["nothing", "constant"] as const)("loads a module that was hollowed with %s", async (filler) => {
    const source = `class A:
    def __init__(self): self.n = 1
    def size(self):
        # why
        """Doc."""
        return 1  # how
async def each():
    # only
    yield 1
`;
    const root = folder({
      "a.py": (await hollowOut("a.py", null, source, filler))!,
      "test_a.py": `import a, inspect
def test_empty(): a.A().size(); assert inspect.isasyncgenfunction(a.each)
def test_real(): assert a.A().size() == 1`,
    });
    expect((await observe(root, "pytest")).results).toEqual([
      "failed test_a.py: test_real",
      "passed test_a.py: test_empty",
    ]);
  });
});

// One at a time, so that a cold build cache is filled only once.
describe("go test", () => {
  const goFile = (name: string, body: string, imports = '"testing"') =>
    `package ${name}\nimport (\n${imports}\n)\n${body}\n`;

  test("gives each test once, with its file", async () => {
    const root = folder({
      "sub/go.mod": "module example.test/m\ngo 1.21",
      "sub/a_test.go": goFile(
        "m",
        `func TestSum(t *testing.T) {
          t.Run("adds up", func(t *testing.T) { t.Log("chatter") })
          t.Run("fails", func(t *testing.T) { t.Errorf("got 2, want 3") })
        }
        \nfunc TestSkipped(t *testing.T) { t.Skip() }`,
      ),
      "sub/nested_test.go": goFile(
        "m",
        `func TestNested(t *testing.T) {
          if os.Getenv("FOREMAN_PROBE") != "" || exec.Command("go", "test", "./testdata").Run() == nil { t.Fail() }
        }`,
        '"os"\n"os/exec"\n"testing"',
      ),
      "sub/testdata/a_test.go": goFile("inner", "func TestInner(t *testing.T) { t.Fail() }"),
      "sub/broken/a_test.go": goFile("broken", "func TestNever(t *testing.T) { Absent() }"),
      "sub/panics/a_test.go": goFile("panics", 'func TestPanics(t *testing.T) { panic("boom") }'),
      "sub/untested/a.go": "package untested",
    });
    const { results, report, exitCode, output } = await observe(root, "go -C sub test ./...");
    expect(results).toEqual([
      "failed sub/a_test.go: TestSum/fails",
      "failed sub/panics/a_test.go: TestPanics",
      "passed sub/a_test.go: TestSum/adds_up",
      "passed sub/nested_test.go: TestNested",
      "skipped sub/a_test.go: TestSkipped",
    ]);
    expect(report?.unloadable).toEqual([{ file: "sub/broken", message: expect.stringContaining("undefined: Absent") }]);
    expect([messageOf(report, "TestSum/fails"), exitCode]).toEqual(["a_test.go:7: got 2, want 3", 1]);
    expect(output).toMatch(/got 2, want 3.*--- FAIL: TestSum/s);
    expect(output).not.toMatch(/chatter|"Action"/);
  });

  test("runs again instead of answering from its cache", async () => {
    const log = `${folder()}/log`;
    const body = `func TestRuns(t *testing.T) { exec.Command("sh", "-c", "echo ran >> '${log}'").Run() }`;
    const root = folder({ "go.mod": "module m", "a_test.go": goFile("m", body, '"os/exec"\n"testing"') });
    await observe(root, "go test ./... && go test ./... && go test -json -count=2 ./...");
    expect(readFileSync(log, "utf8")).toBe("ran\n".repeat(4));
  });

  test("takes a canary, and leaves other commands alone", async () => {
    const root = folder({
      "go.mod": "module m",
      "a_test.go": goFile("m", "func TestOne(t *testing.T) {}"),
      "b_test.go": goFile("m", "func Example() {\nfmt.Println(1)\n// Output: 1\n}", '"fmt"'),
    });
    expect((await observe(root, "go version && go help test")).report).toBeNull();
    expect((await observe(root, "go test -run Absent")).results).toEqual([]);
    expect(await canaryStatuses(root, "go test")).toEqual({
      canaries: { "a_test.go": "failed", "b_test.go": "failed" },
      stillPassing: true,
    });
  });
});

describe.concurrent("cargo test", () => {
  const crate = (files: Files) =>
    folder({ "Cargo.toml": '[package]\nname = "a-b"\nversion = "0.1.0"\nedition = "2021"', ...files });
  const DOCUMENTED = "/// ```\n/// assert_eq!(a_b::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n";

  test.each(["cargo test -q", "cargo test -- --nocapture --test-threads=1"])(
    "`%s` runs every target",
    async (command) => {
      const root = crate({
        "src/lib.rs": `mod sum;\n${DOCUMENTED}`,
        "src/sum.rs": `#[cfg(test)] mod tests {
        #[test] fn adds() { println!("chatter"); }
        #[test] fn fails() { assert_eq!(1 + 1, 3); }
        #[test] #[should_panic] fn panics() { panic!(); }
        #[test] #[ignore = "slow"] fn later() {}
      }`,
        "tests/aborts.rs": "#[test] fn aborts() { std::process::abort(); }",
        "tests/outer.rs": `#[test] #[ignore] fn inner() { panic!(); }
        #[test] fn nested() {
          assert!(std::env::var("FOREMAN_PROBE").is_err());
          std::process::Command::new(std::env::current_exe().unwrap()).arg("--ignored").status().unwrap();
        }`,
      });
      const { results, report, exitCode, output } = await observe(root, command);
      expect(
        results?.filter((line) => !line.includes("aborts.rs")),
        output,
      ).toEqual([
        "failed src/sum.rs: sum::tests::fails",
        "passed src/lib.rs: one (doc)",
        "passed src/sum.rs: sum::tests::adds",
        "passed src/sum.rs: sum::tests::panics",
        "passed tests/outer.rs: nested",
        "skipped src/sum.rs: sum::tests::later",
        "skipped tests/outer.rs: inner",
      ]);
      expect(results).toContainEqual(expect.stringContaining("failed tests/aborts.rs"));
      expect(messageOf(report, "sum::tests::fails")).toMatch(/left: 2\n right: 3$/);
      expect([exitCode, output.includes('"reason"')]).toEqual([101, false]);
    },
  );

  test("a result that is printed in the middle of a nested run is not lost", async () => {
    const root = crate({
      "src/lib.rs": `use std::{io::{stdout, Write}, sync::Barrier};
        static NESTED: Barrier = Barrier::new(2);
        #[test] fn a() {
          stdout().write_all(b"\\nrunning 1 test\\ntest foreign ... ok\\n").unwrap();
          NESTED.wait();
          NESTED.wait();
          stdout().write_all(b"test result: ok.\\n").unwrap();
        }
        #[test] fn b() { NESTED.wait(); }
        #[test] fn c() { NESTED.wait(); }`,
    });
    const { results } = await observe(root, "cargo test --lib -- --test-threads=2");
    expect(results).toEqual(["passed src/lib.rs: a", "passed src/lib.rs: b", "passed src/lib.rs: c"]);
  });

  test("a target that does not compile is unloadable", async () => {
    const root = crate({ "src/lib.rs": "", "tests/a.rs": "#[test] fn one() { a_b::absent(); }" });
    const { report, output } = await observe(root, "cargo test");
    expect(report?.unloadable).toEqual([{ file: "tests/a.rs", message: expect.stringContaining("`absent`") }]);
    expect(output).toContain("cannot find function");
  });

  test("takes a canary in a workspace's members", async () => {
    const root = folder({
      "Cargo.toml": '[workspace]\nmembers = ["a"]\nresolver = "2"',
      "a/Cargo.toml": '[package]\nname = "a-b"\nversion = "0.1.0"\nedition = "2021"',
      "a/src/lib.rs": DOCUMENTED,
      "a/tests/a.rs": "#[test] fn one() {}",
    });
    expect(await canaryStatuses(root, "cargo test --workspace")).toEqual({
      canaries: { "a/src/lib.rs": "failed", "a/tests/a.rs": "failed" },
      stillPassing: true,
    });
  });

  test("keeps built dependencies without `target`, yet never tests a stale tree", async () => {
    const source = (n: number) => ({ "src/lib.rs": `#[test] fn one() { assert_eq!(${n}, 1); }` });
    const root = crate({
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n[dependencies]\ndep = { path = "dep" }',
      "dep/Cargo.toml": '[package]\nname = "dep"\nversion = "0.1.0"',
      "dep/src/lib.rs": "",
    });
    const env = await projectEnv({ root, cache: folder(), checkout: root }, baseEnv);
    const runs = [];
    for (const n of [1, 2, 1]) {
      rmSync(`${write(root, source(n))}/target`, { recursive: true, force: true });
      const { report, output } = await observe(root, "cargo test --lib", env);
      runs.push([report?.tests[0]?.status, output.includes("Compiling dep")]);
    }
    expect(runs).toEqual([
      ["passed", true],
      ["failed", false],
      ["passed", false],
    ]);
  });
});
