// What a name says about a script, a step or a program that is otherwise unknown.

import type { CommandKind } from "../common/commands.ts";

/** By the words of a name. The first kind that any word has counts. */
const KINDS: [CommandKind, RegExp][] = [
  [
    "publish",
    /^(deploy\w*|\w*publish\w*|(pre|post)?release|push|upload|ship|promote|notify|announce|comment|sync|bump|tag|provision|destroy|login|submit|send|codecov|coveralls|sonar\w*)$/,
  ],
  ["machine", /^(docker|container)$/],
  ["serve", /^(start|dev|serve|watch|preview|bench\w*|perf|fuzz\w*|profile)$/],
  ["database", /^(migrate|seed|db|reset|drop)$/],
  ["audit", /^(audit|vuln\w*|outdated|snyk|codeql|zizmor|links?|linkcheck)$/],
  ["install", /^(install|setup|bootstrap|download|fetch)$/],
  ["types", /^(types|type-?check\w*|typing|typings|typescript)$/],
  ["lint", /^(\w*lint\w*|\w*check\w*|verify|validate|fmt|format\w*|style|vet|spell\w*|typos|analy[sz]e|tidy)$/],
  ["tests", /^(tests?|e2e|spec|unit|integration|cov|coverage|smoke)$/],
  ["build", /^(build|compile|bundle|generate|gen|codegen|docs?|dist|pack|package)$/],
];

export function kindOfName(name: string): CommandKind | null {
  const all = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  const [first = ""] = all;
  // In `check-release-notes` and `build:dev`, the first word says what is done, and the others to what.
  const isObject = (word: string): boolean =>
    /^(check|lint|verify|validate|build|compile)$/.test(first) &&
    /^(release|dev|preview|tag|sync|db|bench\w*|test\w*)$/.test(word);
  const words = all.filter((word) => !isObject(word));
  return KINDS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0] ?? null;
}
