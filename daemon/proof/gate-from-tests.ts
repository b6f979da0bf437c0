// A gate for a change that came with none: the project's own runner, on the test files that the change touches.

import { gateFromTests } from "../ecosystems/commands.ts";
import { within } from "../ecosystems/common/files.ts";
import { inPackage } from "../ecosystems/common/folders.ts";
import { holdsTests } from "../ecosystems/test-files.ts";
import type { Project } from "../workspaces/project.ts";
import { filesAt } from "../workspaces/tree-files.ts";

/** The test files among `changed`, which are paths in the repository, and a command that runs them at this commit. */
export async function gateForTests(
  { repo, sweep, package: pkg = "." }: Project,
  commit: string,
  changed: readonly string[],
): Promise<{ tests: string[]; gate: string | null }> {
  const files = within(await filesAt(repo, commit), pkg);
  const tests = changed
    .map((file) => inPackage(pkg, file))
    .filter((file) => files.paths.includes(file) && holdsTests(file));
  return { tests, gate: tests.length > 0 ? await gateFromTests(files, tests, sweep) : null };
}
