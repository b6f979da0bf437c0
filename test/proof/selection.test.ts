import { expect, test } from "vitest";
import { selectsTestsByName } from "../../daemon/ecosystems/commands.ts";

test.each([
  "pytest -k clamp",
  "python -m pytest -qk 'a or b' tests",
  "uv run pytest -m slow",
  "pytest 'tests/test_a.py::test_one'",
  "npx vitest run -t clamp",
  "vitest run a.test.ts:12",
  "npm test -- -t 'a b'",
  "jest --testNamePattern=clamp",
  "node --test --test-name-pattern=clamp",
  "go test ./... -run TestClamp",
  "cargo test clamp",
  "cargo +nightly test -p core -- --exact a::b",
  "cd sub && sh -c 'pytest -k one'",
])("`%s` selects tests by name", (command) => expect(selectsTestsByName(command)).toBe(true));

test.each([
  "python -m pytest -q tests/test_a.py",
  "make -k test",
  "docker run -t image true && npm test",
  "npm run test -- test/a.test.js",
  "node --test test/a.test.js",
  "go test -race ./...",
  "cargo test --test clamp -p core -- --nocapture --test-threads 1 > log 2>&1",
  "cargo test --features a | tee log",
])("`%s` does not", (command) => expect(selectsTestsByName(command)).toBe(false));
