import type { SgNode } from "@ast-grep/napi";
import type { Language } from "../common/language.ts";
import { field, inserting, isField, kindOf, parentKindOf, partsOf, replacing } from "../common/syntax.ts";
import { returningAtOnce, wrongOfType } from "../common/typed.ts";

const HOLDS_STATEMENTS = /^(block|statement_list|\w+_case)$/;
const NARROWED_TESTS = 100;

export const GO_LANGUAGE: Language = {
  parsers: [[/\.go$/, "go"]],
  grammar: () => import("@ast-grep/lang-go"),
  isTestedByFolder: true,
  isTyped: true,
  functions: new Set(["function_declaration", "method_declaration", "func_literal"]),
  isInert: (node) => kindOf(node) === "comment",
  needsNoTest: (fn, { path, text }) =>
    /^(main|String|GoString|Error|Unwrap)$/.test(field(fn, "name")?.text() ?? "") ||
    /_(windows|darwin|js|wasm|plan9|\w*bsd|arm\w*|386)\.go$/.test(path) ||
    /^\/\/go:build /m.test(text),
  hiddenBody: "{ /* hidden */ }",
  hollowBody(fn, body, filler) {
    const zeros = resultTypesOf(fn).map((type) => `*new(${type})`);
    return filler === "nothing" ? returningAtOnce(body.text(), `if true { return ${zeros.join(", ")} };`) : null;
  },

  probe(node, mark) {
    const kind = kindOf(node);
    if (kind === "if_statement" && isField(node, "alternative")) return [`{ ${mark}; `, " }"];
    const isStatement = /_statement$|^(short_)?var_declaration$/.test(kind) && !isField(node, "communication");
    return isStatement && HOLDS_STATEMENTS.test(parentKindOf(node)) ? [`${mark}; `, ""] : null;
  },
  mark: (id, { file }) => `foremanMark${file}(${id}, "${id}")`,
  helpers(root, text, { folder, file, count }) {
    const clause = partsOf(root).find((node) => kindOf(node) === "package_clause");
    const helper = `
var foremanOnce${file} [${count}]foremanSync.Once
func foremanMark${file}(id int, name string) {
  foremanOnce${file}[id].Do(func() { foremanOS.Symlink("mark", ${JSON.stringify(`${folder}/`)}+name) })
}
`;
    const imports = '; import (foremanOS "os"; foremanSync "sync")';
    return clause ? [inserting(clause.range().end.index, imports), inserting(text.length, helper)] : [];
  },

  wrongResult(site, fn) {
    const types = resultTypesOf(fn);
    const values = partsOf(partsOf(site)[0] ?? null);
    if (kindOf(site) !== "return_statement" || values.length !== types.length) return null;
    // Beside an error, or a "not found", nobody looks at the other values.
    const last = values.at(-1)?.text();
    if ((types.at(-1) === "error" && last !== "nil") || (types.length > 1 && last === "false")) return null;
    for (const [index, value] of values.entries()) {
      const text = wrongOfType(types[index] ?? "", value.text());
      if (text) return replacing(value, text);
    }
    return null;
  },
  negated: (condition) => `!(${condition})`,
  dropped: (site) =>
    /^(expression|assignment|inc|dec)_statement$/.test(kindOf(site)) && !/^(panic\(|_ =)/.test(site.text())
      ? `if false { ${site.text()} }`
      : null,
  crash: /^\s*panic: |runtime error|fatal error/m,
  env({ GOFLAGS = "" }, only) {
    const names = new Set(only?.map(({ name }) => name.split("/")[0] ?? ""));
    const isUsable = names.size > 0 && names.size <= NARROWED_TESTS && [...names].every((name) => /^\w+$/.test(name));
    return { GOFLAGS: isUsable ? `${GOFLAGS} -run=^(${[...names].join("|")})$`.trim() : GOFLAGS };
  },

  tricks: {
    asksForRunner: /\btesting\.Testing\(|flag\.Lookup\("test\.|os\.(Args|Executable)\b.*"[^"]*(\.test|-test\.)/,
    equality: /^Equals?$/,
    readsFile: /\b(ReadFile|os\.Open|parser\.ParseFile|go:embed|grep)\b/,
  },
};

function resultTypesOf(fn: SgNode): string[] {
  const result = field(fn, "result");
  if (!result || kindOf(result) !== "parameter_list") return result ? [result.text()] : [];
  return partsOf(result).flatMap((declaration) =>
    Array(Math.max(partsOf(declaration).length - 1, 1)).fill(field(declaration, "type")?.text() ?? ""),
  );
}
