// What the ecosystems share in reading and writing the text of tests.

/** The tokens from each marker to the end of the block or the statement that follows it. */
export function itemsAfter(marker: RegExp, tokens: readonly string[]): string[] {
  const kept: string[] = [];
  let depth: number | null = null;
  for (const token of tokens.filter((text) => !/^\/[/*]/.test(text))) {
    if (depth === null && marker.test(token)) depth = 0;
    if (depth === null) continue;
    kept.push(token);
    if (token === "{") depth++;
    if (token === "}") depth--;
    if (depth <= 0 && (token === "}" || token === ";")) depth = null;
  }
  return kept;
}

/** What a canary fails with, as a literal of any language. */
export const CANARY_REASON = '"This test must be reported as failing."';

export function withTestAt(source: string, at: number, test: string): string {
  return `${source.slice(0, at)}\n\n${test}\n${source.slice(at)}`;
}
