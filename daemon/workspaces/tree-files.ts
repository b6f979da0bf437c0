import type { ProjectFiles } from "../ecosystems/common/files.ts";
import type { Repo } from "../git/repo.ts";

export const NO_FILES: ProjectFiles = { paths: [], read: async () => "" };

/** Each file is read once, as several ecosystems ask for the same manifests. */
export async function filesAt(repo: Repo, tree: string): Promise<ProjectFiles> {
  const texts = new Map<string, Promise<string>>();
  const read = (file: string): Promise<string> => {
    const text = texts.get(file) ?? repo.read(tree, file).then((found) => found ?? "");
    texts.set(file, text);
    return text;
  };
  return { paths: await repo.paths(tree), read };
}

const PAPERWORK = /^\.(git|foreman\/|editorconfig$)|\.md$|^(README|LICEN[CS]E|COPYING)[^/]*$/i;

/** Whether a project has yet to be started, so that there is nothing to set up and no test to fail. */
export function isBlank(files: ProjectFiles): boolean {
  return files.paths.every((file) => PAPERWORK.test(file));
}
