import type { Commands } from "../common/commands.ts";
import type { Checks } from "../ecosystem.ts";

export const GO_COMMANDS: Commands = {
  kinds: [["tests", /^go test\b/]],
  programs: ["go"],
};

export const GO_CHECKS: Checks = {
  linters: ["golangci", "staticcheck"],
};
