import type { Commands } from "../common/commands.ts";
import { each } from "../common/commands.ts";
import { wordsOf } from "../common/patterns.ts";
import { sessionsCalled } from "./sessions.ts";

export const PYTHON_COMMANDS: Commands = {
  launchers: ["uvx", "python -m", "python -Im", ...each("uv poetry pdm pipenv pipx coverage", "run")],
  launcherOptions:
    /^(--(group|only-group|no-group|extra|with|with-requirements|python|from|project|directory|spec|source)|-[WX])$/,
  interpreters: /^python[\d.]*$/,
  kinds: [
    ["audit", /^(pip[-_]audit|safety|sphinx\S* .*linkcheck)\b/],
    [
      "database",
      /^(alembic (upgrade|downgrade|stamp|check)|flask db|(python[\d.]* )?\S*manage\.py (migrate|flush|loaddata))\b/,
    ],
    ["serve", /^(uvicorn|gunicorn|flask run|fastapi (dev|run)|http\.server|(python[\d.]* )?\S*manage\.py runserver)\b/],
    [
      "install",
      /^(pip[\d.]* install|pipx install|venv|virtualenv|ensurepip|uv (sync|venv|pip|tool install|python)|(poetry|pdm|pipenv) (install|sync|config|self|env)|pre-commit install)\b/,
    ],
    ["idle", /^(python[\d.]* (-V+|--version)|pip[\d.]* (list|freeze|show|--version)|uv cache)\b/],
    ["tests", /^(py\.?test|unittest|nose2|behave|coverage (?!run)|(python[\d.]* )?\S*manage\.py test|hatch test)/],
    ["types", /^(mypy|(based)?pyright|pyre|pyrefly|ty|stubtest)( |$)/],
    [
      "lint",
      /^(ruff|flake8|black|isort|pylint|pyflakes|pycodestyle|pydocstyle|bandit|codespell|vulture|deptry|zizmor|pre[-_]commit|prek|twine check|(uv|poetry|pdm) lock|(python[\d.]* )?\S*manage\.py (check|makemigrations .*--check))( |$)/,
    ],
    [
      "build",
      /^(build|compileall|pyproject-build|sphinx(-build)?|(python[\d.]* )?setup\.py (sdist|bdist_wheel|build\w*))( |$)/,
    ],
  ],
  expand: sessionsCalled,
  publishing: [...each("uv poetry hatch flit pdm", "publish"), "twine upload"],
  spellings: [
    [/^(uv run|poetry run) /, ""],
    [/^(\S*\/)?(python[\d.]* -m )?(?=(pytest|pip)\b)/, ""],
  ],
  programs: wordsOf("mypy poetry pytest python python3 ruff tox uv"),
};
