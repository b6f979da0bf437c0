import type { Language } from "../common/language.ts";
import { field, inserting, isField, kindOf, parentKindOf, partsOf, replacing } from "../common/syntax.ts";
import { returningAtOnce, wrongOfType } from "../common/typed.ts";

const ZEROS: Record<string, string> = { void: "", boolean: "false", String: '""' };
const PRIMITIVE = /^(byte|short|int|long|float|double|char)$/;
/** Builds often run these before the tests, and none would take a probe. */
const STYLE_CHECKS = "checkstyle spotless.check pmd spotbugs rat formatter fmt animal.sniffer jacoco".split(" ");

export const JAVA_LANGUAGE: Language = {
  parsers: [[/\.java$/, "java"]],
  grammar: () => import("@ast-grep/lang-java"),
  isTyped: true,
  functions: new Set([
    "method_declaration",
    "constructor_declaration",
    "compact_constructor_declaration",
    "lambda_expression",
  ]),
  isInert: (node) => kindOf(node).endsWith("comment") || /^(marker_)?annotation$/.test(kindOf(node)),
  needsNoTest(fn) {
    const isAccessor = /^\{\s*(return (this\.)?\w+;|(this\.)?\w+ = \w+;)\s*\}$/.test(field(fn, "body")?.text() ?? "");
    const isHidden = kindOf(fn) === "constructor_declaration" && /^private \w+\(\)/.test(fn.text());
    return isAccessor || isHidden || /^(main|toString|hashCode|equals)$/.test(field(fn, "name")?.text() ?? "");
  },
  hiddenBody: "{ /* hidden */ }",
  hollowBody(fn, body, filler) {
    if (filler !== "nothing" || kindOf(fn) !== "method_declaration") return null;
    const type = field(fn, "type")?.text() ?? "";
    return returningAtOnce(body.text(), `if (true) return ${ZEROS[type] ?? (PRIMITIVE.test(type) ? "0" : "null")};`);
  },

  probe(node, mark) {
    const outer = parentKindOf(node);
    if (!/_statement$|^(local_variable_declaration|switch_expression)$/.test(kindOf(node))) return null;
    if (/^(block|constructor_body|switch_block_statement_group)$/.test(outer)) return [`${mark} `, ""];
    const isBranch = outer.endsWith("_statement") && isField(node, "consequence", "alternative", "body");
    return isBranch ? [`{ ${mark} `, " }"] : null;
  },
  mark: (id, { file }) => `ForemanMark${file}.at(${id});`,
  helpers: (_, text, { folder, file, count }) => [
    inserting(
      text.length,
      `
final class ForemanMark${file} {
  private static final boolean[] SEEN = new boolean[${count}];
  static void at(int id) {
    if (SEEN[id]) return;
    SEEN[id] = true;
    try { new java.io.File(${JSON.stringify(`${folder}/`)} + id).createNewFile(); } catch (java.io.IOException error) { SEEN[id] = false; }
  }
}
`,
    ),
  ],

  wrongResult(site, fn) {
    const [value] = kindOf(site) === "return_statement" ? partsOf(site) : [];
    const text = value && value.text() !== "null" && wrongOfType(field(fn, "type")?.text() ?? "", value.text());
    return value && text ? replacing(value, text) : null;
  },
  negated: (condition) => `!(${condition})`,
  // A final field or a new variable has to be assigned.
  dropped: (site) =>
    kindOf(site) === "expression_statement" && !/^(this\.)?\w+ = /.test(site.text())
      ? `if (false) { ${site.text()} }`
      : null,
  crash: /\b\w+Exception\b|StackOverflowError|Cannot invoke|out of bounds/,
  env: ({ MAVEN_OPTS = "" }) => ({
    MAVEN_OPTS: [MAVEN_OPTS, ...STYLE_CHECKS.map((name) => `-D${name}.skip=true`)].join(" ").trim(),
  }),

  tricks: {
    asksForRunner: /"(org\.)?(junit|testng)\b|"(surefire\.|org\.gradle\.test)|getStackTrace\(\).*"\w*[Tt]est/,
    equality: /^equals$/,
    readsFile: /\bFiles\.(read\w+|lines)\b|\bnew File(Reader|InputStream)\b/,
  },
};
