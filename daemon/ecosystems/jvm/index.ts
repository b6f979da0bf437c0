// Java and Kotlin, with Maven or Gradle.

import { parse as parseToml } from "smol-toml";
import type { Env } from "../../../shared/util/env.ts";
import { captures, wordsOf } from "../common/patterns.ts";
import { firstVersionIn } from "../common/runtime.ts";
import { dependenciesInTable } from "../common/tables.ts";
import type { Ecosystem, WorkspaceLayout } from "../ecosystem.ts";
import { JVM_CHECKS, JVM_COMMANDS } from "./commands.ts";
import { GRADLE, JVM_HOME } from "./home.ts";
import { JAVA_LANGUAGE } from "./language.ts";
import { JVM_PROJECTS } from "./projects.ts";
import { JVM_RUNNERS, JVM_TESTS } from "./tests.ts";

export const JVM: Ecosystem = {
  projects: JVM_PROJECTS,
  installs: {
    manifests: wordsOf(`pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts libs.versions.toml
      gradle.lockfile gradle-wrapper.properties maven-wrapper.properties`),
    dependenciesIn,
    dependencyLine: /^\s*\w+[ (]["']([\w.-]+:[\w.-]+)/,
    commands: [/^(mvnw?( -\S+)* dependency:(resolve|go-offline)|gradlew?( -\S+)* dependencies)( -\S+)*$/],
    failedDownloads: [
      /^\[(ERROR|FATAL)\] .*(Could not transfer (artifact|metadata)|Cannot access .* in offline mode|failed to transfer from)/m,
      /^\s*> (Could not (GET|HEAD) '|No cached version .* offline mode)/m,
      /^\s+at org\.(gradle|apache\.maven)\.wrapper\.\w*Download|^(wget|curl): Failed to fetch /m,
    ],
  },
  leftovers: {
    caches: [".gradle/"],
    // Known by what their compilers leave.
    builtFolder: /^((?:.+\/)?(?:target\/(?=maven-status\/)|build\/(?=tmp\/compile|classes\/(?:java|kotlin)\/)))/,
  },
  environment: { variables },
  runtime: {
    name: "Java",
    programs: ["java"],
    versionArguments: ["-version"],
    managerNames: ["java"],
    wishes: [
      [".java-version", (text) => firstVersionIn(text)?.replace(/^1\./, "")],
      [".sdkmanrc", (text) => /^java=(\d+)/m.exec(text)?.[1]],
    ],
    homes: () => [
      [".sdkman/candidates/java", "bin"],
      [".jdks", "bin"],
      ["/usr/lib/jvm", "bin"],
      ["/Library/Java/JavaVirtualMachines", "Contents/Home/bin"],
    ],
    lineLength: 1,
    homeVariable: "JAVA_HOME",
  },
  home: JVM_HOME,
  commands: JVM_COMMANDS,
  tests: JVM_TESTS,
  runners: JVM_RUNNERS,
  checks: JVM_CHECKS,
  source: {
    files: /\.(java|kt)$/,
    silencers: {
      wholeFile: /^@file:Suppress\(|^\s*\/[/*]\s*CHECKSTYLE:\s?OFF/,
      resumes: /CHECKSTYLE:\s?ON/,
      oneLine: /@Suppress\w*\(|\/\/\s*(NOPMD|NOSONAR|CHECKSTYLE:\s?OFF)/,
    },
  },
  language: JAVA_LANGUAGE,
};

function dependenciesIn(name: string, text: string): string[] | null {
  if (name === "libs.versions.toml") return dependenciesInTable(parseToml(text));
  if (name === "pom.xml") return captures(text, /<dependency>.*?<artifactId>(.*?)</gs);
  return name.includes(".gradle") ? captures(text, /['"]([\w.-]+:[\w.-]+)[:'"]/g) : null;
}

/** A Gradle daemon would be shared between commands, and ended with the one that started it. */
function variables({ paths }: WorkspaceLayout, { GRADLE_OPTS = "" }: Env): Env {
  return paths.some((file) => GRADLE.test(file))
    ? { GRADLE_OPTS: `${GRADLE_OPTS} -Dorg.gradle.daemon=false`.trim() }
    : {};
}
