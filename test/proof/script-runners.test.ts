import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { canaryStatuses, messageOf, nodeProject, observe } from "./site.ts";

const SUITE = `
  describe('sum', () => {
    it('adds', () => {});
    it('adds', () => expect(1 + 1).toBe(3));
  });
  test.each([1, 2])('takes %i', () => {});
  test.skip('skipped', () => {});
  test.todo('planned');
  test('starts a runner', () => {
    const { status } = require('node:child_process').spawnSync('node', ['--test', 'inner.cjs']);
    expect([status, process.env.FOREMAN_PROBE, process.env.NODE_OPTIONS]).toEqual([1, undefined, undefined]);
  });`;

const FILES = {
  "a.test.js": SUITE,
  "inner.cjs": "require('node:test')('inner', () => { throw new Error(); });",
  "absent.test.js": "require('./absent.js');\ntest('never', () => {});",
  "empty.test.js": "",
  "hook.test.js": "afterAll(() => { throw new Error('hook'); });\ntest('one', () => {});",
};

const RESULTS = [
  "failed a.test.js: sum > adds #2",
  "failed hook.test.js: (outside any test)",
  "passed a.test.js: starts a runner",
  "passed a.test.js: sum > adds",
  "passed a.test.js: takes 1",
  "passed a.test.js: takes 2",
  "passed hook.test.js: one",
  "skipped a.test.js: planned",
  "skipped a.test.js: skipped",
];

const UNLOADABLE = [{ file: "absent.test.js", message: expect.stringContaining("./absent.js") }];

describe.concurrent("Vitest", () => {
  test("gives each test once, and keeps the configured reporters", async () => {
    const root = nodeProject({
      ...FILES,
      "package.json": '{"scripts":{"test":"vitest"}}',
      "own.mjs": "export default class { onTestRunEnd() { console.log('own reporter'); } }",
      "vitest.config.mjs": `export default { test: {
        globals: true, isolate: false, reporters: [['junit', { outputFile: 'junit.xml' }], './own.mjs'] } };`,
    });
    const { results, report, exitCode, output } = await observe(root, "npm test");
    expect([results, report?.unloadable, report?.runners, exitCode]).toEqual([RESULTS, UNLOADABLE, ["vitest"], 1]);
    expect(messageOf(report, "sum > adds #2")).toMatch(/^AssertionError: expected 2 to be 3/);
    expect([existsSync(`${root}/junit.xml`), output.includes("own reporter")]).toEqual([true, true]);
  });

  test("keeps a reporter named by a flag", async () => {
    const root = nodeProject({ "sub/a.test.js": "import { test } from 'vitest';\ntest('one', () => {});" });
    const { results, exitCode, output } = await observe(root, "cd sub && vitest run --reporter tap");
    expect([results, exitCode]).toEqual([["passed sub/a.test.js: one"], 0]);
    expect(output).toMatch(/^TAP version/);
  });

  test("an error that escapes a passing test is a failure of its file", async () => {
    const body = "async () => { Promise.reject(new Error('stray')); await new Promise(setImmediate); }";
    const { results } = await observe(nodeProject({ "a.test.js": `test('one', ${body});` }), "vitest --globals");
    expect(results).toEqual(["failed a.test.js: (outside any test)", "passed a.test.js: one"]);
  });

  test("a run that finds no file still took part", async () => {
    const { results, exitCode } = await observe(nodeProject({}), "vitest run --passWithNoTests");
    expect([results, exitCode]).toEqual([[], 0]);
  });

  test("takes a canary, with and without globals", async () => {
    const root = nodeProject({
      "a.test.ts": "import { it } from 'vitest';\nit('one', (): void => {});",
      "b.test.js": "it('one', () => {});",
    });
    expect(await canaryStatuses(root, "vitest run --globals --no-isolate")).toEqual({
      canaries: { "a.test.ts": "failed", "b.test.js": "failed" },
      stillPassing: true,
    });
  });
});

describe.concurrent("Jest", () => {
  test("gives each test once, and keeps the configured reporters", async () => {
    const root = nodeProject({
      ...FILES,
      "package.json": '{"scripts":{"test":"jest"},"jest":{"transform":{},"reporters":["./own.js"]}}',
      "own.js": "module.exports = class { onRunComplete() { console.log('own reporter'); } };",
    });
    const { results, report, exitCode, output } = await observe(root, "npm test");
    expect([results, report?.unloadable, report?.runners, exitCode]).toEqual([RESULTS, UNLOADABLE, ["jest"], 1]);
    expect(messageOf(report, "sum > adds #2")).toMatch(/toBe.*\nExpected: 3\nReceived: 2$/);
    expect(output).toContain("own reporter");
  });

  test("shares a command with another runner", async () => {
    const root = nodeProject({
      "package.json": '{"jest":{"transform":{}}}',
      "a.test.js": "test('one', () => {});",
      "b.cjs": "require('node:test')('two', () => {});",
    });
    const { results, report, output } = await observe(root, "jest --silent && node --test b.cjs");
    expect(results).toEqual(["passed a.test.js: one", "passed b.cjs: two"]);
    expect(report?.runners).toEqual(["jest", "node:test"]);
    expect(output).toContain("1 passed");
  });

  test("takes a canary, with and without globals", async () => {
    const root = nodeProject({
      "package.json": '{"jest":{"transform":{}}}',
      "a.test.js": "const { it } = require('@jest/globals');\nit('one', () => {});",
      "b.test.js": "it('one', () => {});",
    });
    expect(await canaryStatuses(root, "jest --runInBand")).toEqual({
      canaries: { "a.test.js": "failed", "b.test.js": "failed" },
      stillPassing: true,
    });
  });
});
