import { parse as parseToml } from "smol-toml";
import { asArguments, takesArguments, wordsAfter } from "../common/commands.ts";
import { valueAt } from "../common/tables.ts";
import type { Tests } from "../ecosystem.ts";

export const PYTHON_TESTS: Tests = {
  files: ["{test,tests,test_*,*_test,*_tests}.py", "*.ambr"],
  runnerFiles: ["{conftest.py,{,.}pytest.{ini,toml},tox.{ini,toml},noxfile.py}"],
  runnerParts: [
    ["sitecustomize.py", (text) => text],
    ["pyproject.toml", pyprojectRunnerPart],
    ["setup.cfg", setupCfgRunnerPart],
  ],
  inline: {
    file: /\.py$/,
    piecesOf: (text) => text.match(/^[ \t]*>>> .*(\n[ \t]*(?!"""|'{3})\S.*)*/gm) ?? [],
  },
  programs: ["tox", "nox", "behave"],
  selectsByName: (words) =>
    words.some((word) => /\.py::/.test(word)) ||
    wordsAfter(words, /(^|\/)(py\.?test|tox)$/).some((word) => /^-[qvxsl]*[km]/.test(word)) ||
    // unittest takes a class or a method as a dotted name, and only capitals tell a class from a module.
    wordsAfter(words, /^unittest$|\.py$/).some((word) => /^(-k|--tag)|^([\w.]+\.)?[A-Z]\w*(\.\w+)?$/.test(word)),
  gateFor(_, tests, sweep) {
    const runner = takesArguments(sweep) && /^(\S*python\S* -m (pytest|unittest)|pytest)\b/.exec(sweep)?.[0];
    return runner && tests.every((file) => file.endsWith(".py")) ? `${runner} ${asArguments(tests)}` : null;
  },
};

function pyprojectRunnerPart(text: string): unknown {
  const manifest = parseToml(text);
  const keys = ["tool.pytest", "tool.tox", "tool.poe", "tool.pdm.scripts", "project.entry-points.pytest11"];
  return keys.map((key) => valueAt(manifest, key));
}

function setupCfgRunnerPart(text: string): unknown {
  const sections = text.split(/^(?=\[)/m).map((section) => section.trim());
  return sections.filter((section) => /^\[(tool:pytest|tox:|testenv|aliases)/.test(section));
}
