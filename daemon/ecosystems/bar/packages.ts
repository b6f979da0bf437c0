// With one package of a repository to work in: the tests of the others that a change can break.

import type { CheckJob } from "../../../shared/protocol/bar.ts";
import { fromAll } from "../all.ts";
import type { ProjectFiles } from "../common/files.ts";
import { inFolder, isBelow, wayFrom } from "../common/folders.ts";
import { partsFor } from "../detect.ts";
import type { Package } from "../ecosystem.ts";

export interface OtherPackages {
  /** The folders of those that use the package, directly or not, and their sweeps. */
  dependents: string[];
  sweeps: string[];
  /** The sweep of each of the rest, for a change that reaches into it or into what it uses. */
  ifTouched: CheckJob[];
}

export async function otherPackages(files: ProjectFiles, pkg: string): Promise<OtherPackages> {
  const found: OtherPackages = { dependents: [], sweeps: [], ifTouched: [] };
  if (pkg === ".") return found;
  for (const packagesIn of fromAll(({ projects }) => projects?.packages)) {
    const all = await packagesIn(files);
    const own = all.filter(({ folder }) => folder === pkg || isBelow(folder, pkg)).at(-1);
    if (!own) continue;
    for (const other of all) {
      // A workspace's root would only run the others again.
      const isRoot = all.some(({ folder }) => isBelow(other.folder, folder)) && !other.uses.includes(own.name);
      const command = other === own || isRoot ? null : await sweepOfPackage(files, other.folder);
      if (!command) continue;
      const used = usedBy(other, all);
      const line = inFolder(wayFrom(pkg, other.folder), command);
      if (used.includes(own)) {
        found.dependents.push(other.folder);
        found.sweeps.push(line);
      } else {
        const paths = used.map(({ folder }) => `${folder}/**`);
        found.ifTouched.push({ commands: [line], from: other.folder, paths });
      }
    }
  }
  return found;
}

/** Null for one that has no tests of its own, and is tested from its workspace's root. */
async function sweepOfPackage(files: ProjectFiles, folder: string): Promise<string | null> {
  return (await partsFor(files, folder)).find((part) => part.folder === "." && part.sweep)?.sweep ?? null;
}

/** The package itself, and all that it uses, directly or not. */
function usedBy(start: Package, all: readonly Package[]): Package[] {
  const used = new Set([start]);
  for (const { uses } of used) for (const other of all) if (uses.includes(other.name)) used.add(other);
  return [...used];
}
