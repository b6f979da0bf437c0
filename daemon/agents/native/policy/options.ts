/** The words after a program's name, told apart. */
export interface Arguments {
  /** `-rf` gives `-r` and `-f`. A flag without a value has "". */
  flags: Map<string, string>;
  operands: string[];
}

/**
 * Splits words into flags and operands. `valued` names the flags that take a value. With `operandsEndFlags`, all from
 * the first operand on is left as it is, as by a program that runs another.
 */
export function readArguments(words: string[], valued: readonly string[] = [], operandsEndFlags = false): Arguments {
  const flags = new Map<string, string>();
  const operands: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    const isFlag = /^[-+]./.test(word);
    if (word === "--" || (!isFlag && operandsEndFlags)) {
      return { flags, operands: operands.concat(words.slice(word === "--" ? index + 1 : index)) };
    }
    if (!isFlag) operands.push(word);
    else {
      for (const [flag, value] of splitFlag(word, valued)) {
        flags.set(flag, value ?? (valued.includes(flag) ? (words[++index] ?? "") : ""));
      }
    }
  }
  return { flags, operands };
}

export function hasFlag({ flags }: Arguments, names: readonly string[] = []): boolean {
  return names.some((name) => flags.has(name));
}

/** The value of the first of `names` that was given. */
export function flagValue({ flags }: Arguments, names: readonly string[] = []): string | undefined {
  return names.map((name) => flags.get(name)).find((value) => value !== undefined);
}

/** A list of words, written as one string. */
export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

function splitFlag(word: string, valued: readonly string[]): [flag: string, value?: string][] {
  if (!/^-[^-]/.test(word)) {
    const equals = word.indexOf("=");
    return equals < 0 ? [[word]] : [[word.slice(0, equals), word.slice(equals + 1)]];
  }
  const flags: [string, string?][] = [];
  for (let index = 1; index < word.length; index++) {
    const flag = `-${word[index]}`;
    if (valued.includes(flag) && index + 1 < word.length) return [...flags, [flag, word.slice(index + 1)]];
    flags.push([flag]);
  }
  return flags;
}
