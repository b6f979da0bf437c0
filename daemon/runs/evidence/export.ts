import { appendFile } from "node:fs/promises";
import path from "node:path";
import { createPrivateRepository } from "../../git/private-repository.ts";
import type { Repo } from "../../git/repo.ts";
import { inTempFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";

/**
 * Zips every file of a commit. Git would leave out or rewrite those that the project marks for its releases, and only a
 * repository's own attributes can overrule that, so the archive is made in a private one.
 */
export function exportCommit({ home }: Host, repo: Repo, commit: string, file: string): Promise<void> {
  return inTempFolder(home.scratch, async (folder) => {
    const index = path.join(folder, "index");
    await repo.git.with({ GIT_INDEX_FILE: index }).run(["read-tree", commit]);
    await createPrivateRepository(repo, folder, commit, index);
    await appendFile(path.join(folder, ".git/info/attributes"), "\n* -export-ignore -export-subst\n");
    await repo.git.with({}, folder).run(["archive", "--format=zip", `--output=${file}`, commit]);
  });
}
