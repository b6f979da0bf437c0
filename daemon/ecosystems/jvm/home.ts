import type { Env } from "../../../shared/util/env.ts";
import type { HomeConfinement, HomeFolder } from "../common/home-folder.ts";

const MAVEN = /(^|\/)pom\.xml$/;
export const GRADLE = /\.gradle(\.kts)?$/;
const FETCHING_CLASS =
  /classworlds\.launcher\.Launcher|MavenWrapperMain|GradleDaemon|GradleMain|gradle-(wrapper|launcher|gradle-cli-main)[^/]*\.jar$/;

export const JVM_HOME: HomeFolder = {
  toolchains: [".jdks", ".jenv", ".sdkman", "Library/Android", "Library/Java"],
  readable: [".m2/repository"],
  mixed: [".gradle"],
  // Gradle's own downloads are not among them: it hands its locks over through loopback, which two sandboxes do not share.
  caches: [{ path: ".m2/repository" }, { path: ".m2/wrapper" }, { path: ".gradle/wrapper" }, { path: ".gradle/jdks" }],
  written: [".gradle"],
  settings: [
    { path: ".m2/toolchains.xml" },
    { path: ".m2/settings.xml", readByTestsWith: MAVEN },
    { path: ".m2/settings-security.xml", readByTestsWith: MAVEN },
    { path: ".gradle/gradle.properties", readByTestsWith: GRADLE },
    { path: ".gradle/init.gradle", readByTestsWith: GRADLE },
    { path: ".gradle/init.gradle.kts", readByTestsWith: GRADLE },
    { path: ".gradle/init.d", readByTestsWith: GRADLE },
  ],
  cacheSetting: /<localRepository>[^<]*<\/localRepository>/gim,
  movedBy: { GRADLE_USER_HOME: ".gradle", MAVEN_USER_HOME: ".m2" },
  movedForAgents: ["GRADLE_USER_HOME", "MAVEN_USER_HOME"],
  packageVariables: /^(MAVEN|MVNW|GRADLE)_/i,
  testLogins: { name: /^ORG_GRADLE_PROJECT_/, onlyWith: GRADLE },
  isPackageManager: ({ name, args }) => name === "java" && args.some((word) => FETCHING_CLASS.test(word)),
  whenConfined,
};

function whenConfined(env: Env, confinement: HomeConfinement): Env {
  const { scratchHome, isAccountReplaced, hasFile, cacheAt, usersOwn } = confinement;
  const added: Env = {};
  const add = (name: string, option: string): void => {
    added[name] = `${added[name] ?? env[name] ?? ""} ${option}`.trim();
  };
  // Java takes its home from the user's account.
  if (scratchHome && !isAccountReplaced) add("JAVA_TOOL_OPTIONS", `-Duser.home=${JSON.stringify(scratchHome)}`);
  if (hasFile(MAVEN)) {
    if (!scratchHome) add("MAVEN_OPTS", `-Dmaven.repo.local=${cacheAt(".m2/repository")}`);
    // Maven 3.9 then also finds what the user has installed from source. The variable is split at spaces.
    const own = usersOwn(".m2/repository");
    if (!/\s/.test(own)) add("MAVEN_OPTS", `-Dmaven.repo.local.tail=${own}`);
  }
  return added;
}
