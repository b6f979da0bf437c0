// The commands that install what a Python project and its tests need.

import { shellWord } from "../../../shared/util/text.ts";
import { commandOf } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { type Pyproject, readPyproject } from "./pyproject.ts";

const TEST_NAMES = ["dev", "develop", "development", "test", "tests", "testing"];
const PIP_WITH_GROUPS = "pip>=25.1";
const FOR_TESTS = TEST_NAMES.join("|");
export const REQUIREMENTS = new RegExp(
  `^(requirements([-_./](base|common|main|${FOR_TESTS}))?|(${FOR_TESTS})[-_]requirements|tests?/requirements([-_](${FOR_TESTS}))?)\\.txt$`,
);

export async function pythonSetup(files: ProjectFiles, hasTests: boolean): Promise<string[]> {
  const manifest = await readPyproject(files);
  if (files.paths.includes("uv.lock")) return uvSetup(files, manifest, hasTests);
  const { dependencies, group, "dev-dependencies": forDevelopment } = manifest.tool.poetry;
  const isPoetrys = Object.keys({ ...dependencies, ...group, ...forDevelopment }).length > 0;
  if (isPoetrys || files.paths.includes("poetry.lock")) return setupWith("poetry", poetryArguments(manifest), hasTests);
  const hasOtherList = files.paths.some((file) => REQUIREMENTS.test(file));
  if (files.paths.includes("Pipfile.lock") && !hasOtherList) return setupWith("pipenv", ["sync", "--dev"], hasTests);
  return venvSetup(files, manifest, hasTests);
}

/** The tool fills `.venv`, as that is active. Where the machine lacks it, it gets an environment of its own in there. */
function setupWith(tool: string, args: readonly string[], hasTests: boolean): string[] {
  const own = `python3 -m venv .venv/${tool} && .venv/${tool}/bin/pip install -q ${tool} && ln -s ../${tool}/bin/${tool} .venv/bin/`;
  return [
    "python3 -m venv .venv",
    `{ command -v ${tool} >/dev/null || { ${own}; }; }`,
    `(. .venv/bin/activate && ${commandOf([tool, ...args])})`,
    ...(hasTests ? [".venv/bin/python -m pip install pytest"] : []),
  ];
}

function poetryArguments({ project, tool, ...manifest }: Pyproject): string[] {
  const extras = forTests({ ...project["optional-dependencies"], ...tool.poetry.extras });
  const groups = forTests({ ...manifest["dependency-groups"], ...tool.poetry.group });
  // The source is on the path anyway, and many applications are no package that Poetry could install.
  const root = manifest["build-system"] === undefined ? ["--no-root"] : [];
  return [
    "install",
    "--no-interaction",
    "--compile",
    ...root,
    ...extras.map(([name]) => `--extras=${name}`),
    ...groups.map(([name]) => `--with=${name}`),
  ];
}

async function uvSetup(files: ProjectFiles, manifest: Pyproject, hasTests: boolean): Promise<string[]> {
  const lock = await files.read("uv.lock");
  const sync = [
    "uv sync --frozen",
    ...(/^members = /m.test(lock) ? ["--all-packages"] : []),
    ...forTests(manifest.project["optional-dependencies"]).map(([name]) => `--extra ${name}`),
    ...forTests(manifest["dependency-groups"]).map(([name]) => `--group ${name}`),
  ];
  const lacksPytest = hasTests && !/^name = "pytest"$/m.test(lock);
  return [sync.join(" "), ...(lacksPytest ? ["uv pip install --python .venv pytest"] : [])];
}

async function venvSetup(files: ProjectFiles, manifest: Pyproject, hasTests: boolean): Promise<string[]> {
  const plain: string[] = [];
  const hashed: string[] = [];
  for (const file of files.paths.filter((name) => REQUIREMENTS.test(name)))
    ((await files.read(file)).includes("--hash") ? hashed : plain).push("-r", file);
  const groups = forTests(manifest["dependency-groups"]).flatMap(([name]) => ["--group", name]);
  const needs = [...plain, ...(await ownNeeds(files, manifest)), ...groups];
  if (needs.length + hashed.length === 0) return [];
  if (hasTests && !needs.includes("pytest")) needs.push("pytest");
  // Once pip sees one hash, it refuses whatever has none.
  const installs = [groups.length > 0 ? [PIP_WITH_GROUPS] : [], hashed, needs]
    .filter((list) => list.length > 0)
    .map((list) => list.map(shellWord).join(" "));
  return ["python3 -m venv .venv", ...installs.map((list) => `.venv/bin/python -m pip install ${list}`)];
}

/** The package with its extras for tests, or the dependencies of a project that is no package. */
async function ownNeeds(files: ProjectFiles, { project, tool, ...manifest }: Pyproject): Promise<string[]> {
  const textOf = async (file: string): Promise<string> => (files.paths.includes(file) ? files.read(file) : "");
  const script = await textOf("setup.py");
  const config = await textOf("setup.cfg");
  const isBuilt = manifest["build-system"] !== undefined || files.paths.includes("setup.py");
  if (!isBuilt) {
    const extras = forTests(project["optional-dependencies"]).flatMap(([, needs]) => needs);
    return [...project.dependencies, ...extras];
  }
  const declared = {
    ...project["optional-dependencies"],
    ...tool.setuptools?.dynamic["optional-dependencies"],
  };
  const extras = new Set([...forTests(declared).map(([name]) => name), ...setuptoolsExtras(script, config)]);
  // Editable, so that the venv never holds a copy of the source.
  return ["-e", extras.size > 0 ? `.[${[...extras].join(",")}]` : ".", ...testsRequire(script, config)];
}

/** setup.py is a program, so any such key in it is taken for an extra. pip only warns of one that does not exist. */
function setuptoolsExtras(script: string, config: string): string[] {
  const section = /^\[options\.extras_require\]((?!^\[)[\s\S])*/m.exec(config)?.[0] ?? "";
  return TEST_NAMES.filter(
    (name) =>
      new RegExp(`^${name}\\s*[=:]`, "m").test(section) ||
      (script.includes("extras_require") &&
        new RegExp(`["']${name}["']\\s*:|\\[["']${name}["']\\]|\\b${name}\\s*=`).test(script)),
  );
}

/** setuptools no longer installs `tests_require`. In setup.py, it is read if it is a plain list, or the name of one. */
function testsRequire(script: string, config: string): string[] {
  const code = script.replace(/(^|\s)#.*/g, "");
  const name = /\btests_require\s*=\s*(\w+)\s*[,)]/.exec(code)?.[1] ?? "tests_require";
  const list = new RegExp(`\\b${name}\\s*=\\s*[[(]((?:"[^"]*"|'[^']*'|[\\s,])*)[\\])]`).exec(code)?.[1] ?? "";
  const lines = /^tests_require\s*[=:](.*(\r?\n[ \t].*)*)/m.exec(config)?.[1] ?? "";
  return [
    ...[...list.matchAll(/"[^"]*"|'[^']*'/g)].map(([quoted]) => quoted.slice(1, -1)),
    ...lines.split("\n").map((line) => line.replace(/#.*/, "").trim()),
  ].filter((need) => /^\w/.test(need));
}

function forTests<Needs>(groups: Record<string, Needs>): [string, Needs][] {
  return Object.entries(groups).filter(([name]) => TEST_NAMES.includes(name.toLowerCase()));
}
