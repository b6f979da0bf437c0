// A source file that does not parse, or imports what is not there, breaks the product even if no test loads it.

import path from "node:path";
import { shellWord, some } from "../../../shared/util/text.ts";
import { isInTestFolder, textIn } from "../../ecosystems/common/files.ts";
import { foldersAbove, inPackage, isBelow } from "../../ecosystems/common/folders.ts";
import type { Import } from "../../ecosystems/common/source.ts";
import { importsIn, sourceOf } from "../../ecosystems/source.ts";
import type { Change, Repo } from "../../git/repo.ts";
import { isFixture } from "../../git/snapshot.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import { findingAbout } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { Claim, Sides } from "../sides.ts";
import { pathsOf } from "../sides.ts";

/** Text with placeholders, which is no code yet. */
const TEMPLATE = /(^|\/)(_*templates?_*|scaffolds?|snippets?|[^/]*\{\{[^/]*)\//;
/** What a build or a code generator makes, although Git may not be told so. */
const MADE = /(^|\/)(dist|build|out|\+types|\$types|_*generated_*|\.[\w-]+)(\/|$)|[._]gen(erated)?\b/;
const NOT_STARTED = 126;

function isProductCode(path: string): boolean {
  return sourceOf(path) !== undefined && !isFixture(path) && !TEMPLATE.test(path);
}

async function brokenAt(repo: Repo, place: string, finding: string, about: string): Promise<Finding> {
  return findingAbout(repo, { code: "source_broken", message: `${place} ${finding}` }, [about], []);
}

/** The changed source files that do not parse. One that did not before either is in a dialect that is not known here. */
export async function checkSyntax(runner: ProofRunner, claim: Claim, { source }: Sides, job: Job): Promise<Finding[]> {
  const { repo } = runner;
  const written = source.filter(({ path, after }) => after?.mode.startsWith("100") && isProductCode(path));
  const errors = await syntaxErrors(runner, claim.commit, pathsOf(written), job);
  const doubtful = written.filter(({ path, before }) => before && errors.has(path));
  const old = await syntaxErrors(runner, claim.base, pathsOf(doubtful), job);
  const broken = [...errors].filter(([path]) => !old.has(path));
  return Promise.all(
    broken.map(([path, error]) => brokenAt(repo, path, `does not parse: ${error}\nCorrect it.`, `${path} ${error}`)),
  );
}

async function syntaxErrors(
  runner: ProofRunner,
  commit: string,
  files: readonly string[],
  job: Job,
): Promise<Map<string, string>> {
  const errors = new Map<string, string>();
  const lines: string[] = [];
  for (const [index, file] of files.entries()) {
    const { syntaxError, parseCommand } = sourceOf(file) ?? {};
    const error = await syntaxError?.(file, (await runner.repo.read(commit, file)) ?? "");
    if (error) errors.set(file, error);
    const name = shellWord(`./${inPackage(runner.project.package, file)}`);
    if (parseCommand) lines.push(`said=$(${parseCommand} ${name} 2>&1) || echo "#${index} $? $said" | head -n 1`);
  }
  if (lines.length === 0) return errors;
  // The project's own toolchain decides, as it knows its version of the language.
  const { output } = await runner.run({ commit }, lines.join("\n"), job, { purpose: "syntax", shownAs: some(files) });
  for (const [, index, code, said = ""] of output.matchAll(/^#(\d+) (\d+) (.*)/gm))
    if (Number(code) < NOT_STARTED) errors.set(files[Number(index)] ?? "", said);
  return errors;
}

/** Imports of the project's own modules that lead nowhere: new ones, and old ones whose module the change took away. */
export async function checkImports(
  { repo }: ProofRunner,
  { base, commit }: { base: string; commit: string },
): Promise<Finding[]> {
  const changes = await repo.changes(base, commit);
  const paths = await repo.paths(commit);
  const was = new Set(await repo.paths(base));
  const is = new Set(paths);
  const submodules = (await textIn(await filesAt(repo, commit), ".gitmodules")).match(/(?<=path\s*=\s*)\S+/g) ?? [];
  const written = changes.filter(({ after }) => after?.mode.startsWith("100"));
  const files = new Set([...pathsOf(written), ...(await namingRemoved(repo, commit, changes))]);
  const findings: Finding[] = [];
  for (const file of [...files].filter(
    (one) => isProductCode(one) && !isInTestFolder(one) && sourceOf(one)?.importsIn,
  )) {
    const importsAt = async (tree: string): Promise<Import[]> =>
      importsIn(file, (await repo.read(tree, file)) ?? "", paths);
    const missing = (await importsAt(commit)).filter(({ isIn }) => !isIn(is));
    const known = missing.length > 0 && was.has(file) ? (await importsAt(base)).map(({ name }) => name) : [];
    for (const { name, line, target, isIn, isUncertain } of missing) {
      const isElsewhere =
        isUncertain || known.includes(name) || MADE.test(target) || submodules.some((one) => isBelow(one, target));
      if ((!isIn(was) && isElsewhere) || (await isMadeOrLinked(repo, target, is))) continue;
      const finding = `imports "${name}", which ${isIn(was) ? "this change takes away" : "does not exist"}.\nCorrect the import, or put the module there.`;
      findings.push(await brokenAt(repo, `${file}:${line}`, finding, `${file} ${name}`));
    }
  }
  return findings;
}

/** The files that hold the name of a module which is gone. */
async function namingRemoved(repo: Repo, commit: string, changes: readonly Change[]): Promise<string[]> {
  const names = changes
    .filter(({ after }) => !after)
    .flatMap(({ path: file }) => {
      const [name = ""] = path.basename(file).split(".");
      return /^(index|__init__)$/.test(name) ? path.basename(path.dirname(file)) : name || [];
    });
  if (names.length === 0) return [];
  const { stdout } = await repo.git.try(
    ["grep", "-z", "-l", "-I", "-F", "-w", "--no-textconv", "-f", "-", commit],
    names.join("\n"),
  );
  return stdout.split("\0").flatMap((entry) => entry.slice(commit.length + 1) || []);
}

/** Whether Git ignores a module, so that set-up or a build makes it, or a link among the `files` may lead to it. */
async function isMadeOrLinked(repo: Repo, target: string, files: ReadonlySet<string>): Promise<boolean> {
  if (!target) return false;
  if (foldersAbove(target).some((folder) => files.has(folder))) return true;
  const names = ["", "/", ".js", ".ts", ".json"].map((ending) => target + ending);
  return (await repo.git.try(["check-ignore", "--no-index", "--stdin", "-z"], names.join("\0"))).code === 0;
}
