// The sandbox's decisions that need no sandbox.
import { expect, test } from "vitest";
import { isPackageManager } from "../../daemon/ecosystems/home.ts";
import { denialsIn } from "../../daemon/sandbox/denials.ts";
import { profileOf } from "../../daemon/sandbox/seatbelt.ts";
import { withoutLogins } from "../../daemon/sandbox/tool-settings.ts";
import { sharedWorld } from "../support/world.ts";

test.each([
  [true, ["npm exec cowsay"]],
  [true, ["node", "/usr/lib/node_modules/npm/bin/npx-cli.js", "cowsay"]],
  [true, ["/usr/bin/node", "/home/dev/.cache/node/corepack/v1/pnpm/10.0.0/bin/pnpm.cjs", "add", "a"]],
  [true, ["node", "/work/.yarn/releases/yarn-4.1.0.cjs", "dlx", "a"]],
  [true, ["/work/.venv/bin/python", "-m", "pip", "install", "a"]],
  [true, ["/usr/local/go/bin/go", "test", "./..."]],
  [true, ["java", "-classpath", "/m/boot/a.jar", "org.codehaus.plexus.classworlds.launcher.Launcher", "test"]],
  [true, ["/jdk/bin/java", "-cp", "a.jar", "org.gradle.launcher.daemon.bootstrap.GradleDaemon", "9.0"]],
  [true, ["bun", "x", "cowsay"]],
  [false, ["bun", "test"]],
  [false, ["node", "--test", "test/npm.test.js"]],
  [false, ["/work/.venv/bin/python", "-m", "pytest", "pip"]],
  [false, ["/tmp/go-build1/b001/shop.test", "-test.v"]],
  [false, ["java", "-jar", "/work/target/surefire/surefirebooter.jar"]],
  [false, ["java", "worker.org.gradle.process.internal.worker.GradleWorkerMain", "Gradle Test Executor 1"]],
  [false, ["curl", "https://example.test/npm"]],
])("a package manager: %s for %j", (expected, words) => {
  expect(isPackageManager(words)).toBe(expected);
});

test("tests get the address of a registry, and not its login", () => {
  const settings = `registry=https://npm.example.test/
//npm.example.test/:_authToken=invented
//npm.example.test/:_password="aW52ZW50ZWQ="
always-auth=true
npmRegistryServer: "https://npm.example.test"
    npmAuthToken: invented
index-url = https://dev:invented@pypi.example.test/simple`;
  expect(withoutLogins(settings).split("\n")).toEqual([
    "registry=https://npm.example.test/",
    "always-auth=true",
    'npmRegistryServer: "https://npm.example.test"',
    "index-url = https://pypi.example.test/simple",
  ]);
});

const home = sharedWorld().folder({ "fixtures/big.csv": "", "state/home/.keep": "" });
const site = {
  env: { HOME: home },
  state: `${home}/state`,
  folder: `${home}/state/in/shop`,
  grants: { env: [], writable: [], network: ["localhost:6379"] },
};
const restrictions = {
  withheld: ["DATABASE_URL"],
  files: {
    isHidden: (file) => file.startsWith(`${home}/fixtures`),
    isWritable: (file) => file.startsWith(site.folder),
  },
  network: {
    refused: ["api.example.test:443"],
    names: new Map([["127.77.0.1", "db.example.test"]]),
    listeningPorts: () => [5432],
  },
};
const POSTGRES = 'network: ["localhost:6379", "localhost:5432"]';

test.each([
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", POSTGRES],
  ["Error: connect ECONNREFUSED ::1:5432", POSTGRES],
  ['connection to server at "localhost" (::1), port 5432 failed: Connection refused', POSTGRES],
  ["dial tcp [::1]:5432: connect: connection refused", POSTGRES],
  ["org.postgresql.util.PSQLException: Connection to localhost:5432 refused.", POSTGRES],
  ["OSError: [Errno 111] Connect call failed ('127.0.0.1', 5432)", POSTGRES],
  ["Error: connect ECONNREFUSED 127.77.0.1:3306", 'network: ["localhost:6379", "db.example.test:3306"]'],
  ["connect ENETUNREACH 192.0.2.7:5432", 'network: ["localhost:6379", "192.0.2.7:5432"]'],
  ["TypeError: fetch failed", 'network: ["localhost:6379", "api.example.test:443"]'],
  ["KeyError: 'DATABASE_URL'", "env: [DATABASE_URL]"],
  ["EROFS: read-only file system, open '/srv/shop/out/a.txt'", 'writable: ["/srv/shop/out"]'],
  [`/bin/sh: 1: cannot create ${home}/out/a: Read-only file system`, 'writable: ["~/out"]'],
  [`ENOENT: no such file or directory, open '${home}/fixtures/big.csv'`, 'writable: ["~/fixtures"]'],
  [`No such file or directory: '${home}/state/home/fixtures/big.csv'`, 'writable: ["~/fixtures"]'],
  // Nothing of the user's is there, so these would fail without a sandbox too.
  ["Error: connect ECONNREFUSED 127.0.0.1:5433", null],
  [`ENOENT: no such file or directory, open '${home}/fixtures/none.csv'`, null],
  [`EPERM: operation not permitted, chown '${site.folder}/a'`, null],
  ["AssertionError: expected 5432 to be 1 at test/a.js:5432", null],
])("%s", (said, line) => {
  const lines = denialsIn(said, restrictions, site as never).map((denial) => denial.split("config.yaml: ")[1]);
  expect(lines).toEqual(line ? [line] : []);
});

test("on macOS, a granted port stays open and the user's other servers are closed", () => {
  const rules = { replaced: ["/tmp", "/Users/dev"], hidden: [], readable: [], writable: ['/Users/dev/a "b"'] };
  const open = [{ host: "localhost", port: 5432, isLocal: true }];
  const profile = profileOf(rules, { open, taken: [3000, 5432] }).split("\n");
  expect(profile.filter((rule) => /Users|localhost/.test(rule))).toEqual([
    '(deny file-write* (subpath "/Users/dev"))',
    '(allow file-read-data file-write* (subpath "/Users/dev/a \\"b\\""))',
    '(allow network-outbound (remote ip "localhost:*"))',
    '(deny network-outbound (remote ip "localhost:3000"))',
  ]);
});
