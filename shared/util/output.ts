/** What package managers print around a script's own output. */
const BANNER =
  /^\s*(> \S+@\S* \S+.*\n\s*> .*|yarn run v.*(\n\s*\$ .*)?|npm (warn|notice) .*|npm (error|ERR!) (Lifecycle|code|path|workspace|location|command|A complete log).*|ELIFECYCLE .*|error Command failed with exit.*|info Visit .*|error: script ".*" exited.*)$/gm;

export function withoutBanners(output: string): string {
  return output.replace(BANNER, "").trim() || output.trim();
}

const FAILURE = /\b(errors?|fail(ed|ure|s)?|panic(ked)?|not ok|warn(ing)?)\b|Error\b|[✖✗×]/i;
/** Such as `0 failed` and `Errors: 0`, which a passing suite prints too. */
const COUNT_OF_ZERO = /(?<![\w.:])0 (errors?|fail\w*|warnings?)\b|\b(errors?|fail\w*|warnings?)[:= ]+0(?![\w.])/gi;

/** For a display with room for few lines: these start one before the first that tells of a failure, which often names its file. */
export function fromFirstFailure(lines: readonly string[]): string[] {
  const written = lines.filter((line) => line.trim());
  const first = written.findIndex((line) => FAILURE.test(line.replace(COUNT_OF_ZERO, "")));
  const namesFile = /\.\w+\S*$/.test(written[first - 1] ?? "");
  return written.slice(Math.max(first - Number(namesFile), 0));
}
