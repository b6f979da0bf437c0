import path from "node:path";
import { isBelow } from "./folders.ts";
import { anywhere } from "./patterns.ts";

/** A commit's files, for detection. */
export interface ProjectFiles {
  /** All tracked files, relative to the repo root. */
  paths: readonly string[];
  read(path: string): Promise<string>;
}

/** One package, module or workspace of a repo, with the commands to run in its folder. */
export interface Part {
  folder: string;
  setup: string[];
  sweep: string | null;
}

const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]+|node_modules|vendor|third[-_]party|_?(examples?|samples?|templates?|docs?)|documentation)\//;

/** Folders that are beside the product, unless the repo holds no other project. */
const BESIDE_THE_PRODUCT =
  /(^|\/)(([^/]*[-_])?(bench(es|marks?)?|examples?|samples?|demos?|docs)|(bench(marks?)?|examples?|docs|perf(ormance)?)[-_][^/]*|perf(ormance)?|fuzz|(web)?site|www|playground|sandbox|storybook|tutorials?)\//;

/** Whether a file is in a folder of tests or of their data, whatever the language. */
export const isInTestFolder = anywhere(
  "{test,tests,Tests,__tests__,test-d,test-types,type-tests,__typetests__,tap-snapshots,e2e,cypress,test_suite,testsuite}/**",
  "{unit,integration,e2e,acceptance}{-,_}{test,tests}/**",
  "{fixtures,__fixtures__,testdata,test-data,test_data,test-utils,test-helpers,__mocks__,__snapshots__}/**",
  "src/{*Test,testFixtures,it}/**",
  "step_definitions/**",
);

export function isBesideProduct(file: string): boolean {
  return NOT_THE_PRODUCT.test(file) || BESIDE_THE_PRODUCT.test(file);
}

/** The folders that hold a file with one of these names, the outermost first. The root is ".". */
export function foldersWith(paths: readonly string[], name: RegExp): string[] {
  const named = paths.filter((file) => name.test(path.posix.basename(file)) && !NOT_THE_PRODUCT.test(file));
  const inProduct = named.filter((file) => !isBesideProduct(file));
  const folders = (inProduct.length > 0 ? inProduct : named)
    .filter((file) => !isInTestFolder(file))
    .map((file) => path.posix.dirname(file));
  return [...new Set(folders)].sort((a, b) => Number(b === ".") - Number(a === ".") || (a < b ? -1 : 1));
}

/** Those that are in none of the others. */
export function outermost(folders: readonly string[]): string[] {
  return folders.filter((folder) => !folders.some((outer) => isBelow(outer, folder)));
}

/** A file's text, which is empty if there is no such file. */
export async function textIn(files: ProjectFiles, file: string): Promise<string> {
  return files.paths.includes(file) ? files.read(file) : "";
}

/** The files as a part in `folder` sees them. */
export function within(files: ProjectFiles, folder: string): ProjectFiles {
  if (folder === ".") return files;
  return {
    paths: files.paths.filter((file) => isBelow(folder, file)).map((file) => file.slice(folder.length + 1)),
    read: (file) => files.read(`${folder}/${file}`),
  };
}

/** A manifest's contents, or undefined if it is absent or malformed: the project's own tools report that better. */
export async function readManifest<Manifest>(
  files: ProjectFiles,
  file: string,
  parse: (text: string) => Manifest,
): Promise<Manifest | undefined> {
  if (!files.paths.includes(file)) return undefined;
  const text = await files.read(file);
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
