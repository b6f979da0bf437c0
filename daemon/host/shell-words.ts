import { type Command, parse } from "unbash";

/** The words of each simple command in a line of shell, substitutions included. Nothing is expanded. */
export function simpleCommands(line: string): string[][] {
  const commands: string[][] = [];
  // The tree has lazy parts, which only its serialisation visits without a case for each kind of node.
  JSON.stringify(parse(line), (_key, node: { type?: string; name?: Command["name"]; suffix: Command["suffix"] }) => {
    if (node?.type === "Command" && node.name) {
      commands.push([node.name.value, ...node.suffix.flatMap((part) => (part.type === "Word" ? part.value : []))]);
    }
    return node;
  });
  return commands;
}

/** A part of a script that can be run by itself. */
export interface ShellStatement {
  text: string;
  /** Whether it is one command, with no pipe, condition or loop. */
  isSimple: boolean;
  isBackground: boolean;
  /** The variables that a simple one sets before its program. */
  assignments: Record<string, string>;
}

/** A script's statements, cut at each `&&` too, unless that is a condition. */
export function statementsOf(script: string): ShellStatement[] {
  // The text of a here-document lies outside its statement.
  if (/(?<!<)<<(?!<)/.test(script))
    return [{ text: script.trim(), isSimple: false, isBackground: false, assignments: {} }];
  return parse(script).commands.flatMap(({ command, background }) => {
    const isCondition = /^(\[|test |! )/.test(script.slice(command.pos, command.end));
    const isChain = command.type === "AndOr" && !command.operators.includes("||") && !isCondition;
    return (isChain ? command.commands : [command]).map((node) => {
      const prefix = node.type === "Command" ? node.prefix : [];
      const pairs = prefix.flatMap((part) =>
        part.type === "Assignment" && part.value.type === "Word" ? [[part.name, part.value.value]] : [],
      );
      return {
        text: script.slice(node.pos, node.end),
        isSimple: node.type === "Command",
        isBackground: background === true,
        assignments: Object.fromEntries(pairs),
      };
    });
  });
}
