import { oneLine } from "../../../shared/util/text.ts";
import type { Call, Commands, Script } from "../common/commands.ts";
import { argumentsOf, asSeveral, commandOf, valuesFor } from "../common/commands.ts";
import { textIn } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import type { Checks } from "../ecosystem.ts";

const MAVEN_OPTIONS = /^(-[fPsTDl]|-pl|-rf|--(file|settings|projects|threads|activate-profiles|define))$/;
const GRADLE_OPTIONS = /^(-[xpPDI]|--(exclude-task|project-dir|console|warning-mode|tests|max-workers))$/;
/** From these phases on, Maven runs the tests. */
const AFTER_TESTS = /^(package|integration-test|verify|install)$/;

export const JVM_COMMANDS: Commands = {
  kinds: [
    [
      "publish",
      /^(mvnw?|gradlew?) (.* )?:?([\w:-]*:)?(deploy|site-deploy|release:\w+|release|publish\w*|upload\w*|sonar\S*|jib\S*|coveralls\S*|docker\S*)( |$)/,
    ],
    ["serve", /^(mvnw?|gradlew?) (.* )?(spring-boot:run|bootRun|run|jmh)( |$)/],
    ["install", /^(mvnw? (.* )?dependency:(resolve|go-offline)|gradlew? (.* )?dependencies)( |$)/],
    ["idle", /^(java|javac|mvnw?|gradlew?) (-v|--?version|--stop)$/],
    ["build", /^(mvnw? .*-D(skipTests|maven\.test\.skip)|gradlew? .*(-x|--exclude-task) test)\b/],
    ["tests", /^(mvnw?|gradlew?) (.* )?(\S*:)?(\w*[tT]est|package|verify|install|build|check)( |$)/],
    ["build", /^(mvnw?|gradlew?) (.* )?(\S*:)?(assemble\w*|(test-)?compile\w*|classes|jar|javadoc|dokka\w*|site)( |$)/],
    ["lint", /^(mvnw?|gradlew?) (.* )?(\S*:)?(\w*[cC]heck\w*|\w*[lL]int\w*|detekt\w*|validate)( |$)/],
  ],
  expand: (call) => (/^mvnw?$/.test(call.words[0] ?? "") ? mavenParts(call) : gradleParts(call)),
  programs: ["gradle", "mvn"],
};

export const JVM_CHECKS: Checks = {
  linters: [],
  settings: ["checkstyle*.xml"],
  actions: {
    "gradle/gradle-build-action": (inputs) => (inputs.arguments ? `./gradlew ${oneLine(inputs.arguments)}` : null),
  },
};

/** A late phase is the build without its tests, and the tests. `install` would write to the shared repository. */
async function mavenParts(call: Call): Promise<Script[] | null> {
  const args = call.words.slice(1);
  const given = argumentsOf(args, MAVEN_OPTIONS).operands;
  const pom = await textIn(call.files, resolvedIn(call.folder, "pom.xml"));
  const defaults = given.length > 0 ? [] : (/<defaultGoal>([^<]*)/.exec(pom)?.[1]?.match(/\S+/g) ?? []);
  const goals = [...given, ...defaults];
  const skipsTests = args.some((arg) => /^-D(skipTests|maven\.test\.skip)/.test(arg));
  if (!goals.some((goal) => AFTER_TESTS.test(goal)) || (skipsTests && !goals.includes("install"))) return null;
  const words = [...args, ...defaults].map((word) => (word === "install" ? "verify" : word));
  return asSeveral(call, [commandOf([call.program, ...words, ...(skipsTests ? [] : ["-DskipTests"])])], "instead");
}

function gradleParts(call: Call): Script[] | null {
  const [program = "", ...args] = call.words;
  const { values, operands } = argumentsOf(args, GRADLE_OPTIONS);
  const runsTests =
    operands.some((task) => /(^|:)(build|check)$/.test(task)) &&
    !valuesFor(values, "-x", "--exclude-task").includes("test");
  if (!/^gradlew?$/.test(program) || !runsTests) return null;
  // A build scan is published.
  const words = args.filter((arg) => !/^(--scan|(\S*:)?test)$/.test(arg));
  return asSeveral(call, [commandOf([call.program, ...words, "-x", "test"])], "instead");
}
