// Structured files, as people save them after pasting from a chat or a web page.
import { parse } from "yaml";

export function unfenced(text: string): string {
  return /^\s*```\w*[ \t]*\r?\n(.*?)```\s*$/s.exec(text)?.[1] ?? text;
}

/** Throws an error that names the line. */
export function parseYaml(text: string): unknown {
  const lines = unfenced(text.replace(/\r\n?/g, "\n"));
  // A no-break space in the indentation or after a key would silently become part of a key.
  const tidy = lines.replace(/^[ \u00a0-]*(?:[\w-]+:\u00a0+)?/gm, (start) => start.replaceAll("\u00a0", " "));
  return parse(tidy, { logLevel: "error" });
}
