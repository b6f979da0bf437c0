// The commands that install what a Python project and its tests need.

import { shellWord } from "../../../shared/util/text.ts";
import type { ProjectFiles } from "../common/files.ts";
import { poetryNeeds } from "./poetry.ts";
import { type Pyproject, readPyproject } from "./pyproject.ts";

const TEST_NAMES = ["dev", "develop", "development", "test", "tests", "testing"];
const FOR_TESTS = TEST_NAMES.join("|");
export const REQUIREMENTS = new RegExp(
  `^(requirements([-_./](base|common|main|${FOR_TESTS}))?|(${FOR_TESTS})[-_]requirements|tests?/requirements([-_](${FOR_TESTS}))?)\\.txt$`,
);

export async function pythonSetup(files: ProjectFiles, hasTests: boolean): Promise<string[]> {
  return (files.paths.includes("uv.lock") ? uvSetup : venvSetup)(files, await readPyproject(files), hasTests);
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
  const { poetry } = manifest.tool;
  const plain: string[] = [];
  const hashed: string[] = [];
  for (const file of files.paths.filter((name) => REQUIREMENTS.test(name)))
    ((await files.read(file)).includes("--hash") ? hashed : plain).push("-r", file);
  const needs = [
    ...plain,
    ...(await ownNeeds(files, manifest)),
    ...groupNeeds(manifest["dependency-groups"]),
    ...poetryNeeds(poetry["dev-dependencies"]),
    ...forTests(poetry.group).flatMap(([, group]) => poetryNeeds(group.dependencies)),
  ];
  if (needs.length + hashed.length === 0) return [];
  if (hasTests && !needs.includes("pytest")) needs.push("pytest");
  // Once pip sees one hash, it refuses whatever has none.
  const installs = [hashed, needs].filter((list) => list.length > 0).map((list) => list.map(shellWord).join(" "));
  return ["python3 -m venv .venv", ...installs.map((list) => `.venv/bin/python -m pip install ${list}`)];
}

/** The package with its extras for tests, or the dependencies of a project that is no package. */
async function ownNeeds(files: ProjectFiles, { project, tool, ...manifest }: Pyproject): Promise<string[]> {
  const textOf = async (file: string): Promise<string> => (files.paths.includes(file) ? files.read(file) : "");
  const script = await textOf("setup.py");
  const config = await textOf("setup.cfg");
  const isBuilt = manifest["build-system"] !== undefined || files.paths.includes("setup.py");
  if (!isBuilt || !tool.poetry["package-mode"]) {
    const extras = forTests(project["optional-dependencies"]).flatMap(([, needs]) => needs);
    return [...project.dependencies, ...extras, ...poetryNeeds(tool.poetry.dependencies)];
  }
  const declared = {
    ...project["optional-dependencies"],
    ...tool.poetry.extras,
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

/** Those of the groups for tests, and of the groups that they include. */
function groupNeeds(groups: Pyproject["dependency-groups"]): string[] {
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");
  const byName = new Map(Object.entries(groups).map(([name, entries]) => [normal(name), entries]));
  const names = new Set(forTests(groups).map(([name]) => normal(name)));
  const needs: string[] = [];
  for (const name of names) {
    for (const entry of byName.get(name) ?? []) {
      if (typeof entry === "string") needs.push(entry);
      else names.add(normal(entry["include-group"]));
    }
  }
  return needs;
}

function forTests<Needs>(groups: Record<string, Needs>): [string, Needs][] {
  return Object.entries(groups).filter(([name]) => TEST_NAMES.includes(name.toLowerCase()));
}
