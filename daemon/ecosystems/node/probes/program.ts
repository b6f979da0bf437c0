import { existsSync, realpathSync } from "node:fs";

/** The real path of the script that this process runs, or "" if it has none. */
export function programFile(): string {
  const program = process.argv[1] ?? "";
  return existsSync(program) ? realpathSync(program) : "";
}

/** The installed package that this process runs, or "" if its script is in none. */
export function programPackage(): string {
  return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(programFile())?.[1] ?? "";
}
