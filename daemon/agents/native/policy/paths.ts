import { tmpdir } from "node:os";
import { posix } from "node:path";
import picomatch from "picomatch";
import { isKnown, UNKNOWN } from "./values.ts";

/** Where `path` leads from `folder`, by its text alone. Symbolic links are not followed. */
export function locate(folder: string, path: string): string {
  const isResolvable = isKnown(path) && (posix.isAbsolute(path) || isKnown(folder));
  return isResolvable ? posix.resolve(folder, path) : UNKNOWN;
}

/** Whether an agent may delete this located path, with all that is under it. It may hold wildcards. */
export function isDisposable(path: string, worktree: string): boolean {
  if (!isKnown(path)) return false;
  const [inWorktree] = stepsBelow(worktree, path);
  if (inWorktree) return inWorktree !== ".git";
  return [tmpdir(), "/tmp", "/private/tmp"].some((temp) => {
    const [child] = stepsBelow(temp, path);
    if (!child || /^[*?.]+$/.test(child)) return false;
    // A worktree under the temp folder has other worktrees and Foreman's own files beside it.
    const [holder] = stepsBelow(temp, worktree);
    return !holder || !picomatch.isMatch(holder, child);
  });
}

/** The names that lead from `folder` down to `path`; none if it is not below. */
function stepsBelow(folder: string, path: string): string[] {
  const steps = posix.relative(folder, path).split("/");
  return steps[0] === ".." || steps[0] === "" ? [] : steps;
}
