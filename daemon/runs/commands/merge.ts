// Carries a run into the user's branch. The merged tree is made and tested away from their checkout, which then only fast-forwards.

import { existsSync } from "node:fs";
import path from "node:path";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { Reason, RunMerge } from "../../../shared/protocol/run.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { describePlaceholders } from "../../../shared/view/describe.ts";
import { FAST_FORWARD, nullIfNoRepo, openCheckout, refuseIfBusy, uncommittedPaths } from "../../git/checkout.ts";
import type { Repo } from "../../git/repo.ts";
import { isInside } from "../../host/files.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { branchOf, runView } from "../../ledger/views.ts";
import { checkMergedTree } from "../../proof/checks/merged-tree.ts";
import { failedBy } from "../../proof/pipeline.ts";
import { withProofRunner } from "../../proof/verify.ts";
import { projectOf } from "../../workspaces/project/project.ts";
import { withRunLock } from "../jobs/finish.ts";
import { clearRefs, recordMerge } from "../landing/merged.ts";
import { landedGates, refuseWithoutGit } from "../landing/tip.ts";
import { tick } from "./checklist-file.ts";
import { refuseIfArchived, refuseInsideAttempt } from "./run.ts";

/** The user's checkout, as it was found. */
interface Target {
  repo: Repo;
  into: string;
  head: string;
}

export async function merge(
  services: Parts,
  runId: string,
  params: Params<"run/merge">,
  signal: AbortSignal,
): Promise<RunMerge> {
  const { host, ledger } = services;
  const { caller, dry_run } = params;
  refuseInsideAttempt(services, caller, "merge a run");
  const [run, cards] = await ledger.transact(
    async (tx) => [await tx.runs.get(runId), await tx.cards.list(runId)] as const,
  );
  refuseIfArchived(run);
  refuseWithoutGit(run);
  if (run.head_commit === run.base_commit) throw new ForemanError("invalid_state", `No card of ${runId} has landed.`);
  const unbuilt = describePlaceholders(await ledger.transact((tx) => runView(tx, run)));
  if (unbuilt) throw new ForemanError("invalid_state", unbuilt);
  const target = await targetOf(run, await checkoutOf(run, caller));
  const { repo, into, head } = target;
  const outcome = { merged: false, into, commit: head, reasons: [], cleared: [], ticked: [], warnings: [] };

  if (!(await repo.isAncestor(run.head_commit, head))) {
    const commit = await mergeCommit(target, run);
    if (typeof commit !== "string") return { ...outcome, reasons: [commit] };
    await refuseIfInTheWay(target, commit);
    if (dry_run) return outcome;
    const reasons = await prove(services, { run, cards, base: head, commit }, caller, signal);
    if (reasons.length > 0) return { ...outcome, reasons };
    await host.mutex.hold(`merge ${repo.root}`, signal, () => fastForward(target, run, commit));
    outcome.commit = commit;
  }
  if (dry_run) return { ...outcome, merged: true };
  await ledger.transact((tx) => recordMerge(tx, runId, { into, commit: run.head_commit }));
  return { ...outcome, merged: true, ...(await withRunLock(host, runId, () => tidy(services, run, repo, params))) };
}

/** The caller's own, if that is a worktree of the run's repository. */
async function checkoutOf(run: RunRecord, { cwd, env }: Caller): Promise<Repo> {
  const [own, here] = [await openCheckout(run.repo_path, env), await openCheckout(cwd, env).catch(nullIfNoRepo)];
  return here && (await here.gitFolders()).common === (await own.gitFolders()).common ? here : own;
}

async function targetOf(run: RunRecord, repo: Repo): Promise<Target> {
  await refuseIfBusy(repo);
  const [into, head] = [await repo.git.run(["branch", "--show-current"]), await repo.resolve("HEAD")];
  if (into && head && into !== branchOf(run.id)) return { repo, into, head };
  const state = into && head ? "has the run's own branch checked out" : "is on no branch with commits";
  throw new ForemanError("invalid_state", `${repo.root} ${state}. Switch to the branch to merge into.`);
}

async function mergeCommit({ repo, into, head }: Target, run: RunRecord): Promise<string | Reason> {
  if (await repo.isAncestor(head, run.head_commit)) return run.head_commit;
  const { tree, conflicts } = await repo.merge(head, run.head_commit);
  if (conflicts.length > 0) return { code: "conflict", message: `It conflicts with ${into} in ${some(conflicts)}.` };
  const message = `Merge branch '${branchOf(run.id)}'\n\n${oneLine(run.title)}`;
  const signoff = run.settings.signoff ? `\n\nSigned-off-by: ${await repo.committer()}` : "";
  return repo.commit(tree, [head, run.head_commit], message + signoff, { sign: run.settings.sign });
}

/** Uncommitted work in other files stays as it is. */
async function refuseIfInTheWay({ repo, head }: Target, commit: string): Promise<void> {
  const changes = await repo.changes(head, commit);
  const touches = (file: string): boolean =>
    changes.some((one) => isInside(file, one.path) || isInside(one.path, file));
  // Git's status leaves out what is ignored.
  const present = changes.filter(
    ({ path: file, before }) =>
      !before &&
      existsSync(path.join(repo.root, file)) &&
      !changes.some((one) => one.before && isInside(file, one.path)),
  );
  const paths = [...new Set([...(await uncommittedPaths(repo)).filter(touches), ...present.map((one) => one.path)])];
  if (paths.length === 0) return;
  const message = `The merge would overwrite uncommitted work in ${some(paths)}. Commit it, stash it or move it away.`;
  throw new ForemanError("dirty_repository", message, { paths });
}

function prove(
  { host }: Parts,
  { run, cards, ...order }: { run: RunRecord; cards: CardRecord[]; base: string; commit: string },
  { env }: Caller,
  signal: AbortSignal,
): Promise<Reason[]> {
  const gates = landedGates(cards.filter(({ spec }) => !spec.replays)).map(({ gate }) => gate);
  return withProofRunner(host, projectOf(run, env), { signal, purpose: "audit" }, (runner, job) =>
    checkMergedTree(runner, { ...order, gates }, job),
  ).catch((error: unknown) => failedBy(error).reasons);
}

/** The tests may have taken long, and only the tree that passed them may be merged. */
async function fastForward(target: Target, run: RunRecord, commit: string): Promise<void> {
  const { repo, into, head } = await targetOf(run, target.repo);
  if (into !== target.into || head !== target.head)
    throw new ForemanError("invalid_state", `${repo.root} has moved on during the tests. Merge again.`);
  await refuseIfInTheWay(target, commit);
  await repo.git.run([...FAST_FORWARD, commit]);
}

/** The merge has been made, so what goes wrong here is only a warning. */
async function tidy(
  services: Parts,
  merged: RunRecord,
  repo: Repo,
  wants: Pick<Params<"run/merge">, "clear" | "tick">,
): Promise<Pick<RunMerge, "cleared" | "ticked" | "warnings">> {
  const run = await services.ledger.transact((tx) => tx.runs.get(merged.id));
  const done = { cleared: [] as string[], ticked: [] as string[], warnings: [] as string[] };
  if (run.head_commit !== merged.head_commit)
    return { ...done, warnings: ["More has landed meanwhile, and is not merged yet."] };
  for (const step of [wants.tick && (() => tick(services, run)), wants.clear && (() => clearRefs(repo, run))]) {
    if (!step) continue;
    const { warnings, ...result } = await step().catch((error: unknown) => ({ warnings: [messageOf(error)] }));
    Object.assign(done, result).warnings.push(...warnings);
  }
  return done;
}
