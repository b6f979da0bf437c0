import { parse as parseToml } from "smol-toml";
import { anywhere, captures, wordsOf } from "../common/patterns.ts";
import { dependenciesInTable } from "../common/tables.ts";
import type { Installs } from "../ecosystem.ts";

export const PYTHON_INSTALLS: Installs = {
  manifests: wordsOf(`pyproject.toml setup.py setup.cfg *requirements*.txt requirements/*.txt constraints*.txt
    uv.lock poetry.lock pdm.lock pylock*.toml Pipfile Pipfile.lock`),
  locks: {
    isLock: anywhere("{uv.lock,poetry.lock,pdm.lock,pylock*.toml,Pipfile.lock}"),
    manifests: ["pyproject.toml", "Pipfile"],
    isPins: anywhere("{*requirements*,constraints*}.txt"),
    relock: {
      "uv.lock": "uv lock",
      // Poetry 1 needs the flag, and Poetry 2 refuses it.
      "poetry.lock": "poetry lock --no-update || poetry lock",
    },
  },
  dependencyLine: /^\s*["']?([A-Za-z][\w.-]*)\s*($|["'[=<>~!@;#])/,
  dependenciesIn(name, text) {
    if (name === "pyproject.toml" || name === "Pipfile") return dependenciesInTable(parseToml(text));
    return name.endsWith(".txt") ? captures(text, /^([A-Za-z][\w.-]*)/gm) : null;
  },
  commands: [
    /^(\.|source) .*\/activate$/,
    /^(python[\d.]* -m (venv|pip install)|pip[\d.]* install|uv (sync|venv|pip (install|sync)))( |$)/,
    /^(poetry|pdm|pipenv) (install|sync)( |$)/,
    /^(command -v \w+|ln -s \S+ \.venv\/bin\/)$/,
  ],
  // No command writes bytecode, so each would compile again what the install has not. pip compiles by default.
  variables: { UV_COMPILE_BYTECODE: "1" },
  failedDownloads: [/^WARNING: Retrying .* after connection broken[\s\S]*^ERROR: (Could not|No matching)/m],
  // The metadata of an editable install is useless without the rest, so it is here too.
  folders: [".venv/", "*.egg-info/"],
  // setuptools-scm and hatch-vcs write the version, which comes from tags, into a module that the package imports.
  lastingFiles: /(^|\/)\w*version\w*\.py$/,
  provides: (program, paths) => /^(python[\d.]*|pytest)$/.test(program) && paths.some((file) => file.endsWith(".py")),
};
