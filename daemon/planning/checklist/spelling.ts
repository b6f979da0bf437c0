// Tells a mended typo from a change of meaning. Pure. It errs towards the second.

/** A word of letters alone, with any punctuation that may follow one in a sentence. */
const PLAIN_WORD = /^(\p{L}+)[.,;:!]*$/u;
/** Among shorter words, one letter too often makes another word: `in` and `on`, `not` and `now`. */
const SHORTEST_WITH_A_SLIP = 4;

/** Whether two texts have the same words but for case, closing punctuation, and one slip of a letter in a plain word. */
export function differsOnlyInSpelling(a: string, b: string): boolean {
  const before = a.trim().split(/\s+/);
  const after = b.trim().split(/\s+/);
  return before.length === after.length && before.every((word, index) => isSameWord(word, after[index] ?? ""));
}

function isSameWord(a: string, b: string): boolean {
  if (a === b) return true;
  const [one, other] = [a, b].map((word) => PLAIN_WORD.exec(word)?.[1]?.toLowerCase());
  if (!one || !other) return false;
  let start = 0;
  while (start < one.length && one[start] === other[start]) start += 1;
  const x = one.slice(start);
  const y = other.slice(start);
  const isSwap = one.length > 2 && x.length > 1 && x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2);
  const isOneLetter = x.slice(1) === y.slice(1) || x.slice(1) === y || x === y.slice(1);
  return x === y || isSwap || (isOneLetter && Math.max(one.length, other.length) >= SHORTEST_WITH_A_SLIP);
}
