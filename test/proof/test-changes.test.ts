import { expect, test } from "vitest";
import { onlyIn } from "../../daemon/proof/test-changes.ts";

const passing = (names: string[]) => names.map((name) => ({ file: "test_a.py", name, status: "passed" }));

test.each([
  ["a new row above others", ["t[args0-a]", "t[args1-b]"], ["t[args0-new]", "t[args1-a]", "t[args2-b]"], []],
  ["a row with another result", ["t[args0-a]"], ["t[args0-b]"], ["t[args0-a]"]],
  ["one of two rows that look alike", ["t[args0]", "t[args1]"], ["t[args0]"], ["t[args1]"]],
  ["another number as a parameter", ["t[1-2]"], ["t[1-3]"], ["t[1-2]"]],
  ["another number in a name", ["test_utf8"], ["test_utf16"], ["test_utf8"]],
])("which tests are gone after %s", (_, before, after, gone) => {
  expect(onlyIn(passing(before), passing(after)).map(({ name }) => name)).toEqual(gone);
});
