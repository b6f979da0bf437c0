import path from "node:path";
import { parse as parseToml } from "smol-toml";
import { foldersWith, outermost, type Part, type ProjectFiles, textIn, within } from "../common/files.ts";
import type { WorkspaceKind } from "../common/monorepo.ts";
import { packagesWith } from "../common/monorepo.ts";
import { dependenciesInTable, valueAt } from "../common/tables.ts";
import type { Projects } from "../ecosystem.ts";
import { pythonSetup, REQUIREMENTS } from "./set-up.ts";

const SETTINGS = /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Makefile|Pipfile)$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
/** pytest collects these only when told to. */
const UNITTEST_FILE = /(^|\/)tests\.py$|^test\.py$/;

export const UV_WORKSPACE: WorkspaceKind = {
  manifest: "pyproject.toml",
  lockFiles: ["uv.lock"],
  isRoot: async (files) =>
    files.paths.includes("uv.lock") && /^\[tool\.uv\.workspace\]/m.test(await textIn(files, "pyproject.toml")),
  memberSweep: (sweep, up) => sweep.replace(/^\.venv/, `${up}/.venv`),
};

export const PYTHON_PROJECTS: Projects = {
  marks: /^(pyproject\.toml|setup\.py)$/,
  parts: pythonParts,
  workspace: UV_WORKSPACE,
  partsWithoutManifest: async (files) => [await partAt(".", files)],
  packages: (files) =>
    packagesWith(files, "pyproject.toml", (text) => {
      const manifest = parseToml(text);
      const name = valueAt(manifest, "project.name") ?? valueAt(manifest, "tool.poetry.name");
      return { name: name && normalName(String(name)), uses: dependenciesInTable(manifest).map(normalName) };
    }),
  format: pythonFormat,
};

/** Each project gets its own `.venv`. */
function pythonParts(files: ProjectFiles): Promise<Part[]> {
  const folders = outermost(foldersWith(files.paths, /^(pyproject\.toml|setup\.py|Pipfile|requirements.*\.txt)$/));
  return Promise.all(folders.map((folder) => partAt(folder, within(files, folder))));
}

async function pythonFormat(files: ProjectFiles): Promise<string[]> {
  const settings = `${await textIn(files, "pyproject.toml")}\n${await textIn(files, ".pre-commit-config.yaml")}`;
  const hasRuff = files.paths.some((file) => /^\.?ruff\.toml$/.test(file)) || /\bruff\b/.test(settings);
  const fixes = hasRuff ? ["ruff check --fix"] : [];
  if (/\[tool\.black\]|id: black\b/.test(settings)) return [...fixes, "black ."];
  return /ruff[-.]format/.test(settings) ? [...fixes, "ruff format"] : fixes;
}

async function partAt(folder: string, files: ProjectFiles): Promise<Part> {
  const hasTests = files.paths.some((file) => TEST_FILE.test(file));
  const setup = await pythonSetup(files, hasTests);
  const python = setup.length > 0 ? ".venv/bin/python" : "python3";
  const call = (await unittestCall(files)) ?? (hasTests ? "-m pytest" : null);
  return { folder, setup, sweep: call && `${python} ${call}` };
}

/** The arguments that run all the tests, if the project has no word of pytest and unittest's discovery finds each file. */
async function unittestCall(files: ProjectFiles): Promise<string | null> {
  const has = (file: string): boolean => files.paths.includes(file);
  const tests = files.paths.filter((file) => TEST_FILE.test(file) || UNITTEST_FILE.test(file));
  if (tests.length === 0 || files.paths.some((file) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(file))) return null;
  for (const file of files.paths.filter((name) => SETTINGS.test(name) || REQUIREMENTS.test(name)))
    if ((await files.read(file)).includes("pytest")) return null;
  for (const file of tests) {
    const source = await files.read(file);
    if (/\bpytest\b|^(async )?def test|^class Test\w*:/m.test(source)) return null;
    // Django's tests cannot run under plain pytest, and their base class may have any name.
    if (!has("manage.py") && !/unittest|TestCase/.test(source)) return null;
  }
  if (has("manage.py")) return "manage.py test";

  // Discovery takes test*.py, and goes down only into packages.
  const isFound = (start: string, file: string): boolean => {
    const folder = path.posix.dirname(file);
    return folder === start || (folder !== "." && has(`${folder}/__init__.py`) && isFound(start, folder));
  };
  const start = [".", "tests", "test"].find((folder) =>
    tests.every((file) => path.posix.basename(file).startsWith("test") && isFound(folder, file)),
  );
  return start ? `-m unittest discover${start === "." ? "" : ` -s ${start}`}` : null;
}

function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
