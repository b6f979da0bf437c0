// A dispatched agent prints one JSON event a line. This gives a person the gist of each.
import { oneLine } from "../util/text.ts";
import { gistOfInput } from "./tool-call.ts";

interface Part {
  type?: string;
  text?: string;
  name?: string;
  command?: string;
  message?: string;
  input?: Record<string, unknown>;
  changes?: { path?: string }[];
}

interface AgentEvent {
  type?: string;
  is_error?: boolean;
  result?: string;
  error?: { message?: string };
  message?: { content?: Part[] };
  item?: Part;
}

/** Only whole lines. One that is not an event stays as it is. */
export function readableOutput(lines: string): string {
  return lines.replace(/^\{.*\n/gm, (line) => {
    try {
      return gistOf(JSON.parse(line) as AgentEvent)
        .map((text) => `${text}\n`)
        .join("");
    } catch {
      return line;
    }
  });
}

/** A last line that has no newline. One that starts like an event and is not whole yet is held back. */
export function readableRest(rest: string): string {
  const readable = readableOutput(`${rest}\n`);
  return readable !== `${rest}\n` ? readable : rest.startsWith('{"') ? "" : rest;
}

function gistOf({ type, message, item, is_error, result, error }: AgentEvent): string[] {
  if (type === "assistant") return (message?.content ?? []).flatMap(describe);
  if (type === "item.completed" && item) return describe(item);
  if (type === "result" && is_error) return [`✗ ${result}`];
  return type === "turn.failed" ? [`✗ ${error?.message}`] : [];
}

function describe({ type, text = "", name, input = {}, command, changes = [], message }: Part): string[] {
  const action = (words: string): string[] => [`→ ${oneLine(words, 200)}`];
  if (type === "text" || type === "agent_message") return [text];
  if (type === "tool_use") return action(`${name} ${gistOfInput(input)}`);
  if (type === "command_execution") return action(command ?? "");
  if (type === "file_change") return action(`edit ${changes.map(({ path }) => path).join(", ")}`);
  return type === "error" ? [`! ${message}`] : [];
}
