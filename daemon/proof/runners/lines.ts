/** The value of a line of JSON, or undefined for any other line, such as one cut off by a kill. */
export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
