import fc from "fast-check";
import { expect, test } from "vitest";
import { editYaml, parseAsText, toYaml } from "../../daemon/host/yaml-edit.ts";

const item = { body: "new" };

test.each([
  ["a comment after the value", "a:   old   # why\nb: 0x1F\n", ["a"], "new", "a: new # why\nb: 0x1F\n"],
  ["quotes", "a: 'old'\n", ["a"], "new", "a: 'new'\n"],
  ["an empty value", "a: # why\nb: 1\n", ["a"], "new", "a: new # why\nb: 1\n"],
  ["lines for a line", "a: old # why\nb: 1\n", ["a"], "x\ny", "a: |- # why\n  x\n  y\nb: 1\n"],
  ["a line for lines", "a: | # why\n  x\n  y\n# b\nb: 1\n", ["a"], "new", "a: new # why\n# b\nb: 1\n"],
  ["a new key", "l:\n    -   a: 1 # one\n# end\n", ["l", 0, "b"], "new", "l:\n  - a: 1 # one\n    b: new\n\n# end\n"],
  ["a new key in braces", "l: [{a: 1}]\n", ["l", 0, "b"], "x, y", 'l: [{a: 1, b: "x, y"}]\n'],
  ["no last line end", "a: 1", ["b"], "new", "a: 1\nb: new\n"],
  ["text that looks like a number", "a: old\nb: 007\n", ["a"], "2024", 'a: "2024"\nb: 007\n'],
  ["inside an alias", "a: &t {x: 1.0}\nb: *t # why\n", ["b", "x"], "new", "a: {x: 1.0}\nb: {x: new} # why\n"],
  ["a merged key", "a: &t {x: 1}\nb:\n  <<: *t\n", ["b", "x"], "new", "a: &t {x: 1}\nb:\n  <<: *t\n  x: new\n"],
  ["beside tags", "---\na: !!int 5\nb: !own x\n", ["c"], "new", "---\na: !!int 5\nb: !own x\nc: new\n"],
  ["an anchor", "a: &t old\nb: *t\n", ["a"], "new", "a: new\nb: old\n"],
])("setting a value: %s", (_, text, path, value, expected) => {
  expect(editYaml(text, { path, value })).toBe(expected);
});

test.each([
  [
    "a block list",
    "l:\n- body: old # one\n\n# z\nz: 1.50\n",
    "l:\n  - body: old # one\n  - body: new\n\n# z\nz: 1.50\n",
  ],
  ["an empty list", "l: [] # none\nz: 1\n", "l:\n  - body: new\n  # none\nz: 1\n"],
  ["a list in brackets", "l: [{body: old}]\n", "l: [{body: old}, {body: new}]\n"],
  ["no list", "z: |\n  text\n", "z: |\n  text\nl:\n  - body: new\n"],
  ["CRLF", "l:\r\n  - body: old\r\nz: 1\r\n", "l:\r\n  - body: old\r\n  - body: new\r\nz: 1\r\n"],
  ["a shared list", "l: &id001 []\nm: *id001\n", "l:\n  - body: new\nm: []\n"],
])("adding to %s", (_, text, expected) => {
  expect(editYaml(text, { path: ["l"], value: item, append: true })).toBe(expected);
});

test.each([
  ["the first", "l:\n  - a: 1 # one\n    b: |\n      - x\n  # two\n  - a: 2\n", 0, "l:\n  # two\n  - a: 2\n"],
  ["the last, with CRLF", "l:\r\n- a: 1\r\n-\r\n  a: 2\r\nz: 1\r\n", 1, "l:\r\n  - a: 1\r\nz: 1\r\n"],
  ["the only one", "l:\n  - a: 1\nz: 1\n", 0, "l: []\nz: 1\n"],
  ["the first in brackets", "l: [{a: 1}, {a: 2}]\n", 0, "l: [{a: 2}]\n"],
  ["the last in brackets", "l: [{a: 1}, {a: 2}]\n", 1, "l: [{a: 1}]\n"],
  ["one with an anchor", "l:\n  - a: &t old\n  - a: *t\n", 0, "l:\n  - a: old\n"],
])("removing %s", (_, text, remove, expected) => {
  expect(editYaml(text, { path: ["l"], remove })).toBe(expected);
});

test("a comment survives every edit, wherever it stands", () => {
  const lines = [
    "---",
    "a: old",
    "empty:",
    "later:",
    "  on the next line",
    "none: []",
    "flow: [",
    "  x,",
    "  {y: 1},",
    "  ]",
    "shared: &s",
    "  k: v",
    "copy: *s",
    "l:",
    "-",
    "  k: v",
    "- k: 'w'",
    "...",
  ];
  const edits = [
    ...["a", "empty", "later", "new"].flatMap((key) => ["new", "x\ny", null].map((value) => ({ path: [key], value }))),
    ...["empty", "none", "flow", "l"].map((key) => ({ path: [key], value: item, append: true })),
    ...["shared", "copy"].map((key) => ({ path: [key, "k"], value: "new" })),
  ];
  for (const [index, line] of lines.entries())
    for (const commented of [`${line} # mine`, `# mine\n${line}`, `${line}\n\n    # mine`]) {
      const text = `${lines.with(index, commented).join("\n")}\n`;
      for (const edit of edits) expect.soft(editYaml(text, edit), `${commented} ${edit.path}`).toContain("# mine");
    }
});

test("any text can be set and added, after any other, and reads back the same", () => {
  const pieces = [
    "a",
    " ",
    "\n",
    "\r\n",
    "\t",
    "#",
    ": ",
    "- ",
    "'",
    '"',
    "|",
    "---",
    "null",
    "12",
    "é",
    "\u001b",
    "[",
    "\\",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, text, text, fc.boolean(), (first, second, third, crlf) => {
      const start = `${toYaml({ c: [{ spec: first, l: [{ body: "old" }] }] })}  # kept\nz: 1.50\n`;
      let yaml: string | null = crlf ? start.replaceAll("\n", "\r\n") : start;
      yaml = editYaml(yaml, { path: ["c", 0, "spec"], value: second });
      for (const body of [second, third])
        yaml = editYaml(yaml!, { path: ["c", 0, "l"], value: { body }, append: true });
      yaml = editYaml(yaml!, { path: ["c", 0, "verify"], value: first });
      const l = ["old", second, third].map((body) => ({ body }));
      expect(parseAsText(yaml!).toJS()).toEqual({ c: [{ spec: second, l, verify: first }], z: "1.50" });
      expect(yaml).toContain("# kept");
    }),
    { seed: 5, numRuns: 300 },
  );
});
