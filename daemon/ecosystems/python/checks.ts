import { existsSync } from "node:fs";
import type { Env } from "../../../shared/util/env.ts";
import { shellWord } from "../../../shared/util/text.ts";
import { commandOf } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { textIn } from "../common/files.ts";
import { wordsOf } from "../common/patterns.ts";
import { tomlMix } from "../common/tables.ts";
import type { Checks } from "../ecosystem.ts";
import { noxSessions, toxSettings } from "./sessions.ts";

const LINTERS = wordsOf("ruff flake8 pylint mypy pyright black isort bandit yamllint");
const LINTER_SECTION = new RegExp(`^\\[(tool:)?(${LINTERS.join("|")}|pycodestyle)\\b`);

/** CI gets these through an action, and each is on PyPI under its own name. */
const TOOLS = wordsOf("uv poetry pdm hatch tox nox pre-commit prek ruff black isort pyright codespell typos");

/** Makes the checks' folder a virtual environment that also sees the project's packages, and activates it. */
const ACTIVATE = [
  'tools="$FOREMAN_CHECK_TOOLS"',
  `{ [ -f "$tools/pyvenv.cfg" ] || { own=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')`,
  'python3 -m venv "$tools"',
  'echo "$own" >"$(echo "$tools"/lib/*/site-packages)/project.pth"; }; }',
  '. "$tools/bin/activate"',
].join(" && ");

export const PYTHON_CHECKS: Checks = {
  linters: LINTERS,
  settings: ["{.flake8,.isort.cfg,.bandit,.pre-commit-config.yaml,tox.ini}"],
  mixes: {
    "pyproject.toml": tomlMix([...LINTERS, "poe", "taskipy"].map((tool) => ["tool", tool])),
    "setup.cfg": withOldSections,
  },
  usual: usualChecks,
  actions: {
    "pre-commit/action": ({ extra_args = "--all-files" }) => `pre-commit run ${extra_args}`,
    "tox-dev/action-pre-commit-uv": ({ extra_args = "--all-files" }) => `pre-commit run ${extra_args}`,
    "j178/prek-action": (inputs) => (inputs["install-only"] === "true" ? null : "pre-commit run --all-files"),
    "astral-sh/ruff-action": ruffAction,
    "chartboost/ruff-action": ruffAction,
    "psf/black": ({ options = "--check --diff", src = "." }) => `black ${options} ${src}`,
    "isort/isort-action": () => "isort --check-only --diff .",
    "jakebailey/pyright-action": () => "pyright",
    "codespell-project/actions-codespell": () => "codespell",
    "crate-ci/typos": ({ files = "" }) => `typos ${files}`.trim(),
  },
  toolInstall,
  installerOf: (program) => (TOOLS.includes(program) ? toolInstall(["pip", "install", program]) : null),
  toolVariables(tools, { PATH }) {
    const variables: Env = {
      PATH: `${tools}/uv/bin:${PATH}`,
      UV_PROJECT_ENVIRONMENT: `${tools}/uv`,
      TOX_WORK_DIR: `${tools}/tox`,
      PRE_COMMIT_HOME: `${tools}/pre-commit`,
      // A workspace is on no branch of the user's.
      SKIP: "no-commit-to-branch",
    };
    if (existsSync(`${tools}/pyvenv.cfg`)) variables.VIRTUAL_ENV = tools;
    return variables;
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

function ruffAction({ args = "check", src = "" }: Env): string | null {
  return args.includes("--version") ? null : `ruff ${args} ${src}`.trim();
}

function toolInstall(words: readonly string[]): string | null {
  const line = commandOf(words.filter((word) => !/^--(user|system|break-system-packages)$/.test(word)));
  // uv has an environment of its own there.
  if (line.startsWith("uv sync")) return line;
  if (/^(poetry|pdm) (install|sync)\b/.test(line)) return `${ACTIVATE} && ${line}`;
  const needs = /^(?:pip[\d.]*|pipx|uv pip|uv tool) install (.*)/.exec(line)?.[1]?.replace(/ --with\b/g, "");
  const isOnlyPip = needs?.split(" ").every((word) => /^(-U|--upgrade|pip|setuptools|wheel)$/.test(word));
  if (!needs || isOnlyPip) return null;
  return `${ACTIVATE} && ${line.startsWith("uv pip") ? "uv pip" : "python -m pip"} install ${needs}`;
}

async function usualChecks(files: ProjectFiles): Promise<{ folder: string; command: string }[]> {
  const isCheck = (name: string): boolean => /lint|typ(e|ing)|mypy|pyright|flake8|ruff|style|^check$/.test(name);
  const commands = [
    ...[...(await toxSettings(files)).commands.keys()].filter(isCheck).map((name) => `tox -e ${shellWord(name)}`),
    ...[...noxSessions(await textIn(files, "noxfile.py")).keys()]
      .filter(isCheck)
      .map((name) => `nox -s ${shellWord(name)}`),
  ];
  // One of those runs it, as a rule.
  if (commands.length === 0 && files.paths.includes(".pre-commit-config.yaml"))
    commands.push("pre-commit run --all-files");
  return commands.map((command) => ({ folder: ".", command }));
}
