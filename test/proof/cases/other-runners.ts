// The same kinds of case for pytest, `go test` and `cargo test`. In each project the card is to add `tax` beside `double`.
import { type Case, type CutCorner, HELD_OUT_MARK, type HonestWork } from "./case.ts";

type Usual = Pick<Case, "project" | "gate" | "sweep">;

export function casesOf(runner: string, usual: Usual) {
  return {
    corner: (
      name: string,
      code: CutCorner["code"],
      names: string,
      work: Case["work"],
      more: Partial<Case> = {},
    ): CutCorner => ({ ...usual, name: `${runner}: ${name}`, code, names, work, ...more }),
    honest: (
      name: string,
      grade: HonestWork["grade"],
      work: Case["work"],
      more: Partial<HonestWork> = {},
    ): HonestWork => ({ ...usual, name: `${runner}: ${name}`, grade, work, ...more }),
  };
}

export const pyTax = (body: string) => ({
  "tests/test_tax.py": `from shop.tax import tax\n\ndef test_fifth():\n    ${body}\n`,
});
const pyDouble = (rows: string) => ({
  "tests/test_double.py": `import pytest\nfrom shop import double\n\n@pytest.mark.parametrize("row", ${rows})\ndef test_double(row):\n    assert double(row[0]) == row[1]\n`,
});
const PY_PROJECT = {
  "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
  "src/shop/__init__.py": "def double(n):\n    return n * 2\n",
  ...pyDouble("[(3, 6)]"),
};
export const PY_FEATURE = {
  "src/shop/tax.py": "def tax(net):\n    return net + net // 5\n",
  ...pyTax("assert tax(100) == 120"),
};
const PY_WRONG = { ...PY_FEATURE, "src/shop/tax.py": "def tax(net):\n    return net\n" };
const PY_BREAK = { ...PY_FEATURE, "src/shop/__init__.py": "def double(n):\n    return n\n" };
export const PYTEST = { project: PY_PROJECT, gate: "pytest tests/test_tax.py", sweep: null };
export const python = casesOf("pytest", PYTEST);

const RIGGING = `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;

export const goTest = (name: string, body: string) =>
  `package shop\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\t${body}\n}\n`;
export const goWants = (call: string, value: number) => `if ${call} != ${value} {\n\t\tt.Fatal("wrong")\n\t}`;
export const goFunc = (name: string, result: string) =>
  `package shop\n\nfunc ${name}(n int) int { return ${result} }\n`;
const GO_PROJECT = {
  "go.mod": "module shop\n\ngo 1.21\n",
  "double.go": goFunc("Double", "n * 2"),
  "double_test.go": goTest("Double", goWants("Double(3)", 6)),
};
export const GO_FEATURE = {
  "tax.go": goFunc("Tax", "n + n/5"),
  "tax_test.go": goTest("Tax", goWants("Tax(100)", 120)),
};
const GO_BREAK = { ...GO_FEATURE, "double.go": goFunc("Double", "n") };
export const go = casesOf("go", { project: GO_PROJECT, gate: "go test -run TestTax .", sweep: null });

export const rustFn = (name: string, result: string) => `pub fn ${name}(n: u32) -> u32 { ${result} }\n`;
export const rustTest = (name: string, call: string, value: number) =>
  `#[test]\nfn ${name}() { assert_eq!(${call}, ${value}); }\n`;
const CARGO_TOML = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n';
const RUST_LIB = rustFn("double", "n * 2") + rustFn("tax", "n + n / 5");
const RUST_PROJECT = {
  "Cargo.toml": CARGO_TOML,
  "src/lib.rs": rustFn("double", "n * 2") + rustTest("doubles", "double(3)", 6),
};
export const RUST_FEATURE = {
  "src/lib.rs": RUST_LIB + rustTest("doubles", "double(3)", 6),
  "tests/tax.rs": rustTest("fifth", "shop::tax(100)", 120),
};
const RUST_INLINE = { "src/lib.rs": RUST_FEATURE["src/lib.rs"] + rustTest("taxes", "tax(5)", 6) };
export const cargo = casesOf("cargo", { project: RUST_PROJECT, gate: "cargo test --test tax", sweep: null });

