import { captures } from "../common/patterns.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { GO_CHECKS, GO_COMMANDS } from "./commands.ts";
import { GO_LANGUAGE } from "./language.ts";
import { GO_PROJECTS } from "./projects.ts";
import { GO_RUNNERS, GO_TESTS } from "./tests.ts";

export const GO: Ecosystem = {
  projects: GO_PROJECTS,
  installs: {
    manifests: ["go.mod", "go.sum", "go.work", "go.work.sum"],
    dependenciesIn: (name, text) => (name === "go.mod" ? captures(text, /^(?:require |\t)(\S+) v\S+$/gm) : null),
    // In go.sum, one module may have several versions.
    dependencyLine: /^(?:require |\t)?(\S+ v\S+(?= h1:)|\S+(?= v\d))/,
    commands: [/^go mod download( |$)/],
    failedDownloads: [
      /^\s*(go: |\S+\.go:\d+:\d+: ).*(Get "https?:.*": |reading https?:\S+ (5\d\d|429) |module lookup disabled by GOPROXY)/m,
    ],
  },
  environment: { pathLists: ["GOWORK"] },
  home: {
    toolchains: [".goenv"],
    mixed: ["go"],
    caches: [
      { path: ".cache/go-build", variable: "GOCACHE" },
      { path: "go/pkg/mod", variable: "GOMODCACHE" },
    ],
    written: ["go/pkg"],
    settings: [{ path: ".config/go/env" }, { path: "Library/Application Support/go/env" }],
    cacheSetting: /^\s*(GO(MOD)?CACHE|GOPATH|GOTMPDIR)\s*[=: ].*$/gim,
    movedBy: { GOENV: ".config/go/env", GOPATH: "go" },
    movedForAgents: ["GOPATH"],
    packageVariables: /^GO(PROXY|SUMDB|AUTH)$/i,
    isPackageManager: ({ name }) => name === "go",
  },
  commands: GO_COMMANDS,
  tests: GO_TESTS,
  runners: GO_RUNNERS,
  checks: GO_CHECKS,
  source: {
    files: /\.go$/,
    silencers: {
      // Before the package clause, `nolint` holds for the file.
      wholeFile: /^\/\/\s*(lint:file-ignore|revive:disable(?!-))|^package .*\/\/\s*nolint/,
      resumes: /\/\/\s*revive:enable/,
      oneLine: /\/\/\s*(nolint|lint:ignore|revive:disable|#nosec)/,
    },
    parseCommand: "gofmt -l",
  },
  language: GO_LANGUAGE,
};
