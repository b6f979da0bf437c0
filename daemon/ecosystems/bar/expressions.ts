// GitHub's `${{ … }}`, as far as its value is known outside of CI.

import { data, Evaluator, type Expr, Lexer, Parser } from "@actions/expressions";
import { ContextAccess, FunctionCall, Grouping, IndexAccess, Literal, Logical, Unary } from "@actions/expressions/ast";
import { truthy } from "@actions/expressions/result";
import type { Env } from "../../../shared/util/env.ts";
import { captures, wordsOf } from "../common/patterns.ts";

/** The contexts that differ between jobs. */
export interface Contexts {
  matrix: Record<string, unknown>;
  inputs: Record<string, unknown>;
  env: Env;
}

const EXPRESSION = /\$\{\{(.*?)\}\}/gs;
const CONTEXT_NAMES = wordsOf("github runner matrix inputs env vars secrets steps needs job strategy");
const STATUSES: Record<string, boolean | undefined> = { success: true, always: true, failure: false, cancelled: false };
const FUNCTIONS = [...Object.keys(STATUSES), "hashFiles"].map((name) => ({ name, minArgs: 0, maxArgs: 99 }));

/** A person's pull request, on Linux. */
const FIXED = {
  github: {
    event_name: "pull_request",
    ref: "refs/pull/1/merge",
    ref_name: "1/merge",
    ref_type: "branch",
    actor: "person",
  },
  runner: { os: "Linux" },
};

export function namesSecret(text: string): boolean {
  return captures(text, EXPRESSION).some((expression) => /\bsecrets\b|\bgithub\.token\b/.test(expression));
}

/** The text with each expression's value. One that is not known stays as it is. */
export function substituted(text: string, contexts: Contexts): string {
  return text.replace(EXPRESSION, (whole, source: string) => {
    const expression = parsed(source);
    return (expression && evaluated(expression, contexts)?.coerceString()) ?? whole;
  });
}

/** Whether an `if` may hold on a pull request. What is not known does not speak against it. */
export function mayHold(condition: string, contexts: Contexts): boolean {
  const expression = parsed(condition.replace(EXPRESSION, "($1)"));
  return !expression || truthOf(expression, contexts) !== false;
}

function parsed(source: string): Expr | null {
  try {
    return new Parser(new Lexer(source).lex().tokens, CONTEXT_NAMES, FUNCTIONS).parse();
  } catch {
    return null;
  }
}

/** Null where it is not known. */
function truthOf(expression: Expr, contexts: Contexts): boolean | null {
  if (expression instanceof Grouping) return truthOf(expression.group, contexts);
  if (expression instanceof Unary) {
    const inner = truthOf(expression.expr, contexts);
    return inner === null ? null : !inner;
  }
  if (expression instanceof Logical) {
    const decisive = expression.operator.lexeme === "||";
    const truths = expression.args.map((argument) => truthOf(argument, contexts));
    if (truths.includes(decisive)) return decisive;
    return truths.includes(null) ? null : !decisive;
  }
  const status = expression instanceof FunctionCall ? STATUSES[expression.functionName.lexeme] : undefined;
  const value = status === undefined ? evaluated(expression, contexts) : null;
  return status ?? (value && truthy(value));
}

function evaluated(expression: Expr, contexts: Contexts): data.ExpressionData | null {
  if (!isKnown(expression, contexts)) return null;
  try {
    return new Evaluator(expression, JSON.parse(JSON.stringify({ ...FIXED, ...contexts }), data.reviver)).evaluate();
  } catch {
    // It calls a function that only a runner has.
    return null;
  }
}

function isKnown(node: unknown, contexts: Contexts): boolean {
  if (node instanceof IndexAccess && node.expr instanceof ContextAccess && node.index instanceof Literal) {
    const context = node.expr.name.lexeme;
    const key = node.index.literal.coerceString();
    if (context === "github" || context === "runner") return key in FIXED[context];
    if (context === "env") return key in contexts.env;
  }
  if (node instanceof ContextAccess) return node.name.lexeme in contexts;
  return typeof node !== "object" || node === null || Object.values(node).every((part) => isKnown(part, contexts));
}
