import { KNOWN_PROGRAMS } from "../../ecosystems/commands.ts";
import { CODE_SPAN } from "./lines.ts";

export interface Gate {
  command: string;
  /** Written with `check:`. */
  keep: boolean;
  /** Words after the command, as in "`npm test` passes". */
  remark: string;
}

const LABEL = /^[*_]{0,3}(verify|check)[*_]{0,3} ?(:|(?= `[^`]+`$))[*_\s]*/i;
const TRAILING = /(?:\s[-–—|]+\s|\s\(|(?<=[.,;])\s)(?=[*_]{0,2}(?:verify|check)[*_]{0,2}:)/i;

/** Many programs are named by an English word: "make sure that…", "test coverage stays high". */
const SENTENCE =
  / (?:sure|that|the|is|are|should|must|passes|succeeds|to|with)(?: |$)|^\w+ (?!run |exec |test )\w+(?: \w+){2,}$/;

/** Whether the text starts with `verify:` or `check:`, whatever follows. */
export function hasGateLabel(text: string): boolean {
  return LABEL.exec(unwrap(text))?.[2] === ":";
}

/** Whether the text is `verify:` or `check:` and no more, so that the command may be on the next line. */
export function isBareGateLabel(text: string): boolean {
  return hasGateLabel(text) && unwrap(text).replace(LABEL, "") === "";
}

/** The gate on a line. "Verify: the total is right" is a sentence, and has none. */
export function readGate(text: string): Gate | undefined {
  const line = unwrap(text);
  const label = LABEL.exec(line);
  if (!label) return undefined;
  const keep = label[1]?.toLowerCase() === "check";
  const value = line.slice(label[0].length);
  const [span] = value.matchAll(CODE_SPAN);
  if (span?.index !== 0) {
    const command = value.replace(/^["“'‘]([^"“”'‘’]+)["”'’]$/, "$1").replace(/(?<=\w)(?:\*\*|\.)$/, "");
    return isCommand(command) ? { command, keep, remark: "" } : undefined;
  }
  const command = (span[2] ?? "").trim();
  const remark = value.slice(span[0].length).replace(/^[*_.,;\s]+/, "");
  const isCertain = command !== "" && label[2] === ":" && remark === "";
  return isCertain || isCommand(command) ? { command, keep, remark } : undefined;
}

/** Splits "Add a cart (verify: `npm test`)" into the text and its gate. */
export function splitTrailingGate(text: string): { text: string; gate?: Gate } {
  const at = TRAILING.exec(text);
  if (!at) return { text };
  const tail = text.slice(at.index + at[0].length);
  const gate = readGate(at[0].endsWith("(") ? tail.replace(/\)\.?$/, "") : tail);
  const isGate = gate && tail.includes("`") && !gate.remark && isCommand(gate.command);
  return isGate ? { text: text.slice(0, at.index).trimEnd(), gate } : { text };
}

/** Whether the text has a code span that reads like a command. */
export function mentionsCommand(text: string): boolean {
  return [...text.matchAll(CODE_SPAN)].some((span) => isCommand(span[2] ?? ""));
}

/** Tells a command from a sentence, where backticks do not settle it. */
function isCommand(text: string): boolean {
  const [program = "", ...rest] = text.split(/\s+/);
  if (SENTENCE.test(text.replace(/"[^"]*"|'[^']*'/g, '""'))) return false;
  if (KNOWN_PROGRAMS.has(program) || /^(?:\.{1,2}\/|[A-Z_]+=)|^(?:bin|scripts?|tools)\/|\.sh$/.test(program))
    return true;
  return /^[a-z][\w./-]*$/.test(program) && /^--?[a-z]/.test(rest.find((word) => word.startsWith("-")) ?? "");
}

/** Takes off bold or backticks that enclose the label and the command together. */
function unwrap(text: string): string {
  return text
    .replace(/^(\*\*|__)((?:verify|check): .*)\1$/i, "$2")
    .replace(/^`((?:verify|check):) *([^`]+)`$/i, "$1 `$2`");
}
