// Turns hooks on in Codex's config.toml, and changes no other line.
import { messageOf } from "../../../shared/protocol/errors.ts";
import { unusable } from "./settings-file.ts";

export async function withHooksOn(file: string, text: string): Promise<string> {
  const { parse, stringify } = await import("smol-toml");
  /** All that a text says, apart from the one key. */
  const meaning = (toml: string): { hooks: unknown; rest: string } => {
    const { features, ...rest } = parse(toml, { integersAsBigInt: "asNeeded" });
    const { hooks, ...others } = (features ?? {}) as Record<string, unknown>;
    return { hooks, rest: stringify({ rest, others }) };
  };
  let before: ReturnType<typeof meaning>;
  try {
    before = meaning(text);
  } catch (error) {
    throw unusable(file, messageOf(error).trim());
  }
  const works = (candidate: string): boolean => {
    try {
      const after = meaning(candidate);
      return after.hooks === true && after.rest === before.rest;
    } catch {
      return false;
    }
  };
  const edited = spellings(text).find(works);
  if (edited === undefined) throw unusable(file, "`hooks = true` cannot be added to its [features] table");
  return edited;
}

/** One edit for each way to write a TOML table. The parser decides which is right for this file. */
function spellings(text: string): string[] {
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  const atEach = (pattern: RegExp, replace: (found: string) => string): string[] =>
    [...text.matchAll(pattern)].map(
      ({ 0: found, index }) => text.slice(0, index) + replace(found) + text.slice(index + found.length),
    );
  const gap = text === "" ? "" : text.endsWith("\n") ? end : end + end;
  return [
    text,
    ...atEach(/\bhooks["']?\s*=\s*false/g, (found) => found.replace(/false$/, "true")),
    ...atEach(/\[\s*["']?features["']?\s*\].*/g, (header) => `${header}${end}hooks = true`),
    ...atEach(/\bfeatures\s*=\s*\{\s*\}?/g, (start) =>
      start.endsWith("}") ? "features = { hooks = true }" : `${start}hooks = true, `,
    ),
    ...atEach(/\bfeatures\s*\./g, (start) => `features.hooks = true${end}${start}`),
    `${text}${gap}[features]${end}hooks = true${end}`,
  ];
}
