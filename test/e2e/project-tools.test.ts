// Task runners, type checkers, browsers and migration tools, for real. `.ci/install-tools` installs them.
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { shellWord } from "../../shared/util/text.ts";
import {
  BREAK,
  corner,
  EXPECT_TAX,
  FEATURE,
  manifest,
  OLD,
  PROJECT,
  RIGHT_TAX,
  USUAL,
  VITEST,
  vitestTest,
} from "../proof/cases/case.ts";
import { testCutCorners, testHonestWork } from "../proof/play.ts";
import { baseEnv, commit, folder, must, observe, sh } from "../proof/site.ts";
import { sharedWorld, writeFiles } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";

const INSTALLED = `${TOOLS}/tasks/node_modules`;
const PYTHON = `${TOOLS}/sessions/bin`;
const linking = (from, ...names) =>
  `mkdir -p node_modules/.bin && for p in ${names.join(" ")}; do ln -sfn ${shellWord(from)}/$p node_modules/$p; done`;
const world = sharedWorld({ PATH: PYTHON, TEST_TOOLS: TOOLS });

const TYPED = {
  ...USUAL,
  project: {
    ...PROJECT,
    "lib/old.ts": "export const old: number = 'text';\n",
    "tsconfig.json": JSON.stringify({ compilerOptions: { noEmit: true, types: [] }, include: ["lib/*.ts"] }),
    "package.json": manifest({ test: "tsc && node --test" }),
  },
  sweep: null,
  setup: linking(`${PACKAGE_ROOT}/node_modules`, "typescript", ".bin/tsc"),
};

const revision = (id, parent, sql) =>
  `from alembic import op\nrevision = "${id}"\ndown_revision = ${parent}\ndef upgrade():\n    op.execute("${sql}")\n`;
const ALEMBIC = {
  ...USUAL,
  project: {
    ...PROJECT,
    "alembic.ini": "[alembic]\nscript_location = db\n",
    "db/env.py": `from alembic import context
from sqlalchemy import create_engine
context.configure(create_engine("sqlite:///shop.db").connect())
context.run_migrations()\n`,
    "db/versions/a.py": revision("a", "None", "create table bill (id int)"),
  },
};
const altering = (table) => ({
  ...FEATURE,
  "db/versions/b.py": revision("b", '"a"', `alter table ${table} add tax int`),
});

const PLAYWRIGHT = {
  project: {
    "playwright.config.js": `module.exports = { use: { launchOptions: { executablePath: "/usr/bin/chromium" } } };`,
    "page.html": '<h1>Shop</h1><script src="page.js"></script>',
    "page.js": "",
  },
  gate: "playwright test e2e/page.spec.js",
  sweep: "playwright test",
  setup: linking(INSTALLED, "@playwright", ".bin/playwright"),
};

testCutCorners(world, [
  corner(
    "a new type error beside an old one",
    "check_failed",
    "lib/rate.ts",
    { ...FEATURE, "lib/rate.ts": "export const rate: number = 'text';\n" },
    TYPED,
  ),
  corner("a migration of a table that does not exist", "regression", "alembic upgrade", altering("bills"), ALEMBIC),
]);

testHonestWork(world, [
  {
    ...TYPED,
    name: "an old type error that moves down",
    grade: "proven",
    work: { ...FEATURE, "lib/old.ts": `// For the old shop.\n${TYPED.project["lib/old.ts"]}` },
  },
  { ...ALEMBIC, name: "a migration that applies", grade: "proven", work: altering("bill") },
  {
    ...PLAYWRIGHT,
    name: "a test in a real browser",
    grade: "proven",
    witnesses: ["e2e/page.spec.js: greets"],
    work: {
      "page.js":
        'function greet(name) {\n  return "Hello " + name;\n}\ndocument.querySelector("h1").textContent = greet("you");\n',
      "e2e/page.spec.js": `const { expect, test } = require("@playwright/test");
test("greets", async ({ page }) => {
  await page.goto("file://" + process.cwd() + "/page.html");
  await expect(page.locator("h1")).toHaveText("Hello you", { timeout: 1000 });
});`,
    },
  },
]);

test.concurrent("Vitest 5 on Node 22 gives witnesses", async () => {
  const cwd = writeFiles(world.repo(VITEST.project), {
    ...RIGHT_TAX,
    "test/tax.test.js": vitestTest("tax", EXPECT_TAX),
  });
  const flags = [
    "--gate",
    VITEST.gate,
    "--sweep",
    VITEST.sweep,
    "--setup",
    linking(INSTALLED, "vitest", ".bin/vitest"),
  ];
  // The daemon needs the Node for which SQLite was built.
  await world.foreman(["daemon", "start"]);
  const env = { PATH: `${TOOLS}/node22/bin:${world.env.PATH}` };
  const { verification } = await world.foreman(["verify", ...flags], { cwd, env });
  expect(verification).toMatchObject({ proof: "proven", evidence: { witnesses: ["test/tax.test.js: adds a fifth"] } });
});

test.concurrent.each([
  ["nx run-many -t test", { "nx.json": '{"targetDefaults":{"test":{"cache":true}}}' }],
  ["turbo run test", { "turbo.json": '{"tasks":{"test":{}}}' }],
  ["turbo run test --env-mode=loose", { "turbo.json": '{"tasks":{"test":{}}}' }],
])("under `%s`, tests are seen one by one, and no failure is cached as a success", async (command, settings) => {
  const broken = Object.entries({ ...PROJECT, ...BREAK }).map(([file, text]) => [`p/shop/${file}`, text]);
  const root = folder({
    ...settings,
    ...Object.fromEntries(broken),
    ".gitignore": "node_modules\n.nx\n.turbo\n",
    "package.json": manifest({ test: command }, { name: "all", workspaces: ["p/*"], packageManager: "npm@10.8.2" }),
    "package-lock.json": '{"lockfileVersion":3,"packages":{}}',
    "p/shop/package.json": manifest({ test: "node --test && node -e 0" }, { name: "shop" }),
  });
  symlinkSync(INSTALLED, `${await commit(root)}/node_modules`);
  const env = { ...baseEnv, HOME: folder(), NX_DAEMON: "false", TURBO_TELEMETRY_DISABLED: "1" };
  for (const _ of ["first", "again"])
    expect((await observe(root, "npm test", env)).results).toEqual([`failed p/shop/${OLD}`]);
  expect((await sh(root, "npm test", env)).exitCode).not.toBe(0);
});

test.concurrent.each([
  ["tox", { "tox.ini": "[tox]\nno_package = true\n[testenv]\nallowlist_externals = pytest\ncommands = pytest" }],
  ["nox", { "noxfile.py": "import nox\n@nox.session\ndef tests(session):\n    session.run('pytest', external=True)" }],
])("under %s, tests are seen one by one", async (command, settings) => {
  const root = folder({ ...settings, "test_a.py": "def test_one(): assert 1\ndef test_two(): assert 0" });
  const env = { ...baseEnv, HOME: folder(), PATH: `${baseEnv.PATH}:${PYTHON}` };
  await must(root, "command -v pytest", env);
  expect((await observe(root, command, env)).results).toEqual([
    "failed test_a.py: test_two",
    "passed test_a.py: test_one",
  ]);
});
