// Detected set-up and sweep commands, run by the real package managers. `.ci/install-tools` installs them.
import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { detectSetup, detectSweep } from "../../daemon/ecosystems/detect.ts";
import { projectEnv } from "../../daemon/ecosystems/environment.ts";
import { DEPENDENCY_FOLDERS } from "../../daemon/ecosystems/installs.ts";
import type { Env } from "../../shared/util/env.ts";
import { baseEnv, commit, type Files, folder, must, observe, write } from "../proof/site.ts";
import { card, sharedWorld } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";

/** Sets a worktree of `checkout` up as detected, checks that this left nothing behind, and gives its sweep. */
async function worktreeOf(checkout: string, given: Env) {
  const root = `${folder()}/tree`;
  await must(await commit(checkout), `git worktree add --detach '${root}'`);
  write(checkout, { ".git/info/exclude": DEPENDENCY_FOLDERS.join("\n") });
  const files = {
    paths: (await must(root, "git ls-files")).split("\n"),
    read: async (file: string) => readFileSync(`${root}/${file}`, "utf8"),
  };
  const cache = folder();
  await must(root, (await detectSetup(files))!, await projectEnv({ root, cache, checkout }, given));
  expect(await must(root, "git status --porcelain")).toBe("");
  const run = async (command: string) =>
    (await observe(root, command, await projectEnv({ root, cache, checkout }, given))).results;
  return { root, run, sweep: (await detectSweep(files))! };
}

describe.concurrent("a detected workspace tests its own source", () => {
  test.each([
    ["npm", "npm install", {}],
    ["npm without a lock", "true", {}],
    ["pnpm", "pnpm install", { "pnpm-workspace.yaml": "packages: [app, lib]\nlinkWorkspacePackages: true" }],
    ["yarn", "yarn install", {}],
    ["yarn-berry", "yarn install", { "yarn.lock": "" }],
  ])("%s", async (manager, lock, more) => {
    const bin = folder();
    if (manager === "yarn-berry") symlinkSync(await must("/", "command -v yarn-berry"), `${bin}/yarn`);
    const env = { ...baseEnv, PATH: `${bin}:${baseEnv.PATH}`, HOME: folder(), npm_config_offline: "true" };
    const checkout = folder({
      ...more,
      ".gitignore": "node_modules\n.pnp.*\n.yarn",
      "package.json": '{"private":true,"workspaces":["app","lib"]}',
      "lib/package.json": '{"name":"lib","version":"1.0.0"}',
      "lib/index.js": "module.exports = 1;",
      "app/package.json":
        '{"name":"app","version":"1.0.0","scripts":{"test":"node --test"},"dependencies":{"lib":"1.0.0"}}',
      "app/a.test.js": "require('node:test')('one', () => require('node:assert').equal(require('lib'), 2));",
    });
    await must(checkout, `${lock} && rm .gitignore && rm -rf node_modules */node_modules .pnp.* .yarn`, {
      ...env,
      CI: "false",
    });
    const { root, run, sweep } = await worktreeOf(checkout, env);
    write(root, { "lib/index.js": "module.exports = 2;" });
    expect(await run(sweep)).toEqual(["passed app/a.test.js: one"]);
  });
});

