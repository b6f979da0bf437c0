import { describe, expect, test } from "vitest";
import { baseEnv, canaryStatuses, folder, messageOf, observe } from "./site.ts";

const HEAD = "import assert from 'node:assert/strict';\nimport { after, describe, it, test } from 'node:test';\n";
const passing = (name: string) => `${HEAD}test('${name}', () => {});`;

describe.concurrent("node:test", () => {
  test("gives each test once, with its suites", async () => {
    const root = folder({
      "test/a.test.mjs": `${HEAD}
        describe('sum', () => {
          it('adds', () => {});
          it('adds', () => assert.equal(1 + 1, 3));
          describe('empty', () => {});
        });
        test('parent', async (t) => { await t.test('child', () => {}); });
        test('fails after its child', async (t) => { await t.test('child', () => {}); throw new Error('late'); });
        test.skip('skipped', () => {});
        test('skips itself', (t) => t.skip());
        test('planned', { todo: true }, () => {});
        test('in ' + import.meta.dirname, () => {});`,
    });
    const { results, report, exitCode, output } = await observe(root, "node --test");
    expect(results).toEqual([
      "failed test/a.test.mjs: fails after its child",
      "failed test/a.test.mjs: sum > adds #2",
      "passed test/a.test.mjs: fails after its child > child",
      "passed test/a.test.mjs: in test",
      "passed test/a.test.mjs: parent > child",
      "passed test/a.test.mjs: sum > adds",
      "skipped test/a.test.mjs: planned",
      "skipped test/a.test.mjs: skipped",
      "skipped test/a.test.mjs: skips itself",
    ]);
    expect(messageOf(report, "sum > adds #2")).toBe("AssertionError: Expected values to be strictly equal:\n2 !== 3");
    expect([report?.runners, exitCode]).toEqual([["node:test"], 1]);
    expect(output).toContain("2 !== 3");
  });

  test.each([
    "npm test",
    "npm test --workspaces",
    "cd sub && node --test --test-reporter=dot",
    "node --test --test-reporter=junit --test-reporter-destination=junit.xml",
    "node sub/a.test.mjs",
    "node run.mjs",
    "node --test && node --test > /dev/null",
  ])("is seen through `%s`", async (command) => {
    const root = folder({
      "package.json": '{"workspaces":["sub"],"scripts":{"test":"node --test --test-reporter=spec"}}',
      "sub/package.json": '{"name":"sub","scripts":{"test":"node --test"}}',
      "sub/a.test.mjs": passing("one"),
      "run.mjs": "import { run } from 'node:test';\nrun({ files: ['sub/a.test.mjs'] }).resume();",
    });
    const { results, report, exitCode } = await observe(root, command);
    expect([results, report?.runners, exitCode]).toEqual([["passed sub/a.test.mjs: one"], ["node:test"], 0]);
  });

  test("a file that exits before it defines a test counts as no test", async () => {
    const root = folder({ "a.test.mjs": `${HEAD}process.exit(0);\ntest('never', () => {});` });
    const command = "node --test --test-reporter=junit --test-reporter-destination=junit.xml";
    const { report, exitCode } = await observe(root, command);
    expect([report, exitCode]).toEqual([{ runners: ["node:test"], tests: [], unloadable: [] }, 0]);
  });

  test("the probe stays out of coverage", async () => {
    const { output } = await observe(
      folder({ "a.test.mjs": passing("one") }),
      "node --test --experimental-test-coverage",
    );
    expect(output).toContain("all files");
    expect(output).not.toContain("preload");
  });

  test("a run that finds no file still took part", async () => {
    expect((await observe(folder(), "node --test")).results).toEqual([]);
  });

  test("a command without a runner gives no report", async () => {
    expect((await observe(folder({ "a.js": "" }), "node a.js")).report).toBeNull();
  });

  test("files that break are told apart from tests that fail", async () => {
    const root = folder({
      "absent.test.mjs": `${HEAD}import './absent.mjs';`,
      "code.test.mjs": `${passing("one")}\nprocess.exitCode = 3;`,
      "exits.test.mjs": `${HEAD}test('exits', () => process.exit(0));`,
      "hook.test.mjs": `${HEAD}describe('suite', () => { after(() => { throw new Error('hook'); }); it('one', () => {}); });`,
      "killed.test.mjs": `${HEAD}test('dies', () => process.kill(process.pid, 'SIGKILL'));`,
    });
    const { results, report } = await observe(root, "node --test");
    expect(results).toEqual([
      "failed code.test.mjs: (outside any test)",
      "failed hook.test.mjs: suite",
      "failed killed.test.mjs: dies",
      "passed code.test.mjs: one",
      "passed hook.test.mjs: suite > one",
      "skipped exits.test.mjs: exits",
    ]);
    expect(report?.unloadable).toEqual([
      { file: "absent.test.mjs", message: "Error: Cannot find module 'absent.mjs' imported from absent.test.mjs" },
    ]);
  });

  test.each(["node --test outer.test.mjs", "node outer.test.mjs"])("`%s` leaves nested runs alone", async (command) => {
    const root = folder({
      "inner.mjs": `${HEAD}test('inner', () => assert.fail());`,
      "outer.test.mjs": `${HEAD}import { spawnSync } from 'node:child_process';
        test('outer', () => {
          const { NODE_TEST_CONTEXT, ...env } = process.env;
          assert.equal(spawnSync('node', ['--test', 'inner.mjs'], { env }).status, 1);
          assert.deepEqual([env.NODE_OPTIONS, env.FOREMAN_PROBE], ['--no-deprecation', undefined]);
          assert.doesNotMatch(env.PATH + env.PYTHONPATH, /probes|shims.python/);
        });`,
    });
    const { results } = await observe(root, command, { ...baseEnv, NODE_OPTIONS: "--no-deprecation" });
    expect(results).toEqual(["passed outer.test.mjs: outer"]);
  });

  test("a run in another folder, started by an unknown runner, is not taken for the project's", async () => {
    const elsewhere = folder({ "a.test.mjs": passing("fixture") });
    const root = folder({ "check.sh": `cd '${elsewhere}' && node --test` });
    expect((await observe(root, "sh check.sh")).report).toBeNull();
  });

  test("takes a canary in ESM and CommonJS", async () => {
    const root = folder({
      "a.test.mjs": passing("one"),
      "b.test.js": "// import nothing\nconst { it } = require('node:test');\nit('one', () => {}) // no line end",
      "esm/package.json": '{"type":"module"}',
      "esm/helper.js": "export { it as check } from 'node:test';",
      "esm/c.test.js": "import { check } from './helper.js';\ncheck('one', () => {});",
    });
    expect(await canaryStatuses(root, "node --test")).toEqual({
      canaries: { "a.test.mjs": "failed", "b.test.js": "failed", "esm/c.test.js": "failed" },
      stillPassing: true,
    });
  });
});
