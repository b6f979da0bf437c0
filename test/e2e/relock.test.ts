// Each package manager makes its lock file again, as it must after two cards' manifests are merged.
import { readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { relockCommandOf } from "../../daemon/ecosystems/merging.ts";
import { baseEnv, folder, must, write } from "../proof/site.ts";
import { TOOLS } from "./agents-setup.ts";

const NAMES = ["first", "second"];
const each = (files: (name: string) => object) => Object.assign({}, ...NAMES.map(files));

const node = (names: string[]) => ({
  ...each((name) => ({ [`${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }) })),
  "package.json": JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, `file:./${name}`])) }),
});
const project = (name: string) => `[project]\nname = "${name}"\nversion = "1"\nrequires-python = ">=3.12"\n`;
const python = (manifest: (names: string[]) => string) => (names: string[]) => ({
  ...each((name) => ({ [`${name}/pyproject.toml`]: project(name) })),
  "pyproject.toml": manifest(names),
});
const paths = (names: string[]) => names.map((name) => `${name} = { path = "${name}" }\n`).join("");
const uv = python(
  (names) => `${project("shop")}dependencies = ${JSON.stringify(names)}\n[tool.uv.sources]\n${paths(names)}`,
);
const poetry = python(
  (names) => `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.12"\n${paths(names)}`,
);
const crate = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
const cargo = (names: string[]) => ({
  ...each((name) => ({ [`${name}/Cargo.toml`]: crate(name), [`${name}/src/lib.rs`]: "" })),
  "Cargo.toml": `${crate("shop")}[dependencies]\n${paths(names)}`,
  "src/lib.rs": "",
});

test.concurrent.each([
  ["npm", "package-lock.json", node, "npm install"],
  ["pnpm", "pnpm-lock.yaml", node, "pnpm install"],
  ["Yarn 1", "yarn.lock", node, "yarn install"],
  ["Yarn 4", "yarn.lock", node, "touch yarn.lock && yarn install"],
  ["Bun", "bun.lock", node, "bun install"],
  ["uv", "uv.lock", uv, "uv lock"],
  ["Poetry", "poetry.lock", poetry, "poetry lock"],
  ["Cargo", "Cargo.lock", cargo, "cargo generate-lockfile"],
])("%s", async (manager, lock, files, install) => {
  const bin = folder();
  if (manager === "Yarn 4") symlinkSync(await must("/", "command -v yarn-berry"), `${bin}/yarn`);
  const env = { ...baseEnv, PATH: `${bin}:${baseEnv.PATH}:${TOOLS}/sessions/bin`, npm_config_offline: "true" };
  const root = folder(files(["first"]));
  await must(root, `${install} && rm -rf node_modules`, { ...env, CI: "false" });
  const locked = () => NAMES.filter((name) => readFileSync(`${root}/${lock}`, "utf8").includes(name));
  expect(locked()).toEqual(["first"]);

  write(root, files(NAMES));
  await must(root, relockCommandOf(lock)!, { ...env, CI: "1" });
  expect(locked()).toEqual(NAMES);
});
