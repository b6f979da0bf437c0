import { CANARY_REASON, withTestAt } from "../common/test-text.ts";
import type { CanaryPlace } from "../ecosystem.ts";

const SCRIPT_RUNNERS: readonly string[] = ["node:test", "vitest", "jest", "mocha", "ava", "tap", "bun", "playwright"];

/** Where `test` comes from, for the runners that do not make it a global. */
const MODULES: Record<string, string> = {
  "node:test": "node:test",
  vitest: "vitest",
  ava: "ava",
  tap: "tap",
  bun: "bun:test",
  playwright: "@playwright/test",
};

export function withScriptCanary(place: CanaryPlace): string | null {
  const test = /\.[cm]?[jt]sx?$/.test(place.file) ? failingScriptTest(place) : null;
  return test && withTestAt(place.source, place.source.length, test);
}

function failingScriptTest({ file, source, name, runners }: CanaryPlace): string | null {
  const candidates = runners.filter((runner) => SCRIPT_RUNNERS.includes(runner));
  if (candidates.length === 0) return null;
  const call = (test: string): string => `${test}("${name}", async () => {\n  throw new Error(${CANARY_REASON});\n});`;

  // The first is the file's own. Later ones can be in the text of a fixture.
  const [, imported] =
    /(?:from|require\(|import\()\s*["'](node:test|vitest|@jest\/globals|@playwright\/test|ava|tap|bun:test)["']/.exec(
      source,
    ) ?? [];
  const module = imported ?? (candidates.length === 1 ? MODULES[candidates[0] ?? ""] : undefined);
  // The comment keeps a runner that checks types from refusing a name that it has no declaration of.
  if (module === undefined) return `// @ts-ignore\n${call("void (globalThis.test || globalThis.it)")}`;
  const isDefault = module === "ava" || module === "tap";
  const load =
    module !== "vitest" && isCommonJs(file, source)
      ? `const ${isDefault ? name : `{ test: ${name} }`} = require("${module}");`
      : `import ${isDefault ? name : `{ test as ${name} }`} from "${module}";`;
  return `// @ts-ignore\n${load}\n${call(module === "tap" ? `${name}.test` : name)}`;
}

/** A test file has to load something, and the way in which it first does so tells its kind. */
function isCommonJs(file: string, source: string): boolean {
  if (/\.(cjs|m[jt]s)$/.test(file)) return file.endsWith(".cjs");
  const [firstLoad] = /^\s*import[\s{*"']|\bawait import\(|^[^/*\n]*\brequire\(/m.exec(source) ?? [];
  return firstLoad?.endsWith("require(") ?? false;
}
