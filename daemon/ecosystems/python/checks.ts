import { wordsOf } from "../common/patterns.ts";
import { tomlMix } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";

const LINTERS = wordsOf("ruff flake8 pylint mypy pyright black isort bandit yamllint");
const LINTER_SECTION = new RegExp(`^\\[(tool:)?(${LINTERS.join("|")}|pycodestyle)\\b`);

export const PYTHON_CHECKS: Checks = {
  linters: LINTERS,
  settings: ["{.flake8,.isort.cfg,.bandit,.pre-commit-config.yaml,tox.ini}"],
  mixes: {
    "pyproject.toml": tomlMix([...LINTERS, "poe", "taskipy"].map((tool) => ["tool", tool])),
    "setup.cfg": withOldSections,
  },
};

function withOldSections(before: string, after: string): string | null {
  const sections = (text: string, ofLinters: boolean): string =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => LINTER_SECTION.test(section) === ofLinters)
      .map((section) => `${section.trim()}\n`)
      .join("");
  return sections(before, true) === sections(after, true) ? null : sections(after, false) + sections(before, true);
}
