import { existsSync } from "node:fs";
import path from "node:path";
import { parse as parseToml } from "smol-toml";
import type { Env } from "../../../shared/util/env.ts";
import { foldersWith } from "../common/files.ts";
import { foldersAbove, isBelow } from "../common/folders.ts";
import type { Runtime } from "../common/runtime.ts";
import { firstVersionIn } from "../common/runtime.ts";
import { valueAt } from "../common/tables.ts";
import type { Environment, WorkspaceLayout } from "../ecosystem.ts";

export const PYTHON_ENVIRONMENT: Environment = {
  tiedToCheckout: /^(VIRTUAL_ENV|UV_PROJECT(_ENVIRONMENT)?|PYTHONPYCACHEPREFIX)$/,
  pathLists: ["PYTHONPATH"],
  programFolder: ".venv/bin",
  variables,
};

function variables({ root, pkg, paths }: WorkspaceLayout, env: Env): Env {
  // Python trusts bytecode if the source has the same size and was written in the same second.
  const added: Env = { PYTHONDONTWRITEBYTECODE: "1" };
  const venv = [pkg, ...foldersAbove(pkg)].map((folder) => path.join(root, folder, ".venv")).find(existsSync);
  if (venv) added.VIRTUAL_ENV = venv;

  const own = paths
    .filter((file) => isBelow(pkg, file))
    .map((file) => (pkg === "." ? file : file.slice(pkg.length + 1)));
  const sources = [
    ...pythonSources(own).map((folder) => path.join(pkg, folder)),
    ...(pkg === "." ? [] : pythonSources(paths)),
  ];
  // Source comes before whatever is installed: a stale copy, or an editable install of the user's checkout.
  const entries = [...sources.map((folder) => path.join(root, folder)), ...(env.PYTHONPATH?.split(":") ?? [])];
  if (entries.length > 0) added.PYTHONPATH = [...new Set(entries)].join(":");
  return added;
}

/** The folders from which the repo's Python packages are imported. */
export function pythonSources(paths: readonly string[]): string[] {
  return foldersWith(paths, /^(pyproject\.toml|setup\.(py|cfg))$/).map((project) => {
    const layouts = ["src", "lib", "python"].map((name) => path.join(project, name));
    const holdsPackages = (folder: string): boolean =>
      paths.some((file) => file.startsWith(`${folder}/`) && file.endsWith(".py")) &&
      !paths.includes(`${folder}/__init__.py`);
    return layouts.find(holdsPackages) ?? project;
  });
}

export const PYTHON_RUNTIME: Runtime = {
  name: "Python",
  programs: ["python3", "python"],
  versionArguments: ["-c", "import sys; print(sys.version.split()[0], sys.executable)"],
  managerNames: ["python"],
  wishes: [
    [".python-version", firstVersionIn],
    ["pyproject.toml", (text) => rangeOf(valueAt(parseToml(text), "project.requires-python"))],
    ["pyproject.toml", (text) => rangeOf(valueAt(parseToml(text), "tool.poetry.dependencies.python"))],
    ["Pipfile", (text) => valueAt(parseToml(text), "requires.python_version")],
  ],
  homes: ({ PYENV_ROOT = ".pyenv", UV_PYTHON_INSTALL_DIR = ".local/share/uv/python" }) => [
    [`${PYENV_ROOT}/versions`, "bin"],
    [UV_PYTHON_INSTALL_DIR, "bin"],
  ],
  versionedProgram: /^python3\.\d+$/,
  lineLength: 2,
};

/** Python's way to write a range, in npm's. What it excludes is rare enough to pass over. */
function rangeOf(specifier: unknown): string | undefined {
  if (typeof specifier !== "string") return undefined;
  return specifier
    .replace(/!=\s*[\d.*]+/g, "")
    .replace(/~=\s*(\d+\.\d+\.\d+)/g, "~$1")
    .replaceAll("~=", "^")
    .replaceAll("==", "")
    .replaceAll(",", " ");
}
