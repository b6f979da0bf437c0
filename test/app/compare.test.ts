import { expect, test } from "vitest";
import { newErrors } from "../../daemon/app/compare.ts";

const view = (errors: string[], scripts: string[]) => ({
  errors,
  unreached: scripts.map((address) => ({ address, isScript: true })),
});
const SCRIPTS = ["cdn.example.test/npm/bootstrap@5/bundle.min.js", "example.test/recaptcha/api.js"];

test.each([
  ["ReferenceError: showFee is not defined", true],
  ["SyntaxError: Unexpected token '}'", true],
  ["TypeError: Cannot read properties of null (reading 'value')", true],
  ["ReferenceError: bootstrap is not defined", false],
  ["ReferenceError: grecaptcha is not defined", false],
  ["ReferenceError: $ is not defined", false],
  ["TypeError: Cannot read properties of undefined (reading 'Modal')", false],
])("on a page whose outside scripts do not load, %s counts: %s", (error, counts) => {
  const errors = [`Uncaught ${error}`];
  expect(newErrors(view([], SCRIPTS), view(errors, SCRIPTS))).toEqual(counts ? errors : []);
});

test("a script that the change adds may define any name", () => {
  const after = view(["Uncaught ReferenceError: twttr is not defined"], [...SCRIPTS, "example.test/widgets.js"]);
  expect(newErrors(view([], SCRIPTS), after)).toEqual([]);
});
