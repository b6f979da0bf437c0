import type { Commands } from "../common/commands.ts";
import { each } from "../common/commands.ts";
import { wordsOf } from "../common/patterns.ts";

export const PYTHON_COMMANDS: Commands = {
  launchers: ["uvx", "pipx run", "python -m", ...each("uv poetry", "run")],
  interpreters: /^python[\d.]*$/,
  kinds: [["tests", /^(pytest|unittest)\b/]],
  publishing: [...each("uv poetry hatch flit pdm", "publish"), "twine upload"],
  spellings: [
    [/^(uv run|poetry run) /, ""],
    [/^(\S*\/)?(python[\d.]* -m )?(?=(pytest|pip)\b)/, ""],
  ],
  programs: wordsOf("mypy poetry pytest python python3 ruff tox uv"),
};
