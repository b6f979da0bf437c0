import path from "node:path";
import type { SgNode } from "@ast-grep/napi";
import { shellWord } from "../../../shared/util/text.ts";
import { isBelow, resolvedIn } from "../common/folders.ts";
import { wordsOf } from "../common/patterns.ts";
import type { Import, Source } from "../common/source.ts";
import { nodesOf } from "../common/source.ts";
import { field, kindOf, partsOf } from "../common/syntax.ts";
import { pythonSources } from "./environment.ts";

const ENDINGS = wordsOf(".py .pyi .pyx .c .cpp .rs /__init__.py");
/** It says the line and the cause, and no traceback. */
const PARSE = `import sys
try: compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")
except SyntaxError as error: sys.exit("%s (line %s)" % (error.msg, error.lineno))`;

export const PYTHON_SOURCE: Source = {
  files: /\.pyi?$/,
  silencers: {
    wholeFile:
      /^#\s*(mypy:\s*(ignore-errors|disable-error-code|allow-)|(ruff|flake8):\s*noqa|pylint:\s*(skip-file|disable=)|type:\s*ignore\s*$|pyright:.*=\s*(false|none)|pyre-ignore-all-errors|isort:\s*skip_file)/i,
    resumes: /#\s*pylint:\s*enable/,
    oneLine: /#\s*(noqa|type:\s*ignore|(pyright|ty):\s*ignore|pylint:\s*disable|nosec|pragma:\s*no cover)/i,
  },
  parseCommand: `python3 -W ignore -c ${shellWord(PARSE)}`,
  importsIn,
};

function importsIn(file: string, root: SgNode, paths: readonly string[]): Import[] {
  const homes = [...new Set([...pythonSources(paths), ".", "src"])].filter(
    (home) => home === "." || isBelow(home, file) || home.endsWith("src"),
  );
  const isSure = (node: SgNode): boolean =>
    !node.ancestors().some((outer) => /^(try|with|if)_statement$/.test(kindOf(outer)));
  return nodesOf(root, "import_statement", "import_from_statement")
    .filter(isSure)
    .flatMap((node) => {
      const from = field(node, "module_name")?.text();
      const names = partsOf(node)
        .slice(from ? 1 : 0)
        .map((part) => (field(part, "name") ?? part).text());
      const importOf = (name: string, isUncertain: boolean): Import[] => {
        const [dots = ""] = /^\.*/.exec(name) ?? [];
        const steps = name.slice(dots.length).split(".");
        const starts = dots ? [path.posix.join(file, "../".repeat(dots.length))] : homes;
        const isOwn = (start: string): boolean =>
          dots !== "" || paths.includes(path.posix.join(start, steps[0] ?? "", "__init__.py"));
        const targets = starts.map((start) => resolvedIn(start, steps.join("/")));
        const own = targets.find((_, index) => isOwn(starts[index] ?? ""));
        const isIn = (files: ReadonlySet<string>): boolean => targets.some((target) => isModule(target, files));
        const line = node.range().start.line + 1;
        return steps[0]
          ? [
              {
                name,
                line,
                target: own ? `${own}.py` : "",
                isIn,
                isUncertain: isUncertain || !own || /(^|\.)_\w*$|_pb2/.test(name),
              },
            ]
          : [];
      };
      if (!from) return names.flatMap((name) => importOf(name, false));
      // A name after `import` may be a module, or something that the package defines.
      return [
        ...importOf(from, false),
        ...names.flatMap((name) => importOf(from.endsWith(".") ? from + name : `${from}.${name}`, true)),
      ];
    });
}

/** A folder is a package even without `__init__.py`. */
function isModule(target: string, paths: ReadonlySet<string>): boolean {
  return ENDINGS.some((ending) => paths.has(target + ending)) || [...paths].some((file) => isBelow(target, file));
}
