// What a shell word may stand for. Parts that cannot be known without running anything are marked by a
// private-use character, which survives joining, quoting and being parsed again by `sh -c`.

/** Text that only running the command would tell. */
export const UNKNOWN = "\ue000";

/** Text from the network. */
export const DOWNLOAD = "\ue001";

/** Every text that a word, a variable or a command's output may be. */
export type Values = string[];

const MAX_VALUES = 256;

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN) && !isDownload(text);
}

export function isDownload(text: string): boolean {
  return text.includes(DOWNLOAD);
}

/** Each way to join one value of every part. */
export function concatenate(parts: Values[]): Values {
  return parts.reduce(
    (heads, tails) =>
      heads.length * tails.length > MAX_VALUES ? [UNKNOWN] : heads.flatMap((head) => tails.map((tail) => head + tail)),
    [""],
  );
}
