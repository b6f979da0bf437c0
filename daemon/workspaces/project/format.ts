import * as z from "zod";
import { type ProjectFiles, readManifest, within } from "./part.ts";

const Package = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  devDependencies: z.record(z.string(), z.unknown()).default({}),
});

const WRITES = /(^|\s)(--write|-w|--fix|--apply)(\s|$)/;

/** A command that runs the project's lint fixes and then its formatter; null if it has neither. */
export async function detectFormat(all: ProjectFiles, pkg = "."): Promise<string | null> {
  const files = within(all, pkg);
  const has = (name: RegExp): boolean => files.paths.some((file) => name.test(file));
  const read = async (name: string): Promise<string> => (files.paths.includes(name) ? files.read(name) : "");
  const python = (await Promise.all(["pyproject.toml", ".pre-commit-config.yaml"].map(read))).join("\n");
  const hasRuff = has(/^\.?ruff\.toml$/) || /\bruff\b/.test(python);
  const hasBlack = /\[tool\.black\]|id: black\b/.test(python);
  const commands = [
    ...(has(/^package\.json$/) ? await nodeCommands(files) : []),
    hasRuff && "ruff check --fix",
    hasBlack ? "black ." : /ruff[-.]format/.test(python) && "ruff format",
    has(/^go\.mod$/) && "gofmt -w .",
    has(/^Cargo\.toml$/) && "cargo fmt",
    /spotless/.test(await read("pom.xml")) && "mvn -B -q spotless:apply",
    /spotless/.test((await read("build.gradle")) + (await read("build.gradle.kts"))) &&
      `${has(/^gradlew$/) ? "./gradlew" : "gradle"} -q spotlessApply`,
  ];
  // Not `&&`: a linter fails on what it cannot fix.
  return commands.filter(Boolean).join("; ") || null;
}

async function nodeCommands(files: ProjectFiles): Promise<string[]> {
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
