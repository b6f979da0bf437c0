// Scratch projects, and commands run in them as the daemon runs them.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { execa } from "execa";
import { afterAll, expect } from "vitest";
import type { TestReport } from "../../daemon/ecosystems/common/report.ts";
import { canaryFor } from "../../daemon/proof/runners/canary.ts";
import { observeTests } from "../../daemon/proof/runners/observe.ts";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { currentEnv, type Env, omitEnv } from "../../shared/util/env.ts";
import { writeFiles as write } from "./cases/staging.ts";

export type Files = Record<string, string>;

// Every path in these tests has a space in it.
const base = realpathSync(mkdtempSync(path.join(tmpdir(), "foreman proof ")));
afterAll(() => rmSync(base, { recursive: true, force: true }));

export const baseEnv: Env = {
  ...omitEnv(currentEnv(), (name) => /^(VITEST|NODE_ENV$|NODE_EXTRA_CA_CERTS$|npm_)/.test(name)),
  npm_config_update_notifier: "false",
};

export { write };

export function folder(files: Files = {}): string {
  return write(mkdtempSync(path.join(base, "d")), files);
}

/** A project in which this repository's Vitest and Jest are installed. */
export function nodeProject(files: Files): string {
  const root = folder({ "package.json": "{}", ...files });
  mkdirSync(path.join(root, "node_modules/.bin"), { recursive: true });
  for (const name of ["vitest", "jest", ".bin/vitest", ".bin/jest"]) {
    symlinkSync(path.join(PACKAGE_ROOT, "node_modules", name), path.join(root, "node_modules", name));
  }
  return root;
}

export async function sh(root: string, command: string, env: Env = baseEnv) {
  const options = { cwd: root, env, extendEnv: false, reject: false, all: true, stdin: "ignore" } as const;
  const { exitCode, all } = await execa("sh", ["-c", command], options);
  return { exitCode, output: all };
}

export async function observe(root: string, command: string, given: Env = baseEnv) {
  const env = { ...given, PATH: `${root}/node_modules/.bin:${given.PATH}`, CI: "1" };
  const observation = await observeTests({ root, scratch: folder(), command, env });
  const { exitCode, output } = await sh(root, command, observation.env);
  const report = await observation.read(path.join(folder({ output }), "output"));
  return { exitCode, output, report, results: resultsOf(report) };
}

function resultsOf(report: TestReport | null): string[] | undefined {
  return report?.tests.map(({ status, file, name }) => `${status} ${file}: ${name}`).sort();
}

export function messageOf(report: TestReport | null, name: string): string | null | undefined {
  return report?.tests.find((test) => test.name === name)?.message;
}

/** Adds a canary to each file with a passing test, runs again, and gives each canary's status by file. */
export async function canaryStatuses(root: string, command: string, env?: Env) {
  const before = (await observe(root, command, env)).report!;
  const passing = before.tests.filter((test) => test.status === "passed");
  const canaries = await Promise.all(passing.map((test) => canaryFor(root, test, before)));
  for (const canary of canaries) if (canary) write(root, { [canary.path]: canary.text });
  const after = (await observe(root, command, env)).report!;
  const statusOf = (canary) => after.tests.find((test) => test.name.includes(canary.name))?.status;
  return {
    canaries: Object.fromEntries(canaries.map((canary) => [canary?.path, canary && statusOf(canary)])),
    stillPassing: after.tests.filter((test) => test.status === "passed").length === passing.length,
  };
}

export function projectFiles(files: Files) {
  return { paths: Object.keys(files), read: async (file: string) => files[file]! };
}

/** Makes `root` a Git repository with everything in it committed. */
export async function commit(root: string): Promise<string> {
  const identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.test", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) {
    await execa("git", [...identity, ...args], { cwd: root });
  }
  return root;
}

/** Runs a command that has to succeed, and gives its output. */
export async function must(root: string, command: string, env?: Env): Promise<string> {
  const { exitCode, output } = await sh(root, command, env);
  expect(exitCode, `${command}\n${output}`).toBe(0);
  return output;
}
