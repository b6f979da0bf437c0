import type { Commands } from "../common/commands.ts";
import type { Checks } from "../ecosystem.ts";

export const JVM_COMMANDS: Commands = {
  kinds: [["tests", /^(mvnw?|gradlew?)\b/]],
  programs: ["gradle", "mvn"],
};

export const JVM_CHECKS: Checks = {
  linters: [],
  settings: ["checkstyle*.xml"],
};
