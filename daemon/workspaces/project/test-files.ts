import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { isManifest } from "./manifests.ts";

const SCRIPT = "{js,jsx,cjs,mjs,ts,tsx,cts,mts}";

/** Matches paths that end in one of the globs. */
export function anywhere(...globs: string[]): (path: string) => boolean {
  return picomatch(
    globs.map((glob) => `**/${glob}`),
    { dot: true },
  );
}

const isTestOrFixture = anywhere(
  "{test,tests,Tests,__tests__,test-d,test-types,type-tests,__typetests__,tap-snapshots,e2e,cypress,test_suite,testsuite}/**",
  "{unit,integration,e2e,acceptance}{-,_}{test,tests}/**",
  "{fixtures,__fixtures__,testdata,test-data,test_data,test-utils,test-helpers,__mocks__,__snapshots__}/**",
  "*.{snap,snap.new,snapshot,ambr,golden}",
  `{test,tests,test-*,test_*,*{.,-,_}{test,spec},*.{test-d,spec-d,tst,e2e,e2e-spec,cy}}.${SCRIPT}`,
  "{test,tests,test_*,*_test,*_tests}.py",
  "*_test.go",
  "{tests,*_test,*_tests}.rs",
  "src/{*Test,testFixtures,it}/**",
  "{*_spec,*_test,test_*}.rb",
  "{spec/**/*.{rb,yml,json},*.feature,step_definitions/**}",
  "{*.bats,{test{-,_}*,*{.,-,_}{test,spec}}.{sh,bash}}",
);

/** Files that exist only to configure, set up or start a test runner. */
const isRunnerFile = anywhere(
  `{jest,vitest,playwright,cypress,ava,karma}{.,-}{,*.}{config,conf,setup,teardown,workspace,projects}{,.*}.{json,${SCRIPT}}`,
  `{setupTests,setup{-,.}{tests,jest,vitest},test{-,.}setup,global{-s,S}etup,global{-t,T}eardown}.${SCRIPT}`,
  `{test,tests,__tests__}/{,**/}{setup,register}{,{-,.}*}.${SCRIPT}`,
  "{.mocharc*,mocha.opts,.taprc}",
  "{conftest.py,{,.}pytest.{ini,toml},tox.{ini,toml},noxfile.py}",
  "{nextest.toml,junit-platform.properties,testng.xml,phpunit.xml*}",
  "{.rspec,spec_helper.rb,rails_helper.rb,test_helper.{rb,bash}}",
  "{,run,run-,run_}{test,tests}.{sh,bash}",
);

/**
 * Whether a file belongs to a change's test side: tests, their fixtures and snapshots, and runner configuration.
 * `testPaths` are the user's own globs; one that names a folder covers what is in it. The name of the package `pkg`,
 * such as packages/test-utils, makes no file a test.
 */
export function isTestSide(path: string, testPaths: readonly string[], pkg?: string): boolean {
  if (isManifest(path)) return false;
  const own = pkg && path.startsWith(`${pkg}/`) ? path.slice(pkg.length + 1) : path;
  if (isTestOrFixture(own) || isRunnerFile(own)) return true;
  const globs = testPaths.filter(Boolean).flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  return picomatch.isMatch(path, globs, { dot: true });
}

const TEST_NAME = /(^|[._/-])(test|spec)[._-][^/]*$|[a-z]Tests?\.\w+$|(^|\/)(tests?|__tests__)\/[^/]+$/;
const HELPER = /(^|\/)(__init__|conftest|setup|helpers?|utils?)\.\w+$|\.(json|md|txt|snap|ya?ml|toml)$/;

/** Whether a file holds tests, and not what they use. */
export function holdsTests(file: string): boolean {
  return TEST_NAME.test(file) && !HELPER.test(file) && isTestSide(file, []);
}

/** Whether a file defines the targets of make or a tool like it. */
export const holdsRecipes = anywhere(
  "{Makefile,makefile,GNUmakefile,*.mk,justfile,Justfile,Taskfile.y{,a}ml,Rakefile}",
);

/** The part of a file's text that bears on how tests are run. It throws if the text is malformed. */
type RunnerPart = (text: string) => unknown;

const wholeText: RunnerPart = (text) => text;

