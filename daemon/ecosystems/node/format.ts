import * as z from "zod";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest } from "../common/files.ts";

const Package = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  devDependencies: z.record(z.string(), z.unknown()).default({}),
});

const WRITES = /(^|\s)(--write|-w|--fix|--apply)(\s|$)/;

export async function nodeFormat(files: ProjectFiles): Promise<string[]> {
  const { scripts = {}, devDependencies: tools = {} } =
    (await readManifest(files, "package.json", (text) => Package.parse(JSON.parse(text)))) ?? {};
  const own = ["lint:fix", "fix", "format", "fmt", "prettier"].filter((name) => WRITES.test(scripts[name] ?? ""));
  if (own.length > 0) return own.map((name) => `npm run ${name}`);
  const known = {
    eslint: "eslint --fix .",
    xo: "xo --fix",
    standard: "standard --fix",
    "@biomejs/biome": "biome check --write .",
    prettier: 'prettier --write --ignore-unknown "$@"',
  };
  return Object.entries(known).flatMap(([name, command]) => (name in tools ? command : []));
}
