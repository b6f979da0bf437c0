import type { Commands } from "../common/commands.ts";
import { commandOf } from "../common/commands.ts";
import type { Checks } from "../ecosystem.ts";

const INSTALLERS: Record<string, string | undefined> = {
  "golangci-lint": "go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@latest",
  buf: "go install github.com/bufbuild/buf/cmd/buf@latest",
  staticcheck: "go install honnef.co/go/tools/cmd/staticcheck@latest",
};

export const GO_COMMANDS: Commands = {
  launchers: ["go run", "go tool"],
  launcherOptions: /^-(modfile|tags|mod)$/,
  kinds: [
    ["publish", /^(goreleaser(?! check| build)|goveralls)\b/],
    ["audit", /^govulncheck\b/],
    ["serve", /^go test .*-(bench|fuzz)\b/],
    ["install", /^go (install|get|mod download)\b/],
    ["idle", /^go (env|version|list)\b/],
    ["tests", /^(go test|gotestsum|ginkgo|go tool cover)\b/],
    ["lint", /^(go (vet|fmt|fix|mod (tidy|verify))|gofmt|gofumpt|goimports|staticcheck|revive|errcheck|gosec)\b/],
    ["build", /^go (build|generate)\b/],
  ],
  programs: ["go"],
};

export const GO_CHECKS: Checks = {
  linters: ["golangci", "staticcheck"],
  actions: {
    "golangci/golangci-lint-action": ({ args = "", version = "" }) =>
      [...(/^v[12]\.\d+/.test(version) ? [linterInstall(version)] : []), `golangci-lint run ${args}`.trim()].join("\n"),
    "bufbuild/buf-lint-action": ({ input = "" }) => `buf lint ${input}`.trim(),
    "dominikh/staticcheck-action": () => "staticcheck ./...",
  },
  // Only a module from elsewhere is a tool.
  toolInstall: (words) => (/^go install .*\w\.\w+\//.test(words.join(" ")) ? commandOf(words) : null),
  installerOf: (program) => (Object.hasOwn(INSTALLERS, program) && INSTALLERS[program]) || null,
  toolVariables: (tools) => ({ GOBIN: `${tools}/bin` }),
};

/** Its settings are for one major version, and each release finds more. */
function linterInstall(version: string): string {
  return `go install github.com/golangci/golangci-lint${version.startsWith("v2") ? "/v2" : ""}/cmd/golangci-lint@${version}`;
}
