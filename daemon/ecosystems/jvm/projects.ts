import { foldersWith, outermost, type Part, type ProjectFiles, textIn, within } from "../common/files.ts";
import type { Projects } from "../ecosystem.ts";

export const JVM_PROJECTS: Projects = {
  marks: /^(pom\.xml|build\.gradle(\.kts)?)$/,
  parts: jvmParts,
  format: jvmFormat,
};

/** The outermost build runs its modules, and Maven is taken where there are both. */
function jvmParts(files: ProjectFiles): Part[] {
  return (
    outermost(foldersWith(files.paths, /^(pom\.xml|(build|settings)\.gradle(\.kts)?)$/))
      .map((folder) => ({ folder, paths: within(files, folder).paths }))
      // An inner build with no tests is a wrapper or a binding, whose tools the project's tests do not need.
      .filter(({ folder, paths }) => folder === "." || paths.some((file) => /(^|\/)src\/\w*[tT]est\//.test(file)))
      .map(({ folder, paths }) => ({ folder, ...(paths.includes("pom.xml") ? maven(paths) : gradle(paths)) }))
  );
}

async function jvmFormat(files: ProjectFiles): Promise<string[]> {
  const commands = (await textIn(files, "pom.xml")).includes("spotless") ? ["mvn -B -q spotless:apply"] : [];
  const script = (await textIn(files, "build.gradle")) + (await textIn(files, "build.gradle.kts"));
  const program = files.paths.includes("gradlew") ? "./gradlew" : "gradle";
  return script.includes("spotless") ? [...commands, `${program} -q spotlessApply`] : commands;
}

function maven(paths: readonly string[]): Omit<Part, "folder"> {
  const program = paths.includes("mvnw") && paths.includes(".mvn/wrapper/maven-wrapper.properties") ? "./mvnw" : "mvn";
  return {
    // A module that needs another cannot be resolved before that one is built, which is no fault.
    setup: [`${program} -B -q --fail-never dependency:resolve`],
    // A test that fails already must not hide the modules after its own. The reports still say that it failed.
    sweep: `${program} -B test -Dmaven.test.failure.ignore`,
  };
}

function gradle(paths: readonly string[]): Omit<Part, "folder"> {
  const program =
    paths.includes("gradlew") && paths.includes("gradle/wrapper/gradle-wrapper.jar") ? "./gradlew" : "gradle";
  return { setup: [`${program} -q dependencies`], sweep: `${program} test --continue` };
}
