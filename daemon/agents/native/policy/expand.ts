import { tmpdir } from "node:os";
import type { ParsedScript, SyntaxNode, Word, WordPart } from "unbash";
import { concatenate, UNKNOWN, type Values } from "./values.ts";

/** What expanding a word needs from the shell that it is in. */
export interface Scope {
  folder: string;
  variables: Map<string, Values>;
  /** Follows a command substitution, and gives what it may print. */
  substitute(script: ParsedScript): Values;
  /** Follows the substitutions anywhere inside a node whose value does not matter. */
  scan(node: SyntaxNode): void;
}

/** What a word may expand to. Wildcards stay as they are, and the home folder is unknown. */
export function expand(word: Word, scope: Scope): Values {
  const values = word.parts ? expandParts(word.parts, scope) : [word.value];
  return word.text.startsWith("~") ? values.map((value) => value.replace(/^~[^/]*/, UNKNOWN)) : values;
}

/** As `expand`, for a command's argument: a variable without quotes may hold several words. */
export function expandArgument(word: Word, scope: Scope): Values {
  const values = expand(word, scope);
  const isSplit = word.parts?.length === 1 && /^\$[\w{]/.test(word.text);
  return isSplit ? values.flatMap((value) => value.split(/\s+/).filter(Boolean)) : values;
}

export function expandParts(parts: readonly WordPart[], scope: Scope): Values {
  return concatenate(parts.map((part) => expandPart(part, scope)));
}

function expandPart(part: WordPart, scope: Scope): Values {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [part.value];
    case "DoubleQuoted":
    case "LocaleString":
      return expandParts(part.parts, scope);
    case "SimpleExpansion":
      return variable(part.text.slice(1), scope);
    case "CommandExpansion":
    case "ProcessSubstitution":
      return part.script ? scope.substitute(part.script) : [UNKNOWN];
    case "ParameterExpansion": {
      const { operation } = part;
      if (part.prefix || part.index || (operation && operation.type !== "Default")) break;
      const value = variable(part.parameter, scope);
      if (!operation) return value;
      const fallback = expand(operation.operand, scope);
      return operation.operator.endsWith("?") ? value : [...value, ...fallback];
    }
    case "BraceExpansion": {
      const inside = part.text.slice(1, -1);
      if (/^\w+\.\.\w+$/.test(inside)) return inside.split("..");
      if (/[{$`~"'\\]/.test(inside)) break;
      return inside.split(",");
    }
    case "Glob":
    case "ExtendedGlob":
      scope.scan(part);
      return [part.type === "Glob" ? part.text : "*"];
    case "ArithmeticExpansion":
      break;
  }
  scope.scan(part);
  return [UNKNOWN];
}

function variable(name: string, scope: Scope): Values {
  if (name === "PWD") return [scope.folder];
  // Scripts use these to make a name unique, and any number stands for them.
  if (name === "$" || name === "RANDOM") return ["1"];
  return scope.variables.get(name) ?? [name === "TMPDIR" ? tmpdir() : UNKNOWN];
}