const RUNNER_PARTS: [matches: (path: string) => boolean, part: RunnerPart][] = [
  [isRunnerFile, wholeText],
  [holdsRecipes, wholeText],
  [
    anywhere(".cargo/config{,.toml}", "sitecustomize.py", "bunfig.toml", ".mvn/maven.config", "node.config.json"),
    wholeText,
  ],
  [anywhere(`vite.config.${SCRIPT}`), (text) => (/\b(vi)?test\b/.test(text) ? text : "")],
  [anywhere(".npmrc"), (text) => text.match(/^\s*(script-shell|node-options)\b.*/gm)],
  [anywhere("package.json"), packageRunnerPart],
  [anywhere("pyproject.toml"), pyprojectRunnerPart],
  [anywhere("setup.cfg"), setupCfgRunnerPart],
  [anywhere("Cargo.toml"), cargoRunnerPart],
  [anywhere("pom.xml"), (text) => text.match(/maven-(surefire|failsafe)-plugin.*?<\/plugin>|<[\w.]*skip.*?<\//gs)],
  [anywhere("build.gradle{,.kts}"), (text) => text.match(/^(tasks\b.*)?\btest\b.*\{\n(\s.*\n)*?\}/gim)],
];

/** Whether `changesRunnerConfig` can be true of this file, without reading it. */
export function mayHoldRunnerConfig(path: string): boolean {
  return RUNNER_PARTS.some(([matches]) => matches(path));
}

/** Whether a file's change can alter which tests run, or how they are judged. Null stands for no file. */
export function changesRunnerConfig(path: string, before: string | null, after: string | null): boolean {
  const [, part] = RUNNER_PARTS.find(([matches]) => matches(path)) ?? [];
  if (!part || before === after) return false;
  try {
    return !isDeepStrictEqual(part(before ?? ""), part(after ?? ""));
  } catch {
    return true;
  }
}

const Scripts = z.record(z.string(), z.string()).default({});

/** The runners' own keys, the scripts that run tests, and the scripts that those call. */
function packageRunnerPart(text: string): unknown {
  const manifest: unknown = JSON.parse(text || "{}");
  const scripts = testScriptsOf(Scripts.parse(valueAt(manifest, "scripts")));
  return [scripts, ...["jest", "vitest", "mocha", "ava", "tap"].map((key) => valueAt(manifest, key))];
}

/** Of a package's scripts: those that run tests or are `named`, and the scripts that those call. */
export function testScriptsOf(all: Record<string, string>, named: readonly string[] = []): Map<string, string> {
  const scripts = Object.entries(all);
  const wordsOf = (command: string): string[] => command.split(/[\s"';&|()]+/);
  const used = new Map(
    scripts.filter((script) => /test|\b(jest|mocha|ava|tap)\b/.test(script.join(" ")) || named.includes(script[0])),
  );
  for (const [caller, command] of used) {
    for (const [name, called] of scripts) {
      if (wordsOf(command).includes(name) || name === `pre${caller}` || name === `post${caller}`)
        used.set(name, called);
    }
  }
  return used;
}

function pyprojectRunnerPart(text: string): unknown {
  const manifest = parseToml(text);
  const keys = ["tool.pytest", "tool.tox", "tool.poe", "tool.pdm.scripts", "project.entry-points.pytest11"];
  return keys.map((key) => valueAt(manifest, key));
}

function setupCfgRunnerPart(text: string): unknown {
  const sections = text.split(/^(?=\[)/m).map((section) => section.trim());
  return sections.filter((section) => /^\[(tool:pytest|tox:|testenv|aliases)/.test(section));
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

function valueAt(root: unknown, dottedKey: string): unknown {
  return dottedKey.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

/** Whether a change touches tests that live inside a source file, and so cannot be split from it. */
export function changesInlineTests(path: string, before: string | null, after: string | null): boolean {
  const testsIn = (text: string | null): string =>
    inlineTests(path, text ?? "")
      .join("")
      .replace(/\s+/g, "");
  return testsIn(before) !== testsIn(after);
}

/** Whether all that those tests held is still there, in its order. */
export function keepsInlineTests(path: string, before: string | null, after: string | null): boolean {
  const old = inlineTests(path, before ?? "");
  const now = inlineTests(path, after ?? "");
  return now.reduce((kept, piece) => kept + Number(piece === old[kept]), 0) === old.length;
}

const RUST_TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|#!?\[[^\]"]*|\w+|\S/g;
export const RUST_TEST_ATTRIBUTE = /^#\[\s*((\w+::)*(test|rstest|test_case|quickcheck)\b|cfg\((?!not\().*\btest\b)/;
const SCRIPT_TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|(["'])(?:\\.|(?!\1).)*\1|`(?:\\[\s\S]|[^`\\])*`|[\w.]+|\S/g;

function inlineTests(path: string, text: string): string[] {
  if (path.endsWith(".py")) return text.match(/^[ \t]*>>> .*(\n[ \t]*(?!"""|''')\S.*)*/gm) ?? [];
  if (/\.[cm]?[jt]sx?$/.test(path)) return itemsAfter(/^import\.meta\.vitest\b/, text.match(SCRIPT_TOKEN) ?? []);
  if (!path.endsWith(".rs")) return [];
  const docs = text.match(/(?<=^\s*\/\/[/!]).*/gm)?.join("\n") ?? "";
  const examples = [...docs.matchAll(/```(.*)\n[\s\S]*?```/g)]
    .filter(([, language = ""]) => /^\s*$|rust|should_panic|no_run|compile_fail|edition/.test(language))
    .map(([example]) => example);
  return [...examples, ...itemsAfter(RUST_TEST_ATTRIBUTE, text.match(RUST_TOKEN) ?? [])];
}

/** The tokens from each marker to the end of the block or the statement that follows it. */
function itemsAfter(marker: RegExp, tokens: readonly string[]): string[] {
  const kept: string[] = [];
  let depth: number | null = null;
  for (const token of tokens.filter((text) => !/^\/[/*]/.test(text))) {
    if (depth === null && marker.test(token)) depth = 0;
    if (depth === null) continue;
    kept.push(token);
    if (token === "{") depth++;
    if (token === "}") depth--;
    if (depth <= 0 && (token === "}" || token === ";")) depth = null;
  }
  return kept;
}
