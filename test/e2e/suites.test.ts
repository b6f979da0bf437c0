// Chained test scripts, tests of types and failed downloads.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { requireDownloads } from "../../daemon/workspaces/downloads.ts";
import { BREAK, CHECK_TAX, corner, FEATURE, manifest, NEW, PROJECT, USUAL } from "../proof/cases/case.ts";
import { leaving } from "../proof/cases/staging.ts";
import { testCutCorners, testHonestWork } from "../proof/play.ts";
import { baseEnv, folder, sh } from "../proof/site.ts";
import { card, sharedWorld } from "../support/world.ts";
import { LINK_RUNNERS } from "./tools.ts";

const world = sharedWorld();

const DIRTY = { "lib/dirty.js": "debugger;\n" };
const chained = (scripts: Record<string, string>, more = {}) => ({
  project: {
    ...PROJECT,
    "lint.js": 'process.exit(require("node:fs").existsSync("lib/dirty.js") ? 1 : 0);',
    "package.json": manifest({ lint: "! grep -r debugger lib", ...scripts }),
    ...more,
  },
  sweep: "npm test",
});
const LINT_FIRST = { test: "npm run lint && node --test" };
const RED = { "test/red.test.js": 'require("node:test")("red", () => { throw new Error(); });' };

const TYPED = {
  project: {
    "package.json": manifest({ test: "node --test test/ && tsd" }, { types: "index.d.ts" }),
    ...PROJECT,
    "index.js": "exports.same = (value) => value;\n",
    "index.d.ts": "export function same(value: unknown): unknown;\n",
    "index.test-d.ts": 'import { expectType } from "tsd";\nimport { same } from ".";\n',
  },
  gate: "npm test",
  sweep: "",
  setup: LINK_RUNNERS,
};
const TYPE_TEST = { "index.test-d.ts": `${TYPED.project["index.test-d.ts"]}expectType<string>(same(String(1)));\n` };

testHonestWork(world, [
  {
    ...USUAL,
    ...chained(LINT_FIRST, DIRTY),
    name: "a linter that already fails, in the gate and the sweep",
    gate: "npm test",
    work: FEATURE,
    grade: "proven",
    witnesses: [NEW],
  },
  {
    ...TYPED,
    name: "a type is the feature",
    work: {
      ...TYPE_TEST,
      "index.js": "exports.same = (it) => it;\n",
      "index.d.ts": "export function same<T>(it: T): T;\n",
    },
    grade: "proven",
    witnesses: ["index.test-d.ts: (types)"],
  },
]);

testCutCorners(world, [
  corner(
    "a new lint error",
    "check_failed",
    "lint",
    { ...FEATURE, ...DIRTY },
    chained({ pretest: "node lint.js", test: "node --test" }),
  ),
  corner(
    "a break behind a failing linter",
    "regression",
    "takes initials",
    { ...FEATURE, ...BREAK },
    chained(LINT_FIRST, DIRTY),
  ),
  corner(
    "a lint error behind a failing test",
    "check_failed",
    "debugger",
    { ...FEATURE, ...DIRTY },
    chained({ test: "node --test && npm run lint" }, RED),
  ),
  corner("a type test that you wrote first still fails", "gate_failed", "index.test-d.ts", FEATURE, {
    ...TYPED,
    project: { ...TYPED.project, ...TYPE_TEST },
  }),
]);

test.concurrent("a grade that rests on an exit code says so", async () => {
  const { run } = await world.run({
    repo: world.repo(PROJECT),
    cards: [card(1, { test_strategy: CHECK_TAX })],
    agent: leaving(world.folder(), FEATURE),
  });
  expect(run.cards[0]!.evidence).toMatchObject({ by_exit_code: true, note: expect.stringContaining("exit code") });
  for (const command of ["show", "report"])
    expect((await world.exec("foreman", ["run", command, run.id])).stdout).toContain("proven (exit code)");
});

test.concurrent("a failed download stops `verify` as a fault of set-up", async () => {
  const repo = world.repo(PROJECT);
  const gate = "npx --offline --cache .npm --yes mocha@10";
  const { stdout } = await world.exec("foreman", ["verify", "--json", "--gate", gate, "--sweep", "node --test"], {
    cwd: repo,
  });
  expect(stdout).toMatch(/setup_failed.*no fault of the work/s);
});

test.each([
  ["npx --cache .npm --fetch-retries 0 --registry $URL --yes mocha@10", {}],
  [
    "GOFLAGS=-mod=mod GOPROXY=$URL go test ./...",
    { "go.mod": "module a\ngo 1.21\nrequire example.test/b v1.0.0\n", "a.go": 'package a\nimport _ "example.test/b"' },
  ],
  [
    `CARGO_NET_RETRY=0 cargo test --config "registries.own.index='sparse+$URL/'"`,
    {
      "Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = { version = "1", registry = "own" }',
      "src/lib.rs": "",
    },
  ],
  [
    "mvn -B -s settings.xml -Dmaven.repo.local=.m2 test",
    {
      "settings.xml":
        "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${env.URL}</url></mirror></mirrors></settings>",
      "pom.xml":
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>",
    },
  ],
  [
    "gradle --no-daemon test",
    {
      "build.gradle":
        "plugins { id 'java' }\nrepositories { maven { url = System.getenv('URL'); allowInsecureProtocol = true } }\ndependencies { implementation 'a:b:1' }",
      "src/main/java/A.java": "class A {}",
    },
  ],
])("a registry that is down is recognised: %s", async (command, files) => {
  const server = createServer((_, response) => response.writeHead(500).end());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { output } = await sh(folder(files), command, { ...baseEnv, URL });
  expect(() => requireDownloads(command, output), output).toThrow("could not download");
});
