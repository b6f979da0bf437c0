import { mkdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { detectSetup, detectSweep } from "../../daemon/ecosystems/detect.ts";
import { projectEnv } from "../../daemon/ecosystems/environment.ts";
import { foreignLinks, isManifest, isPlainInstall } from "../../daemon/ecosystems/installs.ts";

import { baseEnv, commit, type Files, folder, projectFiles, sh } from "./site.ts";

const pkg = (more = {}) => JSON.stringify({ scripts: { test: "jest" }, devDependencies: { jest: "1" }, ...more });
const VENV = "python3 -m venv .venv && .venv/bin/python -m pip install";
const PYTEST = ".venv/bin/python -m pytest";

describe("detection", () => {
  test.each<[string, Files, string | null, string | null]>([
    ["nothing", { "README.md": "" }, null, null],
    ["npm", { "package.json": pkg(), "package-lock.json": "" }, "npm ci", "npm test"],
    ["npm without a lock", { "package.json": pkg() }, "npm install --no-package-lock", "npm test"],
    ["no dependencies", { "package.json": '{"scripts":{"test":"node --test"}}' }, null, "npm test"],
    [
      "npm's placeholder",
      { "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' },
      null,
      null,
    ],
    ["Bun", { "package.json": pkg(), "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
    ["Bun without a script", { "package.json": "{}", "bun.lock": "", "a.test.ts": "" }, null, "bun test"],
    [
      "Maven with modules",
      { "pom.xml": "", "core/pom.xml": "" },
      "mvn -B -q --fail-never dependency:resolve",
      "mvn -B test -Dmaven.test.failure.ignore",
    ],
    [
      "Gradle's wrapper",
      { "settings.gradle.kts": "", gradlew: "", "gradle/wrapper/gradle-wrapper.jar": "" },
      "./gradlew -q dependencies",
      "./gradlew test --continue",
    ],
    [
      "unittest",
      { "tests/__init__.py": "", "tests/test_a.py": "import unittest" },
      null,
      "python3 -m unittest discover",
    ],
    [
      "projects beside the product",
      {
        "package.json": pkg(),
        "package-lock.json": "",
        "website/package.json": pkg(),
        "website/yarn.lock": "",
        "perf-testing/requirements.txt": "",
        "benchmarks/requirements.txt": "",
        "_examples/go.mod": "require a",
        "android/build.gradle": "",
      },
      "npm ci",
      "npm test",
    ],
    [
      "a site that is the product",
      { "website/package.json": pkg(), "website/package-lock.json": "" },
      "(cd ./website && npm ci)",
      "(cd ./website && npm test)",
    ],
    ["a malformed manifest", { "package.json": "{" }, null, null],
    ["pnpm", { "package.json": pkg(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
    ["Yarn 1", { "package.json": pkg(), "yarn.lock": "" }, "yarn install --frozen-lockfile", "yarn test"],
    ["Yarn 4", { "package.json": pkg(), "yarn.lock": "__metadata:\n" }, "yarn install --immutable", "yarn test"],
    [
      "two lock files",
      { "package.json": pkg({ packageManager: "npm@11" }), "yarn.lock": "", "package-lock.json": "" },
      "npm ci",
      "npm test",
    ],
    [
      "a workspace without a script of its own",
      { "package.json": "{}", "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "a b/package.json": pkg() },
      "pnpm install --frozen-lockfile",
      "(cd './a b' && pnpm test)",
    ],
    [
      "fixtures and examples",
      { "test/fixtures/a/package.json": pkg(), "examples/a/go.mod": "", "docs/requirements.txt": "" },
      null,
      null,
    ],
    [
      "uv",
      {
        "pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']\ngpu = ['torch']",
        "uv.lock": 'name = "pytest"',
        "tests/test_a.py": "",
      },
      "uv sync --frozen --extra test",
      PYTEST,
    ],
    [
      "a Python package",
      { "pyproject.toml": "[build-system]\n[project.optional-dependencies]\ndev = []", "test_a.py": "" },
      `${VENV} -e '.[dev]' pytest`,
      PYTEST,
    ],
    [
      "a Python application",
      { "pyproject.toml": "[project]\ndependencies = ['a>=1']", "requirements-dev.txt": "", "test_a.py": "" },
      `${VENV} -r requirements-dev.txt 'a>=1' pytest`,
      PYTEST,
    ],
    ["Python without dependencies", { "test_a.py": "" }, null, "python3 -m pytest"],
    ["Go", { "go.mod": "module a\nrequire b v1.0.0", "a.go": "" }, "go mod download", "go test ./..."],
    [
      "Cargo",
      { "Cargo.toml": "", "a/Cargo.toml": "", "Cargo.lock": 'source = "a"' },
      "cargo fetch --locked",
      "cargo test --workspace",
    ],
    ["Cargo without a lock", { "Cargo.toml": "" }, null, "cargo test --workspace"],
    ["make", { Makefile: "test: all\n\t./check" }, null, "make test"],
    [
      "a mix",
      { "web/package.json": pkg(), "web/package-lock.json": "", "go.mod": "module a", "a.go": "" },
      "(cd ./web && npm ci)",
      "failed=0; (cd ./web && npm test) || failed=1; go test ./... || failed=1; exit $failed",
    ],
  ])("%s", async (_, files, setup, sweep) => {
    expect([await detectSetup(projectFiles(files)), await detectSweep(projectFiles(files))]).toEqual([setup, sweep]);
    expect(isPlainInstall(setup ?? "")).toBe(true);
  });

  test.each<[string, Files, string]>([
    [
      "setup.py",
      {
        "setup.py": `NEEDS = [\n  "a[b]>=1",  # it's needed\n  'c',\n]
setup(packages=find_packages(exclude=["tests", "docs"]), tests_require=NEEDS, extras_require={"testing": X, "gpu": Y})`,
      },
      "-e '.[testing]' 'a[b]>=1' c",
    ],
    [
      "setup.py with dict()",
      { "setup.py": "setup(extras_require=dict(test=X), tests_require=read())" },
      "-e '.[test]'",
    ],
    [
      "setup.cfg",
      {
        "setup.py": "",
        "setup.cfg":
          "[options]\r\ntests_require =\r\n  a\r\n  b>1\r\n[options.extras_require]\r\ntests =\r\n  c\r\n[aliases]\r\ntest = pytest",
      },
      "-e '.[tests]' a 'b>1'",
    ],
    [
      "extras that setuptools reads from a file",
      { "pyproject.toml": '[build-system]\n[tool.setuptools.dynamic]\noptional-dependencies.test = { file = ["t"] }' },
      "-e '.[test]'",
    ],
    [
      "groups that include others",
      {
        "pyproject.toml": `[dependency-groups]\ntest = ["a", { include-group = "Cover_age" }]
          cover-age = ["b", { include-group = "test" }]\ndocs = ["c"]`,
      },
      "'pip>=25.1' && .venv/bin/python -m pip install --group test",
    ],
    [
      "requirements files",
      {
        "requirements/tests.txt": "",
        "requirements/docs.txt": "",
        "test-requirements.txt": "",
        "requirements.dev.txt": "",
      },
      "-r requirements/tests.txt -r test-requirements.txt -r requirements.dev.txt",
    ],
    [
      "requirements with hashes",
      { "requirements.txt": "a==1 --hash=sha256:0", "setup.py": "" },
      "-r requirements.txt && .venv/bin/python -m pip install -e .",
    ],
  ])("what Python's tests need: %s", async (_, files, needs) => {
    const setup = await detectSetup(projectFiles(files));
    expect(setup).toBe(`${VENV} ${needs}`);
    expect(isPlainInstall(setup!)).toBe(true);
  });

  const poetry = (text: string) => ({ "pyproject.toml": `[build-system]\n[tool.poetry]\n${text}` });
  test.each<[string, Files, string]>([
    [
      "Poetry, with the groups and extras for tests",
      poetry('extras = { test = ["z"], gpu = ["y"] }\ngroup.test.optional = true\ngroup.docs.optional = true'),
      "poetry install --no-interaction --compile --extras=test --with=test",
    ],
    [
      "Poetry, for an application",
      { "pyproject.toml": "[project]", "poetry.lock": "" },
      "poetry install --no-interaction --compile --no-root",
    ],
    ["Pipenv", { Pipfile: "", "Pipfile.lock": "" }, "pipenv sync --dev"],
  ])("a project's own tool installs it: %s", async (_, files, command) => {
    const setup = await detectSetup(projectFiles(files));
    expect(setup).toContain(`(. .venv/bin/activate && ${command})`);
    expect(isPlainInstall(setup!)).toBe(true);
  });

  test("a set-up that builds or generates is no plain install", () => {
    const plain = ["yarn", "CI=1 npm i > log 2>&1", ". .venv/bin/activate; pip install -r a.txt", "uv pip install a"];
    const others = ["npm ci && npm run build", "yarn build", "make", ". ./gen.sh", "pip install $(./gen)", "npm init"];
    expect([...plain, ...others].filter(isPlainInstall)).toEqual(plain);
  });

  test("manifests are known by their names", () => {
    const manifests = [
      "a/package.json",
      "uv.lock",
      "dev-requirements.txt",
      "requirements/tests.txt",
      "go.sum",
      ".npmrc",
    ];
    expect([...manifests, "tsconfig.json", "package.json/a.js"].filter(isManifest)).toEqual(manifests);
  });
});

describe("a worktree's environment", () => {
  test("leads to the worktree wherever the user's led to the checkout", async () => {
    const checkout = await commit(folder({ "lib/which.js": "module.exports = __dirname;", "bin/tool": "" }));
    const root = `${folder()}/tree`;
    await sh(checkout, `git worktree add --detach '${root}'`);
    const env = await projectEnv(
      { root, cache: folder(), checkout },
      {
        ...baseEnv,
        PATH: `${checkout}/bin:${checkout}/ignored:${baseEnv.PATH}`,
        NODE_PATH: `${checkout}/lib`,
        PYTHONPATH: `${checkout}:/opt/libraries`,
        VIRTUAL_ENV: `${checkout}/.venv`,
        CARGO_TARGET_DIR: `${checkout}/target`,
      },
    );
    expect((await sh(root, `node -p 'require("which")'`, env)).output).toBe(`${root}/lib`);
    expect(env.PATH?.split(":").slice(0, 4)).toEqual([
      `${root}/.venv/bin`,
      `${root}/node_modules/.bin`,
      `${root}/bin`,
      `${checkout}/ignored`,
    ]);
    expect([env.PYTHONPATH, env.VIRTUAL_ENV, env.CARGO_TARGET_DIR]).toEqual([
      `${root}:/opt/libraries`,
      undefined,
      undefined,
    ]);
  });

  test("links into the user's checkout are found, and a workspace's own are not", async () => {
    const checkout = folder({ "lib/index.js": "", "node_modules/a/index.js": "" });
    const root = folder({ "package.json": "{}", "lib/package.json": "{}" });
    mkdirSync(`${root}/node_modules/@scope`, { recursive: true });
    symlinkSync("../lib", `${root}/node_modules/own`);
    symlinkSync("../absent", `${root}/node_modules/dangling`);
    symlinkSync(folder(), `${root}/node_modules/stored`);
    symlinkSync(`${checkout}/lib`, `${root}/node_modules/@scope/lib`);
    symlinkSync(`${checkout}/node_modules`, `${root}/lib/node_modules`);
    expect(await foreignLinks(root, checkout)).toEqual(["node_modules/@scope/lib"]);
    // Borrowed packages are harmless until one of them is the checkout's own.
    symlinkSync("../lib", `${checkout}/node_modules/shop`);
    expect(await foreignLinks(root, checkout)).toEqual(["lib/node_modules/shop", "node_modules/@scope/lib"]);
  });
});
