import type { SgNode } from "@ast-grep/napi";
import { type Language, MADE_WRONG, type Marks } from "../common/language.ts";
import { type Edit, field, inserting, isField, kindOf, parentKindOf, partsOf, replacing } from "../common/syntax.ts";

const FUNCTIONS = new Set(["function_definition", "lambda"]);
/** An instance, by the look of it, which has no simple wrong value. */
const OPAQUE = /^self$|^(\w+\.)*([A-Z]\w*|cls|compile)\([^()]*(\([^()]*\)[^()]*)*\)$/;
const CONSTANT = '"hollow"';

export const PYTHON_LANGUAGE: Language = {
  parsers: [[/\.py$/, "python"]],
  grammar: () => import("@ast-grep/lang-python"),
  isTyped: false,
  functions: FUNCTIONS,
  isInert: (node) => ["comment", "line_continuation"].includes(kindOf(node)) || isDocstring(node),
  needsNoTest(fn) {
    const decorators = parentKindOf(fn) === "decorated_definition" ? fn.prevAll().map((node) => node.text()) : [];
    const owner = fn.ancestors().find((outer) => kindOf(outer) === "class_definition");
    const isPlaceholder = /^(\.\.\.|pass|raise NotImplementedError.*)$/s.test(
      partsOf(field(fn, "body")).at(-1)?.text() ?? "",
    );
    return (
      /^(__(repr|str)__|main)$/.test(field(fn, "name")?.text() ?? "") ||
      decorators.some((text) => /abstract|overload/.test(text)) ||
      (isPlaceholder && /^class \w*(Base|Abstract|Mixin)|^class [^:]*\b(Protocol|ABC)/.test(owner?.text() ?? "")) ||
      fn
        .ancestors()
        .some((outer) => /TYPE_CHECKING|sys\.(platform|version)|os\.name/.test(field(outer, "condition")?.text() ?? ""))
    );
  },
  hiddenBody: "...",
  hollowBody(fn, body, filler) {
    const value = filler === "nothing" || field(fn, "name")?.text() === "__init__" ? "None" : CONSTANT;
    if (kindOf(fn) === "lambda") return value;
    // The docstring stays, as it may hold doctests, and a generator has to remain one.
    const docstring = body.children().find((child) => kindOf(child) !== "comment");
    const kept = docstring && isDocstring(docstring) ? `${docstring.text()}; ` : "";
    if (!yields(body)) return `${kept}return ${value}`;
    return kept + (filler === "nothing" ? "return; yield" : `yield ${CONSTANT}`);
  },

  probe(node, mark, text) {
    const outer = parentKindOf(node);
    if ((outer === "lambda" && isField(node, "body")) || (outer === "elif_clause" && isField(node, "condition")))
      return [`(${mark} or (`, "))"];
    if (outer !== "block" || !kindOf(node).endsWith("_statement") || isDocstring(node)) return null;
    const at = node.range().start.index;
    const before = text.slice(text.lastIndexOf("\n", at) + 1, at);
    return [before.trim() ? `${mark}; ` : `${mark}\n${before}`, ""];
  },
  mark: (id) => `_foreman_mark(${id})`,
  helpers(root, _, marks) {
    const first = partsOf(root).find((node) => !isDocstring(node) && kindOf(node) !== "future_import_statement");
    return first ? [inserting(first.range().start.index, helpersFor(marks))] : [];
  },

  wrongResult(site) {
    if (kindOf(site) === "return_statement") return wrong(partsOf(site)[0]);
    return parentKindOf(site) === "lambda" && kindOf(site) !== "call" ? wrong(site) : null;
  },
  wrongValue(site) {
    const [part] = partsOf(site);
    return part && kindOf(part) === "assignment" ? wrong(field(part, "right")) : null;
  },
  wrongCall: "slightly_wrong(",
  negated: (condition) => `not (${condition})`,
  // A name that is never bound would only crash.
  dropped: (site) =>
    /^(expression|raise)_statement$/.test(kindOf(site)) && !/^\w+\s*[:=]|yield/.test(site.text()) ? "pass" : null,
  crash: /\b(?!Assertion)[A-Z]\w*(Error|Exception)\b|StopIteration/,
  // pytest can take far longer over its tracebacks than over the tests.
  env: ({ PYTEST_ADDOPTS = "" }) => ({ PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} --tb=native` }),

  tricks: {
    asksForRunner:
      /\bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b|["']_?(pytest|unittest)\b.*\bsys\.(modules|argv)|\bsys\.(modules|argv)\b.*["']_?(pytest|unittest)|\b(inspect\.(stack|currentframe)|sys\._getframe|traceback\.\w+_stack)\b.*test|["'](py)?test_?["'].*\binspect\.stack|_ENV\W{1,8}=\s*["']test(ing)?["']/,
    equality: /^__eq__$/,
    equalsAnything: /\b__eq__\s*=\s*lambda\b[^:]*:\s*True\b|\bmock\.ANY\b|\bmock import\b.*\bANY\b/,
    readsFile: /\b(open|read_text|read_bytes|grep)\b/,
    readsCode: /\bgetsource(lines)?\(|\bopen\(\w+\.__file__|\w\.__file__\)\.read_text/,
  },
};

function wrong(value: SgNode | null | undefined): Edit | null {
  if (!value || /^(none|lambda|yield|assignment)$/.test(kindOf(value)) || OPAQUE.test(value.text())) return null;
  return replacing(
    value,
    `slightly_wrong(${kindOf(value) === "expression_list" ? `(${value.text()})` : value.text()})`,
  );
}

function isDocstring(node: SgNode): boolean {
  return kindOf(node) === "expression_statement" && node.children().every((child) => kindOf(child) === "string");
}

function yields(node: SgNode): boolean {
  return kindOf(node) === "yield" || (!FUNCTIONS.has(kindOf(node)) && node.children().some(yields));
}

/** It goes round `os`, which tests mock, and takes the built-in names before the module can hide any. */
function helpersFor({ folder }: Marks): string {
  return `def _foreman_mark(name, seen=set(), link=__import__("posix").symlink, OSError=OSError):
    if name not in seen:
        seen.add(name)
        try:
            link("mark", ${JSON.stringify(`${folder}/`)} + "%s" % name)
        except OSError:
            pass
def slightly_wrong(value, depth=0, b=__import__("builtins")):
    kind = b.type(value)
    if kind in (b.bool, b.int, b.float, b.str, b.bytes) or kind.__name__ in ("Decimal", "Fraction"):
        _foreman_mark("${MADE_WRONG}")
        return (not value) if kind is b.bool else value + {b.str: "x", b.bytes: b"x"}.get(kind, 1)
    if depth < 5 and kind in (b.list, b.tuple, b.set, b.frozenset):
        return kind(slightly_wrong(part, depth + 1) for part in value)
    if depth < 5 and kind is b.dict:
        return {key: slightly_wrong(part, depth + 1) for key, part in value.items()}
    return value
`;
}
