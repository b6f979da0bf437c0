// Python, with pip, uv or Poetry.

import { wordsOf } from "../common/patterns.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { PYTHON_APPS } from "./apps.ts";
import { PYTHON_CHECKS } from "./checks.ts";
import { PYTHON_COMMANDS } from "./commands.ts";
import { PYTHON_ENVIRONMENT, PYTHON_RUNTIME } from "./environment.ts";
import { PYTHON_HOME } from "./home.ts";
import { PYTHON_INSTALLS } from "./installs.ts";
import { PYTHON_LANGUAGE } from "./language.ts";
import { ALEMBIC, DJANGO } from "./migrations.ts";
import { PYTHON_PROJECTS } from "./projects.ts";
import { PYTHON_RUNNERS } from "./runners.ts";
import { PYTHON_SOURCE } from "./source.ts";
import { PYTHON_TESTS } from "./tests.ts";

export const PYTHON: Ecosystem = {
  projects: PYTHON_PROJECTS,
  installs: PYTHON_INSTALLS,
  leftovers: {
    caches: wordsOf(
      "__pycache__/ *.py[co] *.egg-info/ .venv .tox/ .nox/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .coverage",
    ),
    // A virtual environment can have any name, but holds a file that says what it is.
    builtFolder: /^(.+\/)pyvenv\.cfg$/,
    unsearched: [".venv", ".tox", ".nox"],
    amongDependencies: ["__pycache__"],
  },
  environment: PYTHON_ENVIRONMENT,
  runtime: PYTHON_RUNTIME,
  home: PYTHON_HOME,
  commands: PYTHON_COMMANDS,
  tests: PYTHON_TESTS,
  runners: PYTHON_RUNNERS,
  checks: PYTHON_CHECKS,
  apps: PYTHON_APPS,
  migrations: [ALEMBIC, DJANGO],
  source: PYTHON_SOURCE,
  language: PYTHON_LANGUAGE,
};
