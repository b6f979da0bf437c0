import { clip, oneLine, plain, some } from "../util/text.ts";

/** Other people's words stay words: no markup, no links and no mentions. */
export function text(words: string): string {
  const escaped = (part: string): string => part.replace(/[\\`*_[\]<>|~#!&$]/g, "\\$&").replace(/@(?=\w)/g, "@\u200b");
  // Code spans are the one kind of markup that a checklist's author can be given back safely.
  return oneLine(words)
    .split(/(?<!`)(`[^`]+`)(?!`)/)
    .map((part, index) => (index % 2 === 1 ? part : escaped(part)))
    .join("");
}

function fenceFor(words: string, shortest: number): string {
  return "`".repeat(Math.max(shortest, ...(words.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

export function code(words: string): string {
  const fence = fenceFor(words, 1);
  const padding = fence.length > 1 ? " " : "";
  return fence + padding + oneLine(words) + padding + fence;
}

export function block(words: string, limit = 2000): string {
  const fence = fenceFor(words, 3);
  return `${fence}text\n${clip(plain(words), limit)}\n${fence}`;
}

/** Each line is a paragraph of its own, as none may start a heading or a list. */
export function quote(words: string): string {
  const lines = clip(plain(words), 3000)
    .split("\n")
    .filter((line) => line.trim());
  return lines.map((line) => `> ${text(line).replace(/^[-+=]/, "\\$&")}`).join("\n>\n");
}

export function codes(items: readonly string[], limit = 12): string {
  return some(items.map(code), limit);
}

export function image(label: "before" | "after", file: string): string {
  return `![${label}](${/^[\w./-]+$/.test(file) ? file : `<${file}>`})`;
}

/** Finds what `image` has written. */
export const IMAGE = /!\[(?:before|after)\]\((?:<(.+?)>|([\w./-]+))\)/g;
