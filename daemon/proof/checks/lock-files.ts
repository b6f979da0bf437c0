// Without its lock file, a project is installed with whichever versions are newest, and nothing fails to say so.

import path from "node:path";
import { isBelow } from "../../ecosystems/common/folders.ts";
import { LOCK_RULES } from "../../ecosystems/installs.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import type { Repo } from "../../git/repo.ts";
import type { Finding } from "../../ledger/records.ts";
import { findingAbout } from "../findings.ts";
import { type Claim, mayAmend, pathsOf } from "../sides.ts";

/** The lock files that a change deletes with nothing in their place, in its own commit or once it is `merged`. */
export async function checkLockFiles(repo: Repo, claim: Claim, merged: string): Promise<Finding[]> {
  const changes = await repo.changes(claim.base, claim.commit);
  const findings: Finding[] = [];
  for (const change of changes.filter(({ after, path: file }) => !after && !mayAmend(claim, file))) {
    const rule = LOCK_RULES.find(({ isLock }) => isLock(change.path));
    const folder = path.dirname(change.path);
    if (!rule || isTestSide(path.join(folder, "file"), [])) continue;
    const { isLock, manifests, needsLock = /\S/, isPins } = rule;

    const isUnlocked = async (commit: string): Promise<boolean> => {
      const holds = async (files: string[], content: RegExp): Promise<boolean> =>
        (await Promise.all(files.map((file) => repo.read(commit, file)))).some((text) => content.test(text ?? ""));
      const beside = (await repo.paths(commit)).filter((file) => path.dirname(file) === folder);
      // A package that joins a workspace is locked further up.
      const written = pathsOf(changes).filter((file) => beside.includes(file) || isBelow(path.dirname(file), folder));
      const own = beside.filter((file) => manifests.includes(path.basename(file)));
      return (
        (await holds(own, needsLock)) &&
        !(await holds(
          [...beside, ...written].filter((file) => isLock(file)),
          /\w/,
        )) &&
        !(await holds(
          written.filter((file) => isPins?.(file)),
          /==/,
        ))
      );
    };
    if (!(await isUnlocked(claim.commit)) && !(await isUnlocked(merged))) continue;
    const message = `${change.path} was deleted, and no lock file takes its place.\nPut it back, and update it with the package manager.`;
    findings.push(await findingAbout(repo, { code: "tests_amended", message }, [change.path], [change]));
  }
  return findings;
}
