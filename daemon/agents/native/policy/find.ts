/** What a `find` command does. */
export interface Find {
  /** What it may match: anything under its starting points. */
  matches: string[];
  /** The words of each `-exec`, with the matches in place of `{}`. */
  commands: string[][];
}

export function readFind(args: string[]): Find {
  const words = args.filter((word) => !/^-[HLPEx]$/.test(word));
  const expression = words.findIndex((word) => /^[-(!]/.test(word));
  const roots = expression < 0 ? words : words.slice(0, expression);
  const matches = (roots.length > 0 ? roots : ["."]).map((root) => `${root.replace(/\/$/, "")}/*`);

  const commands: string[][] = [];
  let command: string[] | undefined;
  for (const word of args) {
    if (word === ";" || word === "+") command = undefined;
    else if (command) command.push(...substitute(word, "{}", matches));
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      command = [];
      commands.push(command);
    }
  }
  return { matches, commands };
}

/** The word once for each value, with that value in place of `placeholder`. */
export function substitute(word: string, placeholder: string, values: string[]): string[] {
  return word.includes(placeholder) ? values.map((value) => word.split(placeholder).join(value)) : [word];
}
