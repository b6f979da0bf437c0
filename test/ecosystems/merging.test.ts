import { expect, test } from "vitest";
import { isRelockable, mergeList } from "../../daemon/ecosystems/merging.ts";

const json = (dependencies: object, indent: string | number = 2) =>
  `${JSON.stringify({ name: "shop", dependencies }, null, indent)}\n`;
/** Each side puts its line where the base has `@@`. */
const adding = (file: string, frame: string, ours: string, theirs: string) => {
  const filled = (text: string) => frame.replace("@@", text && `${text}\n`);
  return [mergeList(file, { base: filled(""), ours: filled(ours), theirs: filled(theirs) }), filled] as const;
};

test.each([
  ["requirements.txt", "flask\n@@", "attrs==23.1", "six>=1"],
  ["api/requirements-dev.txt", "@@", "pytest", "ruff"],
  ["pyproject.toml", '[project]\ndependencies = [\n    "flask",\n@@]\n', '    "attrs>=23",', '    "six",'],
  ["pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.10"\n@@', 'attrs = "^23"', 'six = "^1"'],
  ["Cargo.toml", '[dependencies]\nlog = "0.4"\n@@', 'itoa = "1"', 'serde = { version = "1" }'],
  ["go.mod", "module shop\n\nrequire (\n@@)\n", "\texample.test/a v1.0.0", "\texample.test/b v1.2.0 // indirect"],
  ["go.sum", "@@", "example.test/a v1.0.0 h1:x=", "example.test/a v1.1.0 h1:y="],
  ["Gemfile", 'gem "rack"\n@@', 'gem "json"', "gem 'rake', '~> 13'"],
  ["build.gradle.kts", "dependencies {\n@@}\n", '  implementation("a:b:1")', '  testImplementation("c:d:2")'],
  ["CHANGELOG.md", "# Changes\n\n@@- Old.\n", "- Tax.", "- Discounts."],
  ["docs/NEWS.rst", "@@", "* Tax.", "* Discounts."],
])("both additions to %s are kept", (file, frame, ours, theirs) => {
  const [merged, filled] = adding(file, frame, ours, theirs);
  expect([filled(`${ours}\n${theirs}`), filled(`${theirs}\n${ours}`)]).toContain(merged);
});

test.each([
  ["two versions of one package", "requirements.txt", "@@", "six==1.15", "Six==1.16"],
  ["a list that would lack a comma", "pyproject.toml", "[project]\ndependencies = [\n@@]\n", '  "attrs"', '  "six"'],
  ["a line that is no dependency", "Gemfile", "@@", 'gem "json"', "group :test do"],
  ["two values for one setting", "Cargo.toml", "[package]\n@@", 'edition = "2021"', 'edition = "2024"'],
  ["source code", "lib/changelog.js", "@@", "a();", "b();"],
  ["a lock file", "Cargo.lock", "@@", 'a = "1"', 'b = "1"'],
])("%s is left to the executor", (_, file, frame, ours, theirs) => {
  expect(adding(file, frame, ours, theirs)[0]).toBeNull();
});

test("a heading that both add to a changelog stands once, and Windows line ends stay", () => {
  const log = (...entries: string[]) => ["# Changes", ...entries, "## 1.0", ""].join("\r\n");
  const versions = { base: log(), ours: log("## Next", "- Tax."), theirs: log("## Next", "- Discounts.") };
  expect(mergeList("CHANGELOG.md", versions)).toBe(log("## Next", "- Tax.", "- Discounts."));
});

test("an entry that both reword is a real conflict", () => {
  expect(mergeList("CHANGELOG.md", { base: "- A.\n", ours: "- B.\n", theirs: "- C.\n" })).toBeNull();
});

test("package.json keeps its order and indentation, and an addition beside a removal", () => {
  const [base, ours, theirs] = [
    { m: "1", x: "1" },
    { m: "1", z: "1" },
    { a: "1", m: "1", x: "1" },
  ].map((one) => json(one, "\t"));
  expect(mergeList("package.json", { base, ours, theirs })).toBe(json({ a: "1", m: "1", z: "1" }, "\t"));
  expect(mergeList("package.json", { base: json({}), ours: json({ a: "1" }), theirs: json({ a: "2" }) })).toBeNull();
});

test("a lock file is made again only for a change that touched its manifest", () => {
  expect(isRelockable("package-lock.json", ["web/package.json", "package-lock.json"])).toBe(true);
  expect(isRelockable("package-lock.json", ["package-lock.json"])).toBe(false);
});
