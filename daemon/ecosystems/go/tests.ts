import path from "node:path";
import { asArguments, takesArguments } from "../common/commands.ts";
import { observingTests } from "../common/reader.ts";
import { CANARY_REASON, withTestAt } from "../common/test-text.ts";
import type { Runners, Tests } from "../ecosystem.ts";
import { readGo } from "./reader.ts";

export const GO_TESTS: Tests = {
  files: ["*_test.go"],
  selectsByName: (words) => words.some((word) => /^-(test\.)?run(=|$)/.test(word)),
  gateFor(_, tests, sweep) {
    if (!takesArguments(sweep) || !sweep.startsWith("go test")) return null;
    const folders = tests.map((file) => `./${path.dirname(file)}`);
    return tests.every((file) => file.endsWith(".go")) ? `go test ${asArguments(folders)}` : null;
  },
};

export const GO_RUNNERS: Runners = {
  readers: { go: readGo },
  shims: (probes) => [{ programs: ["go"], script: observingTests(probes, "go-shim") }],
  withCanary({ file, source, name, runners }) {
    if (!file.endsWith("_test.go") || !runners.includes("go")) return null;
    // Imports cannot be appended, and a file of examples has none of `testing`. An example needs none.
    const test = /^\s*(import\s+)?"testing"/m.test(source)
      ? `func Test_${name}(t *testing.T) {\n\tt.Fatal(${CANARY_REASON})\n}`
      : `func Example_${name}() {\n\t// Output: ${CANARY_REASON}\n}`;
    return withTestAt(source, source.length, test);
  },
};
