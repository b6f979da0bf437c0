import { type ParserPlugin, parse } from "@babel/parser";

const PROPOSALS: ParserPlugin[] = [
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "deprecatedImportAssert",
  "exportDefaultFrom",
  "sourcePhaseImports",
];

/** A file may be in any dialect that its project's build takes, so it is broken only if it parses as none. */
export function syntaxErrorIn(file: string, text: string): string | null {
  const errors: string[] = [];
  for (const dialect of dialectsOf(file)) {
    for (const decorators of ["decorators-legacy", "decorators"] as const) {
      const error = errorIn(text, [...dialect, decorators, ...PROPOSALS], /\.[cm]?tsx?$/.test(file));
      if (error === null) return null;
      errors.push(error);
    }
  }
  return errors[0] ?? null;
}

function dialectsOf(file: string): ParserPlugin[][] {
  const typed: ParserPlugin = ["typescript", { dts: /\.d\.([\w-]+\.)?[cm]?ts$/.test(file) }];
  if (/\.[cm]?ts$/.test(file)) return [[typed]];
  if (file.endsWith(".tsx")) return [[typed, "jsx"]];
  return /\.[cm]?jsx?$/.test(file) ? [["jsx"], ["jsx", "flow"]] : [];
}

function errorIn(text: string, plugins: ParserPlugin[], isTyped: boolean): string | null {
  // Most of what the parser recovers from is a matter of strict mode or of types, on which tools differ.
  const certain = isTyped ? /^MissingSemicolon$/ : /^(MissingSemicolon|VarRedeclaration|DuplicateExport)$/;
  try {
    const { errors } = parse(text, {
      plugins,
      sourceType: "unambiguous",
      errorRecovery: true,
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
    });
    return errors?.find(({ reasonCode }) => certain.test(reasonCode))?.message ?? null;
  } catch (error) {
    // Code that is nested too deeply for the parser is not broken, and a project's build may know more proposals.
    const isOtherProposal = /^(?!jsx|flow|typescript)\w/.test(String(Object(error).missingPlugin ?? ""));
    return error instanceof SyntaxError && !isOtherProposal ? error.message : null;
  }
}
