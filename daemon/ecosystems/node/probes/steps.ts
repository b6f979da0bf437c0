// A test script often chains a linter, the tests and a type check. Each such step is run here in a second process and
// recorded, and the chain is told that it passed, so that it goes on. Any other step, such as a build, still stops it.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import path from "node:path";
import { ORDERS_VARIABLE, type Orders } from "../../common/probes/orders.ts";
import type { ScriptStep } from "../../common/report.ts";
import { programPackage } from "./program.ts";

/** Tells the second process that it is the step itself. */
const STEP_VARIABLE = "FOREMAN_STEP";

const PROGRAMS: [ScriptStep["kind"], RegExp][] = [
  ["types", /^(tsd|tstyche|attw|dtslint|flow|svelte-check|type-?check|check-types)$/],
  ["lint", /^([\w-]*lint(-cli2?|er)?|xo|(semi|ts-)?standard|prettier|biome|dprint|oxfmt|jshint|knip|cspell|gts)$/],
  ["tests", /^(ava|_?mocha|tap|jest|vitest|c8|nyc)$/],
];
const SCRIPTS: [ScriptStep["kind"] | null, RegExp][] = [
  [null, /build|compile|prepare|setup|generate|fix/],
  ["types", /(^|[:-])(types?|typecheck|typescript|typings|tsd)($|[:-])/],
  ["lint", /lint|(^|[:-])(format|fmt|prettier|xo|style|audit)($|[:-])/],
  ["tests", /^(test|tests|unit|spec)($|[:-])/],
];

/** Ends this process if it is a step. */
export function runIfStep(): void {
  const { steps }: Orders = JSON.parse(process.env[ORDERS_VARIABLE] ?? "{}");
  const args = [...process.execArgv, ...process.argv.slice(1)];
  const identity = args.join(" ");
  if (!steps || process.env[STEP_VARIABLE] === identity || process.env.NODE_TEST_CONTEXT !== undefined) return;
  const step = stepOf(process.env.npm_lifecycle_script ?? "");
  if (!step) return;

  const stream = step.kind === "tests" ? "inherit" : "pipe";
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    stdio: ["inherit", stream, stream],
    env: { ...process.env, [STEP_VARIABLE]: identity },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const output = `${stdout ?? ""}${stderr ?? ""}`;
  const record = { ...step, folder: process.cwd(), code: status ?? 1, output };
  writeFileSync(path.join(steps, `${process.hrtime.bigint()}.json`), JSON.stringify(record));
  try {
    writeSync(1, output);
  } catch {
    // A pipe that is full or closed loses only the copy for the log.
  }
  process.exit(0);
}

function stepOf(script: string): Pick<ScriptStep, "kind" | "name"> | null {
  // A script that looks at exit codes itself must get the true ones.
  if (/\|\||\$\?|(^|[;&]\s*)(if|!|while|until) /.test(script)) return null;
  const [program = "", ...args] = process.argv.slice(1);
  const names = [path.basename(program).replace(/(-cli)?\.[cm]?[jt]s$/, ""), programPackage()];

  if (names.some((name) => /^(p?npm|yarn)$/.test(name))) {
    const [verb = "", next = ""] = args.filter((arg) => !arg.startsWith("-"));
    const called = /^run(-script)?$/.test(verb) ? next : verb;
    const kind = SCRIPTS.find(([, pattern]) => pattern.test(called))?.[0];
    return kind && (script || kind !== "tests") ? { kind, name: `${names[0]} ${args.join(" ")}` } : null;
  }

  // Only what the script names is a step of it. The same program, started by a test, is left alone.
  const words = script.split(/[\s"';&|()]+/).map((word) => path.parse(word).name);
  const isNodeTest = process.execArgv.includes("--test") && script.includes("--test");
  const name = isNodeTest ? "node --test" : names.find((candidate) => candidate && words.includes(candidate));
  if (!name || args.some((arg) => /^(--fix|--write|compile)$/.test(arg))) return null;
  const isTypeCheck = /^(vue-)?(tsc|tsgo)$/.test(name) && emitsNothing(args);
  const kind = isNodeTest ? "tests" : isTypeCheck ? "types" : PROGRAMS.find(([, pattern]) => pattern.test(name))?.[0];
  const isLast = !script.includes("&&") && !textOf("package.json").includes(`"post${process.env.npm_lifecycle_event}"`);
  // A file of the project that is named after a linter is more likely its test.
  const isTestFile = !programPackage() && /\b(tests?|spec)\//.test(path.relative(".", program));
  if (!kind || (kind === "tests" ? isLast : isTestFile)) return null;
  return { kind, name: [name, ...args].join(" ") };
}

function emitsNothing(args: string[]): boolean {
  const project = args[args.findIndex((arg) => arg === "-p" || arg === "--project") + 1 || args.length] ?? ".";
  const settings = textOf(project.endsWith(".json") ? project : path.join(project, "tsconfig.json"));
  const flag = args.findIndex((arg) => arg.toLowerCase() === "--noemit");
  return flag >= 0 ? args[flag + 1] !== "false" : /^[^/\n]*"noEmit"\s*:\s*true/m.test(settings);
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}
