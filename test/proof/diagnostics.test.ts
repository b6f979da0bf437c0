// A check that fails already: what its output says before a change, and after.
import { expect, test } from "vitest";
import { newDiagnostics } from "../../daemon/proof/new-diagnostics.ts";
import { diagnosticsIn } from "../../daemon/proof/runners/diagnostics.ts";

const FILES = ["src/a.ts", "src/b.ts", "shop/a.py", "src/lib.rs", "cart/a.go"];
const added = (before, now, changed = FILES) =>
  newDiagnostics(diagnosticsIn(before, FILES, "."), diagnosticsIn(now, FILES, "."), changed).map(
    ({ message }) => message,
  );

const tsc = (line, message, file = "src/a.ts") => `${file}(${line},7): error TS2322: ${message}\n`;
const FORMATS = {
  tsc,
  "a task runner": (line, message) => `shop:typecheck: ${tsc(line, message)}`,
  ESLint: (line, message) => `src/a.ts\n  ${line}:7  error  ${message}  some-rule\n\n`,
  mypy: (line, message) => `shop/a.py:${line}: error: ${message}  [misc]\nshop/a.py:${line}: note: See line ${line}\n`,
  rustc: (line, message) => `error: ${message}\n --> src/lib.rs:${line}:5\n  |\n${line} | let x = 1;\n\n`,
  "go vet": (line, message) => `# shop/cart\n\u001b[31mcart/a.go:${line}:2: ${message}\u001b[0m\r\n`,
};

test.each(Object.entries(FORMATS))("%s: only what is new counts, wherever the old has moved", (_, print) => {
  const old = print(3, "The total is unused");
  expect(added(old, print(40, "The total is unused"))).toEqual([]);
  expect(added(old, print(1, "The rate is wrong") + old)).toEqual([expect.stringContaining("The rate is wrong")]);
  expect(added(old, old + print(9, "The total is unused"))).toHaveLength(1);
});

test("an old diagnostic stays old when its code moves to another file, or a name in it changes", () => {
  expect(added(tsc(3, "No 'total' here"), tsc(8, "No 'total' here", "src/b.ts"))).toEqual([]);
  expect(added(tsc(3, "No 'total' here"), tsc(3, "No 'sum' here"))).toEqual([]);
});

test("mending one fault does not pay for another", () => {
  expect(added(tsc(3, "The total is unused"), tsc(3, "The rate is wrong"))).toHaveLength(1);
});

test("a change is blamed for what it breaks in a file that it did not touch", () => {
  const old = tsc(3, "The total is unused");
  expect(added(old, old + tsc(1, "The rate is wrong", "src/b.ts"), ["src/a.ts"])).toHaveLength(1);
});

test("a new warning does not count beside errors", () => {
  const old = "src/a.ts\n  3:7  error  Unused  rule\n";
  expect(added(old, `${old}  9:1  warning  Long  rule\n`)).toEqual([]);
});