describe.concurrent("a detected Python project tests its own source", () => {
  // No index is needed: the installed pytest and setuptools are packed into wheels again.
  const PACK = `import importlib.metadata as metadata, zipfile
for name in ["pytest", "pluggy", "iniconfig", "packaging", "pygments", "setuptools", "pip"]:
    found = metadata.distribution(name)
    info = f"{name}-{found.version}.dist-info"
    with zipfile.ZipFile(f"{name}-{found.version}-py3-none-any.whl", "w") as wheel:
        for module in {name, *(["_pytest", "py.py"] if name == "pytest" else []), *(["_distutils_hack"] if name == "setuptools" else [])}:
            top = found.locate_file(module)
            for file in [top] if top.is_file() else top.rglob("*"):
                if file.is_file() and file.suffix != ".pyc": wheel.write(file, file.relative_to(top.parent))
        wheel.writestr(f"{info}/METADATA", found.read_text("METADATA") or found.read_text("PKG-INFO"))
        wheel.writestr(f"{info}/entry_points.txt", found.read_text("entry_points.txt") or "")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{file},,\\n" for file in [*wheel.namelist(), f"{info}/RECORD"]))
`;
  const FILES = {
    "pyproject.toml": `[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"
[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.12"\n[dependency-groups]\ndev = ["pytest"]
[tool.uv]
environments = ["sys_platform != 'win32'"]`,
    "src/shop/__init__.py": "N = 1",
    "tests/test_a.py": "import shop\ndef test_one(): assert shop.N == 2",
  };
  const PASSED = ["passed tests/test_a.py: test_one"];
  const PACKAGES = ".venv/lib/*/site-packages";
  const world = sharedWorld({ PATH: `${TOOLS}/conda/bin` });
  let env: Env;

  beforeAll(async () => {
    const wheels = folder({ "pack.py": PACK });
    await must(wheels, "python3 pack.py");
    const links = pathToFileURL(wheels).href;
    const uv = folder({ "uv.toml": `no-index = true\nfind-links = ["${links}"]` });
    env = { ...baseEnv, HOME: folder(), PIP_NO_INDEX: "1", PIP_FIND_LINKS: links, UV_CONFIG_FILE: `${uv}/uv.toml` };
  });

  test("with uv, while the checkout's own environment is active", async () => {
    const checkout = folder({ ...FILES, ".gitignore": "*.egg-info" });
    await must(checkout, "uv sync", env);
    const active = { ...env, VIRTUAL_ENV: `${checkout}/.venv`, PATH: `${checkout}/.venv/bin:${env.PATH}` };
    const { root, run, sweep } = await worktreeOf(checkout, active);
    write(root, { "src/shop/__init__.py": "N = 2" });
    expect([await run(sweep), await run("uv run pytest")]).toEqual([PASSED, PASSED]);

    rmSync(`${root}/.venv`, { recursive: true });
    expect(await run("pytest")).toEqual(PASSED);
  });

  // A new venv has no setuptools, so it stands for a package that only the tests need.
  test.each<[string, Files]>([
    [
      "setup.cfg",
      {
        "setup.py": "import setuptools\nsetuptools.setup()",
        "setup.cfg": "[metadata]\nname = shop\n[options]\npackages =\n[options.extras_require]\ntests = setuptools",
      },
    ],
    [
      "setup.py",
      { "setup.py": 'import setuptools\nsetuptools.setup(name="shop", packages=[], tests_require=["setuptools"])' },
    ],
  ])("with what %s names for the tests", async (_, files) => {
    const tests = { ".gitignore": "*.egg-info", "tests/test_a.py": "def test_one(): import setuptools" };
    const { run, sweep } = await worktreeOf(folder({ ...files, ...tests }), env);
    expect(await run(sweep)).toEqual(PASSED);
  });

  test("with Poetry itself, from its lock file and its group for tests", async () => {
    const withPoetry = { ...env, PATH: `${env.PATH}:${TOOLS}/sessions/bin` };
    const checkout = folder({
      "pyproject.toml": `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.12"
[tool.poetry.group.test]\noptional = true\n[tool.poetry.group.test.dependencies]\nsetuptools = { path = "WHEEL" }`,
      "tests/test_a.py": "def test_one(): import setuptools",
    });
    const useWheel = `cp '${fileURLToPath(env.PIP_FIND_LINKS!)}'/setuptools-* . && sed -i "s/WHEEL/$(echo *.whl)/" pyproject.toml`;
    await must(checkout, `${useWheel} && poetry lock`, withPoetry);
    const { root, run, sweep } = await worktreeOf(checkout, withPoetry);
    expect(await run(sweep)).toEqual(PASSED);
    await must(root, `ls ${PACKAGES}/setuptools/__pycache__/*.pyc`);
  });

  test("with bytecode for what uv installs, and none for the source", async () => {
    const wheels = world.folder();
    cpSync(fileURLToPath(env.PIP_FIND_LINKS!), wheels, { recursive: true });
    const { run } = await world.run({
      repo: world.repo({ ...FILES, ".gitignore": "*.egg-info" }),
      cards: [
        card(1, { test_strategy: `ls ${PACKAGES}/pytest/__pycache__/*.pyc && pytest && ! ls src/*/__pycache__` }),
      ],
      agent: "echo 'N = 2' > src/shop/__init__.py",
      flags: ["--setup", `uv sync --no-index --find-links ${wheels}`, "--max-attempts", "1"],
    });
    expect(run).toMatchObject({ reason: null, cards: [{ proof: "proven" }] });
  });

  test("with a venv, even one that holds a copy of the source", async () => {
    const { root, run, sweep } = await worktreeOf(folder(FILES), env);
    await must(root, ".venv/bin/python -m pip install --force-reinstall .", env);
    expect(await run(sweep)).toEqual(["failed tests/test_a.py: test_one"]);
    write(root, { "src/shop/__init__.py": "N = 2" });
    expect(await run(sweep)).toEqual(PASSED);
  });
});
