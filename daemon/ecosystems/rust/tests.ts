import path from "node:path";
import { parse as parseToml } from "smol-toml";
import { shellWord } from "../../../shared/util/text.ts";
import { takesArguments, wordsAfter } from "../common/commands.ts";
import { observingTests } from "../common/reader.ts";
import { valueAt } from "../common/tables.ts";
import { CANARY_REASON, withTestAt } from "../common/test-text.ts";
import type { Runners, Tests } from "../ecosystem.ts";
import { testPiecesOf } from "./inline-tests.ts";
import { readCargo } from "./reader.ts";

const CARGO_FLAG_WITH_VALUE =
  /^(-[pFjZ]|--(package|exclude|test|bin|example|bench|features|jobs|target|target-dir|profile|manifest-path|color|config|(message-)?format|test-threads|skip))$/;

export const RUST_TESTS: Tests = {
  files: ["{tests,*_test,*_tests}.rs"],
  runnerFiles: ["nextest.toml"],
  runnerParts: [
    [".cargo/config{,.toml}", (text) => text],
    ["Cargo.toml", cargoRunnerPart],
  ],
  inline: { file: /\.rs$/, piecesOf: testPiecesOf },
  selectsByName: (words) => hasCargoFilter(wordsAfter(words, /(^|\/)cargo$/)),
  gateFor(_, tests, sweep) {
    if (!takesArguments(sweep) || !sweep.startsWith("cargo test")) return null;
    if (!tests.every((file) => /(^|\/)tests\/[^/]+\.rs$/.test(file))) return null;
    return [sweep, ...tests.map((file) => `--test ${shellWord(path.parse(file).name)}`)].join(" ");
  },
};

export const RUST_RUNNERS: Runners = {
  readers: { cargo: readCargo },
  shims: (probes) => [{ programs: ["cargo"], script: observingTests(probes, "cargo-shim") }],
  withCanary({ file, source, name, beside, runners }) {
    if (!file.endsWith(".rs") || !runners.includes("cargo")) return null;
    // `cargo test --doc` runs nothing but doc tests.
    const test = beside.name.includes("(doc)")
      ? `/// \`\`\`\n/// panic!(${CANARY_REASON});\n/// \`\`\`\n#[allow(dead_code)]\nfn ${name}() {}`
      : `#[test]\nfn ${name}() {\n    panic!(${CANARY_REASON});\n}`;
    return withTestAt(source, source.length, test);
  },
};

function hasCargoFilter(args: readonly string[]): boolean {
  const at = args.findIndex((word) => word === "test" || word === "t");
  if (at < 0) return false;
  return args
    .slice(at + 1)
    .some(
      (word, index) =>
        word === "--ignored" || (!word.startsWith("-") && !CARGO_FLAG_WITH_VALUE.test(args[at + index] ?? "")),
    );
}

function cargoRunnerPart(text: string): unknown {
  const manifest = parseToml(text);
  const keys = ["test", "profile.test", "package.autotests", "workspace.default-members", "workspace.exclude"];
  const switches = [manifest.lib, manifest.bin]
    .flat()
    .map((target) => ["test", "doctest", "harness"].map((key) => valueAt(target, key)))
    .filter((values) => values.some((value) => value !== undefined));
  return [switches, ...keys.map((key) => valueAt(manifest, key))];
}
