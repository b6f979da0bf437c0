/** The most that one RPC message may hold. */
export const MESSAGE_BYTES: number = 64 * 2 ** 20;

/**
 * Cuts a stream into lines. Only LF ends one: `readline` also splits at characters that JSON strings may hold.
 * The returned function takes each chunk, and says false once a line is longer than `limit`.
 */
export function lineCutter(
  onLine: (line: string) => void,
  limit = Number.POSITIVE_INFINITY,
): (chunk: Buffer) => boolean {
  let pieces: Buffer[] = [];
  let size = 0;
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0 && size + end - start <= limit; end = chunk.indexOf(10, start)) {
      const line = Buffer.concat([...pieces, chunk.subarray(start, end)]).toString();
      pieces = [];
      size = 0;
      start = end + 1;
      if (line.trim()) onLine(line);
    }
    size += chunk.length - start;
    pieces = size > limit ? [] : pieces;
    pieces.push(chunk.subarray(start));
    return size <= limit;
  };
}
