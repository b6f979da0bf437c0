import path from "node:path";
import type { SgNode } from "@ast-grep/napi";
import { foldersAbove, resolvedIn } from "../common/folders.ts";
import { wordsOf } from "../common/patterns.ts";
import type { Import, Source } from "../common/source.ts";
import { nodesOf } from "../common/source.ts";
import { field, kindOf, partsOf } from "../common/syntax.ts";

const ENDINGS = wordsOf(".js .jsx .mjs .cjs .ts .tsx .mts .cts .d.ts .json .node .vue .svelte .mdx");
/** As a bundler's or TypeScript's settings name the source folder. */
const ALIAS = /^([@~#]|\$lib|src)\//;

export const SCRIPT_SOURCE: Source = {
  files: /\.([cm]?[jt]sx?|vue|svelte)$/,
  silencers: {
    wholeFile:
      /^\s*(\/\/+|\/\*+)\s*(@ts-nocheck|biome-ignore-(all|start)|deno-lint-ignore-file|deno-fmt-ignore-file|@noflow|jshint ignore: ?start)\b|^\s*\/\*\s*((es|ox)lint-disable|tslint:disable)(?![\w-])|^\s*\/\*\s*eslint\s.*:\s*\[?["']?(off|0)\b/,
    resumes: /\b((es|ox)lint-enable|tslint:enable|biome-ignore-end|jshint ignore: ?end)\b/,
    oneLine:
      /(\/\/|\/\*)\s*(@ts-ignore|@ts-expect-error|(es|ox)lint-disable|biome-ignore|deno-lint-ignore|\$FlowFixMe)/,
  },
  // The parser is large, and an idle daemon has no need of it.
  syntaxError: async (file, text) => (await import("./syntax-error.ts")).syntaxErrorIn(file, text),
  importsIn,
};

function importsIn(file: string, root: SgNode): Import[] {
  const statements = nodesOf(root, "import_statement", "export_statement").map((node) => field(node, "source"));
  const calls = nodesOf(root, "call_expression")
    .filter((call) => /^(require|import)$/.test(field(call, "function")?.text() ?? ""))
    // One that may be missing is tried.
    .filter(
      (call) =>
        !call
          .ancestors()
          .some((outer) => kindOf(outer) === "try_statement" || /\.catch\(/.test(outer.text().slice(0, 200))),
    )
    .map((call) => partsOf(field(call, "arguments"))[0]);
  return [...statements, ...calls].flatMap((node): Import[] => {
    const name = node && kindOf(node) === "string" ? node.text().slice(1, -1) : "";
    const line = (node?.range().start.line ?? 0) + 1;
    const bare = name.replace(/\?.*/, "");
    if (/^\.\.?(\/|$)/.test(name)) {
      const target = resolvedIn(path.posix.dirname(file), bare);
      return target.startsWith("..") ? [] : [{ name, line, target, isIn: (paths) => isModule(target, paths) }];
    }
    if (!ALIAS.test(name)) return [];
    const targets = foldersAbove(file).flatMap((folder) =>
      ["", "src", "app", "src/lib"].map((home) => path.posix.join(folder, home, bare.replace(ALIAS, ""))),
    );
    return [
      { name, line, target: "", isUncertain: true, isIn: (paths) => targets.some((target) => isModule(target, paths)) },
    ];
  });
}

function isModule(target: string, paths: ReadonlySet<string>): boolean {
  // TypeScript's files are imported under the names that they will have once compiled.
  const stems = [target, target.replace(/\.[cm]?jsx?$/, ""), path.posix.join(target, "index")];
  const platforms = ["", ".ios", ".android", ".native", ".web", ".d"];
  const names = stems.flatMap((stem) =>
    platforms.flatMap((platform) => ENDINGS.map((ending) => stem + platform + ending)),
  );
  return [target, path.posix.join(target, "package.json"), ...names].some((name) => paths.has(name));
}
