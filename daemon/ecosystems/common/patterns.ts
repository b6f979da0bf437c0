// Ways to match paths and text.

import picomatch from "picomatch";

/** Matches paths that end in one of the globs. */
export function anywhere(...globs: string[]): (path: string) => boolean {
  return picomatch(
    globs.map((glob) => `**/${glob}`),
    { dot: true },
  );
}

/** Matches text that any of the patterns matches. */
export function anyOf(patterns: readonly RegExp[]): (text: string) => boolean {
  return (text) => patterns.some((pattern) => pattern.test(text));
}

/** The first group of each match. */
export function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, found]) => found ?? []);
}

/** A list that is written as its words, with any spacing between them. */
export function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}
