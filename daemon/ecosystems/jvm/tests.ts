import path from "node:path";
import { shellWord } from "../../../shared/util/text.ts";
import { takesArguments } from "../common/commands.ts";
import type { Unloadable } from "../common/report.ts";
import { CANARY_REASON, withTestAt } from "../common/test-text.ts";
import type { CanaryPlace, Runners, Tests } from "../ecosystem.ts";

/** A compiler's error as Maven prints it, as javac does under Gradle, and as Kotlin's does. */
const COMPILE_ERRORS = [
  /^\[ERROR\] (?:file:\/\/)?(\/.+?\.(?:java|kt)):\s?[[(]?\d+[,:]\s?\d+[\])]?:? (.*(?:\n {2}\S.*)*)/gm,
  /^(\/.+?\.java):\d+: error: (.*(?:\n {2}.*)*)/gm,
  /^e: (?:file:\/\/)?(\/.+?\.kt):\s?\(?\d+[,:]\s?\d+\)?:? (.*)/gm,
];

export const JVM_TESTS: Tests = {
  // They are known by their folders.
  files: [],
  runnerFiles: ["{junit-platform.properties,testng.xml}"],
  runnerParts: [
    [".mvn/maven.config", (text) => text],
    ["pom.xml", (text) => text.match(/maven-(surefire|failsafe)-plugin.*?<\/plugin>|<[\w.]*skip.*?<\//gs)],
    ["build.gradle{,.kts}", (text) => text.match(/^(tasks\b.*)?\btest\b.*\{\n(\s.*\n)*?\}/gim)],
  ],
  selectsByName: (words) => words.some((word) => /^(-D(it\.)?test|-Dgroups|--tests)(=|$)/.test(word)),
  hidesExitCode: /maven\.test\.failure\.ignore/,
  gateFor(_, tests, sweep) {
    if (!takesArguments(sweep) || !/^\S*mvnw? /.test(sweep)) return null;
    const names = tests.map((file) => path.parse(file).name);
    return `${sweep} ${shellWord(`-Dtest=${names.join(",")}`)} -Dsurefire.failIfNoSpecifiedTests=false`;
  },
};

/** Maven and Gradle write JUnit XML, so they need no probe. */
export const JVM_RUNNERS: Runners = {
  withoutCaches: ({ GRADLE_OPTS = "", MAVEN_OPTS = "" }) => ({
    GRADLE_OPTS: `${GRADLE_OPTS} -Dorg.gradle.caching=false`.trim(),
    MAVEN_OPTS: `${MAVEN_OPTS} -Dmaven.build.cache.enabled=false`.trim(),
  }),
  fromOutput: uncompiledFiles,
  withCanary,
};

/** They write no report for a file that they could not compile, so only their output tells. */
function uncompiledFiles(output: string): { runner: string; unloadable: Unloadable[] } | null {
  const unloadable = COMPILE_ERRORS.flatMap((pattern) => [...output.matchAll(pattern)]).map(
    ([, file = "", message = ""]) => ({ file: file.replaceAll("%20", " "), message }),
  );
  return unloadable.length > 0 ? { runner: "junit", unloadable } : null;
}

/** A test belongs in its file's class. */
function withCanary(place: CanaryPlace): string | null {
  const { file, source } = place;
  const test = /\.(java|kt)$/.test(file) ? failingJvmTest(place) : null;
  const classes = [...source.matchAll(/^(?:\w+ )*class (\w+)[^{]*\{/gm)];
  const opening = classes.find(([, name]) => name === path.parse(file).name);
  return test && opening ? withTestAt(source, opening.index + opening[0].length, test) : null;
}

/** A filter that names an inner class leaves the outer one out, so there is no canary beside an inner class's test. */
function failingJvmTest({ file, source, name, beside }: CanaryPlace): string | null {
  const [, framework] =
    /^import (org\.junit(?:\.jupiter\.api)?|org\.testng\.annotations|kotlin\.test)\.Test\b/m.exec(source) ?? [];
  if (!framework || beside.name.includes("$")) return null;
  return file.endsWith(".kt")
    ? `@${framework}.Test fun ${name}() { throw AssertionError(${CANARY_REASON}) }`
    : `@${framework}.Test public void ${name}() { throw new AssertionError(${CANARY_REASON}); }`;
}
