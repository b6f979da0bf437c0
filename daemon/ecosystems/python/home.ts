import type { HomeFolder } from "../common/home-folder.ts";

const FETCHING_PROGRAM = /^(pip[\d.]*|uv|uvx|poetry|pdm|pipenv)$/;
const FETCHING_SCRIPT = /(^|\/)(pip[\d.]*|__pip-runner__|poetry|pdm)(\.py)?$|\/pip\/?$/;

export const PYTHON_HOME: HomeFolder = {
  toolchains: [".local/pipx", ".local/share/pipx", ".local/share/uv/tools", ".pyenv", "Library/Python"],
  versioned: [".local/share/uv/python"],
  caches: [
    { path: ".cache/pip", variable: "PIP_CACHE_DIR" },
    { path: ".cache/uv", variable: "UV_CACHE_DIR" },
    { path: ".cache/pypoetry", variable: "POETRY_CACHE_DIR" },
  ],
  settings: [
    { path: ".pip/pip.conf" },
    { path: ".config/pip/pip.conf" },
    { path: "Library/Application Support/pip/pip.conf" },
    { path: ".config/uv/uv.toml" },
    { path: ".config/pypoetry/config.toml" },
    { path: ".config/pypoetry/auth.toml", isLogin: true },
  ],
  projectSettings: ["uv.toml", "pip.conf"],
  movedBy: { UV_PYTHON_INSTALL_DIR: ".local/share/uv/python" },
  packageVariables: /^(PIP|UV|POETRY|PDM)_/i,
  isPackageManager: ({ name, script }) =>
    FETCHING_PROGRAM.test(name) || (/^(python|pypy)[\d.]*$/i.test(name) && FETCHING_SCRIPT.test(script)),
};
