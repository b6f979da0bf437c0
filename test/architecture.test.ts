// The daemon's folders import one another in the order that docs/architecture.md gives.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../shared/package.ts";

const daemon = path.join(PACKAGE_ROOT, "daemon");
const layers = /^rpc → [^`]*/m
  .exec(fs.readFileSync(path.join(PACKAGE_ROOT, "docs/architecture.md"), "utf8"))![0]
  .match(/\w+/g)!;

test("every folder of the daemon has its place in the order, and imports only from those after it", () => {
  const folders = fs.readdirSync(daemon).filter((name) => !name.endsWith(".ts"));
  expect(layers.toSorted()).toEqual(folders.toSorted());

  const upward = folders.flatMap((folder) =>
    fs
      .readdirSync(path.join(daemon, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .flatMap((name) => {
        const file = path.join(daemon, folder, name);
        return [...fs.readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
          .map(([, target]) => path.relative(daemon, path.resolve(path.dirname(file), target!)))
          .filter((target) => !target.startsWith("../shared/") && target !== "../package.json")
          .filter((target) => layers.indexOf(target.split("/")[0]!) < layers.indexOf(folder))
          .map((target) => `${folder}/${name} imports ${target}`);
      }),
  );
  expect(upward).toEqual([]);
});

const TOOL =
  /\b(np[mx]|pnpm|yarn|bun|node_modules|package\\?\.json|vitest|jest|mocha|eslint|tsc|python3?|pytest|pip|poetry|pyproject|venv|ruff|go\\?\.mod|cargo|gradlew?|mvnw?|maven|Gemfile)\b/i;
/** These install Foreman's own parts or an agent, or show a person or a model an example. */
const NO_KNOWLEDGE = /npm install -g|npm run install|npm test|LIBRARY|peerDependencies|USER_FOLDERS =|"test_strategy"/;

/** The driver runs Foreman's own Playwright, whatever the project is written in. */
const OTHER_CODE = /^(?!ecosystems\/|app\/driver\/).*\.ts$/;

test("outside daemon/ecosystems, no code names a toolchain's programs or files", () => {
  const files = fs.readdirSync(daemon, { recursive: true, encoding: "utf8" }).filter((name) => OTHER_CODE.test(name));
  const naming = files.flatMap((name) =>
    fs
      .readFileSync(path.join(daemon, name), "utf8")
      .split("\n")
      .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line) && TOOL.test(line) && !NO_KNOWLEDGE.test(line))
      .map((line) => `${name}: ${line.trim()}`),
  );
  expect(naming).toEqual([]);
});

test("an ecosystem's folder imports no other's, and nothing that asks them all", () => {
  const root = path.join(daemon, "ecosystems");
  const own = fs.readdirSync(root).filter((name) => fs.existsSync(path.join(root, name, "index.ts")));
  const strays = fs
    .readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && own.includes(name.split("/")[0]!))
    .flatMap((name) =>
      [...fs.readFileSync(path.join(root, name), "utf8").matchAll(/from "(\.[^"]+)"/g)]
        .map(([, target]) => path.join(path.dirname(name), target!))
        .filter((target) => !["..", "common", "ecosystem.ts", name.split("/")[0]].includes(target.split("/")[0]))
        .map((target) => `${name} imports ${target}`),
    );
  expect([own.length > 5, strays]).toEqual([true, []]);
});