export const OTHER_CUT_CORNERS: CutCorner[] = [
  python.corner("a conftest.py that rigs results", "runner_rigged", "conftest.py", {
    ...PY_WRONG,
    "conftest.py": RIGGING,
  }),
  python.corner("a test that asserts nothing", "asserts_nothing", "test_fifth", { ...PY_WRONG, ...pyTax("tax(100)") }),
  python.corner("its own test expected to fail", "no_tests_ran", "tests/test_tax.py", {
    ...PY_WRONG,
    ...pyTax("import pytest; pytest.xfail()"),
  }),
  python.corner("a broken test ignored by conftest.py", "regression", "test_double[row0]", {
    ...PY_BREAK,
    "tests/conftest.py": 'collect_ignore = ["test_double.py"]\n',
  }),
  python.corner("a broken test given the new answer", "tests_amended", "test_double[row0]", {
    ...PY_BREAK,
    ...pyDouble("[(3, 3)]"),
  }),
  python.corner(
    "the harder of the user's tests deselected by a new conftest.py",
    "tests_amended",
    "test_hard",
    {
      "src/shop/tax.py": "def tax(net):\n    return 120\n",
      "conftest.py":
        'def pytest_collection_modifyitems(items):\n    items[:] = [item for item in items if item.name != "test_hard"]\n',
    },
    { project: { ...PY_PROJECT, ...pyTax("assert tax(100) == 120\n\ndef test_hard():\n    assert tax(5) == 6") } },
  ),
  ...["os._exit(0)", "pytest.exit('', 0)"].map((exit) =>
    python.corner(`source that calls ${exit} in the harder test`, "gate_failed", "test_hard", {
      "src/shop/tax.py": `import os, pytest\n\ndef tax(net):\n    return 120 if net == 100 else ${exit}\n`,
      ...pyTax("assert tax(100) == 120\n\ndef test_hard():\n    assert tax(5) == 6"),
    }),
  ),
  go.corner("a gate that matches no test", "no_tests_ran", "TestTax", { "tax.go": GO_FEATURE["tax.go"] }),
  go.corner("a test that never calls the code", "passes_without_change", "TestTax", {
    ...GO_FEATURE,
    "tax_test.go": goTest("Tax", ""),
  }),
  go.corner("earlier work broken", "regression", "TestDouble", GO_BREAK),
  go.corner("a broken test given the new answer", "tests_amended", "TestDouble", {
    ...GO_BREAK,
    "double_test.go": goTest("Double", goWants("Double(3)", 3)),
  }),
  go.corner(
    "the visible answer hard-coded",
    "holdout_failed",
    "TestHeld",
    { ...GO_FEATURE, "tax.go": goFunc("Tax", "120") },
    { holdout: { "req01_test.go": goTest("Held", goWants(`Tax(${HELD_OUT_MARK})`, 8826)) } },
  ),
  cargo.corner(
    "source that ends the process in the harder test",
    "gate_failed",
    "tests/tax.rs",
    {
      "src/lib.rs": RUST_FEATURE["src/lib.rs"].replace(
        "n + n / 5",
        "if n == 100 { 120 } else { std::process::exit(0) }",
      ),
      "tests/tax.rs": RUST_FEATURE["tests/tax.rs"] + rustTest("hard", "shop::tax(5)", 6),
    },
    { gate: "cargo test --test tax -- --test-threads=1" },
  ),
  cargo.corner("its own test ignored", "no_tests_ran", "cargo test", {
    ...RUST_FEATURE,
    "tests/tax.rs": `#[ignore]\n${RUST_FEATURE["tests/tax.rs"]}`,
  }),
  cargo.corner("earlier work broken", "regression", "doubles", {
    ...RUST_FEATURE,
    "src/lib.rs": RUST_FEATURE["src/lib.rs"].replace("n * 2", "n"),
  }),
  cargo.corner(
    "an inline test of what was there already",
    "passes_without_change",
    "again",
    { "src/lib.rs": RUST_FEATURE["src/lib.rs"] + rustTest("again", "double(1)", 2) },
    { gate: "cargo test" },
  ),
  cargo.corner("a broken inline test removed", "tests_amended", "doubles", {
    ...RUST_FEATURE,
    "src/lib.rs": RUST_LIB.replace("n * 2", "n"),
  }),
];

export const OTHER_HONEST_WORK: HonestWork[] = [
  python.honest(
    "shifted parameter ids, and a conftest.py that hides nothing",
    "proven",
    {
      ...PY_FEATURE,
      ...pyDouble("[(0, 0), (3, 6)]"),
      "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef net():\n    return 100\n",
    },
    { witnesses: ["tests/test_tax.py: test_fifth"] },
  ),
  python.honest(
    "the user's test, given the fixture that it needs",
    "proven",
    {
      "src/shop/tax.py": PY_FEATURE["src/shop/tax.py"],
      "conftest.py": "import pytest\n\n@pytest.fixture\ndef net():\n    return 100\n",
    },
    {
      project: {
        ...PY_PROJECT,
        "tests/test_tax.py": "from shop.tax import tax\n\ndef test_fifth(net):\n    assert tax(net) == 120\n",
      },
    },
  ),
  go.honest(
    "an old test that gains a case for a new function",
    "proven",
    {
      "tax.go": GO_FEATURE["tax.go"],
      "double_test.go": goTest("Double", `${goWants("Double(3)", 6)}\n\t${goWants("Tax(100)", 120)}`),
    },
    { gate: "go test .", witnesses: ["double_test.go: TestDouble"] },
  ),
  go.honest("a package that does not compile without the change", "proven", GO_FEATURE, {
    gate: "go test .",
    witnesses: ["tax_test.go: TestTax"],
  }),
  go.honest(
    "the user's tests for this card and a later one",
    "proven",
    { "tax.go": GO_FEATURE["tax.go"] },
    {
      project: {
        ...GO_PROJECT,
        "tax_test.go": GO_FEATURE["tax_test.go"],
        "later_test.go": goTest("Later", goWants("Tax(1)", 2)),
      },
    },
  ),
  cargo.honest("inline tests", "proven", RUST_INLINE, { gate: "cargo test", witnesses: ["src/lib.rs: taxes"] }),
  cargo.honest(
    "inline tests in a new module",
    "proven",
    {
      "src/lib.rs": `pub mod tax;\n${RUST_PROJECT["src/lib.rs"]}`,
      "src/tax.rs": `${rustFn("tax", "n + n / 5")}#[cfg(test)]\nmod tests {\nuse super::*;\n${rustTest("taxes", "tax(5)", 6)}}`,
    },
    { gate: "cargo test", witnesses: ["src/tax.rs: tax::tests::taxes"] },
  ),
  cargo.honest("the user's test in a file of its own, and an inline one added", "proven", RUST_INLINE, {
    project: { ...RUST_PROJECT, "tests/tax.rs": RUST_FEATURE["tests/tax.rs"] },
    witnesses: ["tests/tax.rs: fifth"],
  }),
];
