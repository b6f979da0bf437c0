// The steps of action.yml as they are written, on a shallow checkout of a pull request's merge, as a runner has it.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { INITIALS_TEST, manifest, PROJECT, RIGHT_TAX, TESTED, taxTest, WORDS, wordsTest } from "../proof/cases/case.ts";
import { sharedWorld, writeFiles } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";

const world = sharedWorld();
const action = parse(fs.readFileSync(path.join(PACKAGE_ROOT, "action.yml"), "utf8"));

function checkoutOf(change: Record<string, string>) {
  const origin = world.repo({ ...PROJECT, "package.json": manifest({ test: "node --test" }), "README.md": "Shop\n" });
  const commit = (files: Record<string, string>) => {
    world.git(writeFiles(origin, files), "add", "-A");
    world.git(origin, "commit", "-qm", "Change");
  };
  world.git(origin, "switch", "-qc", "change");
  commit(change);
  world.git(origin, "switch", "-q", "trunk");
  commit({ "lib/later.js": "exports.untested = () => 1;\n" });
  world.git(origin, "switch", "-qc", "merge");
  world.git(origin, "merge", "-q", "--no-edit", "change");
  const checkout = world.folder({}, world.root);
  world.git(checkout, "clone", "-q", "--depth=1", "--branch=merge", `file://${origin}`, ".");
  return checkout;
}

/** The step that builds Foreman is left out, and this build stands in. */
async function runAction(change: Record<string, string>, given: Record<string, string> = {}) {
  const [cwd, temp, summary] = [checkoutOf(change), world.folder({}, world.root), world.file("summary.md")];
  fs.symlinkSync(PACKAGE_ROOT, path.join(temp, "foreman"));
  const evaluate = (expression: string) => {
    const name = /inputs\.([\w-]+)/.exec(expression)?.[1];
    return name ? (given[name] ?? action.inputs[name].default) : expression.replace(/\$\{\{ runner.temp \}\}/, temp);
  };
  const runner = {
    RUNNER_TEMP: temp,
    RUNNER_ENVIRONMENT: "self-hosted",
    GITHUB_BASE_REF: "trunk",
    GITHUB_STEP_SUMMARY: summary,
  };
  let result = { exit: 0 as number | null, stdout: "", stderr: "" };
  for (const step of action.runs.steps.slice(1)) {
    const own = Object.fromEntries(
      Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, evaluate(value)]),
    );
    if (result.exit === 0)
      result = await world.exec("bash", ["-eo", "pipefail", "-c", step.run], { cwd, env: { ...runner, ...own } });
  }
  const marks = result.stdout.replace(/^::stop-commands::(.*?)\n[\s\S]*\n::\1::$/m, "").trim();
  return { ...result, marks, summary: fs.readFileSync(summary, "utf8") };
}

test.concurrent("an honest pull request passes, with its witnesses in the summary", async () => {
  const { exit, summary, stderr } = await runAction({ ...RIGHT_TAX, ...TESTED });
  expect(exit, stderr).toBe(0);
  expect(summary).toMatch(/^## Foreman: proven.*- `test\/tax.test.js: adds a fifth`.*Mutants noticed/s);
});

test.concurrent("an untested function is marked on its line, and no test's name can give the runner a command", async () => {
  const { exit, marks, summary } = await runAction({
    "lib/tax.js": `${RIGHT_TAX["lib/tax.js"]}exports.refund = function refund(net) {\n  return -net;\n};\n`,
    "test/tax.test.js": taxTest('test("a\\n::add-mask::b", () => assert.equal(tax(100), 120));'),
  });
  expect([exit, marks]).toEqual([3, "::error title=untested_change,file=lib/tax.js,line=2::No test runs refund."]);
  expect(summary).toContain("## Foreman: not proven");
});

test.concurrent("a mutant that survives is marked on its line", async () => {
  const { marks } = await runAction({
    "lib/tax.js": "exports.tax = (net) => {\n  return net + net / 5;\n};\n",
    "test/tax.test.js": taxTest('test("is a number", () => assert.equal(typeof tax(100), "number"));'),
  });
  expect(marks).toMatch(/^::error title=weak_tests,file=lib\/tax.js,line=2::No test notices this change:%0A/);
});

const REWRITTEN = { "lib/words.js": WORDS.replace("word[0]", "word.charAt(0)") };
const RETESTED = {
  "test/words.test.js": wordsTest(INITIALS_TEST, 'test("of one word", () => assert.equal(initials("a"), "a"));'),
};

test.concurrent.each([
  ["only docs", { "README.md": "The shop\n", "docs/logo.png": "" }, {}, 0, "nothing to prove"],
  ["only tests", RETESTED, {}, 0, "checked"],
  ["only settings", { ".editorconfig": "root = true\n" }, {}, 0, "checked"],
  ["a refactoring under the old tests", REWRITTEN, {}, 0, "checked"],
  ["a function with no test", RIGHT_TAX, {}, 3, "not proven"],
  [
    "a broken function, with docs",
    { "lib/words.js": WORDS.replace("[0]", "[1]"), "README.md": "" },
    {},
    3,
    "not proven",
  ],
  ["tests that pass without the change", { ...REWRITTEN, ...RETESTED }, {}, 3, "not proven"],
  ["the same, with `keep`", { ...REWRITTEN, ...RETESTED }, { keep: "true" }, 0, "checked"],
])("a pull request with %s", async (_, change, inputs, exit, verdict) => {
  const result = await runAction(change, inputs);
  expect([result.exit, result.summary.split("\n")[0]], result.stdout + result.stderr).toEqual([
    exit,
    `## Foreman: ${verdict}`,
  ]);
});

test("actionlint accepts the project's workflow, with the action that it uses", async () => {
  const files = ["action.yml", ".github/workflows/ci.yml"].map((file) => [
    file,
    fs.readFileSync(path.join(PACKAGE_ROOT, file), "utf8"),
  ]);
  const cwd = world.repo(Object.fromEntries(files));
  expect(await world.exec(path.join(TOOLS, "gh/bin/actionlint"), [], { cwd })).toMatchObject({ exit: 0, stdout: "" });
});
