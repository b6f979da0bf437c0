const TOKEN = /\d*[<>]+&?\s*[^\s;&|()]+|(?:[^\s"';&|()<>]|"[^"]*"|'[^']*')+|[;&|()\n]/g;
const REDIRECTION = /^\d*[<>]/;

/** The words of each simple command in a line of shell, without quotes and redirections. Nothing is expanded. */
export function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of line.replaceAll("\\\n", " ").matchAll(TOKEN)) {
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else if (!REDIRECTION.test(token)) commands.at(-1)?.push(token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  }
  return commands.filter((words) => words.length > 0);
}
