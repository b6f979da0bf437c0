// Carries a run into the user's branch. The merged tree is made and tested away from their checkout, which then only fast-forwards.

import { existsSync } from "node:fs";
import path from "node:path";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { RunMerge } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { describePlaceholders } from "../../../shared/view/describe.ts";
import {
  FAST_FORWARD,
  nullIfNoRepo,
  openCheckout,
  refuseIfBusy,
  refuseOtherBranch,
  uncommittedPaths,
} from "../../git/checkout.ts";
import type { Repo } from "../../git/repo.ts";
import { isInside } from "../../host/files.ts";
import type { MergeCheck } from "../../ledger/evidence-records.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf, runView } from "../../ledger/views.ts";
import { reasonOf } from "../../proof/findings.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { withRunLock } from "../jobs/finish.ts";
import { checkMerge, doneAfterMerge, type MergeTarget, mergeCommit } from "../landing/merge-commit.ts";
import { clearRefs, leftBehind, recordMerge } from "../landing/merged.ts";
import { repoOfRun } from "../landing/tip.ts";
import { localChecker } from "./checker.ts";
import { tick } from "./checklist-file.ts";
import { refuseIfArchived } from "./run.ts";

/** The user's checkout, as it was found. */
interface Target extends MergeTarget {
  repo: Repo;
}

export async function merge(
  services: Parts,
  runId: string,
  params: Params<"run/merge">,
  signal: AbortSignal,
): Promise<RunMerge> {
  const { host, ledger } = services;
  const { caller, dry_run } = params;
  const facts = await ledger.transact((tx) => factsOf(tx, runId));
  const { run } = facts;
  const own = await repoOfRun(run, caller.env);
  await refuseIfUnready(services, run);
  const target = await targetOf(run, await checkoutOf(own, caller));
  const { repo, into, head } = target;
  refuseOtherBranch(into, params.into);
  const outcome = { merged: false, into, commit: head, reasons: [], cleared: [], ticked: [], warnings: [] };

  const made = await mergeCommit(repo, run, target);
  if ("code" in made) return { ...outcome, reasons: [made] };
  const { commit } = made;
  const isNew = commit !== head;
  if (isNew) await refuseIfInTheWay(target, commit);
  if (dry_run) return { ...outcome, merged: !isNew };

  // Work that was merged long ago may have been reverted since, so a tick needs a check of the tree as it is.
  const known = isNew ? undefined : checkOnRecord(facts, commit);
  const needsCheck = isNew || (params.tick && !known);
  const withChecker = localChecker(host, caller, signal);
  const check = needsCheck ? await withChecker(run, (checker) => checkMerge(checker, facts, head, made)) : known;
  const standing = check ? standingFailures(check) : [];
  if (isNew && standing.length > 0) {
    const findings = new Map(standing.map(({ finding }) => [finding.message, reasonOf(finding)]));
    return { ...outcome, reasons: [...findings.values()] };
  }
  if (isNew) await host.mutex.hold(`merge ${repo.root}`, signal, () => fastForward(target, run, commit));
  await ledger.transact(async (tx) => {
    if (check && needsCheck) await tx.evidence.append(runId, [check]);
    await recordMerge(tx, runId, { into, commit: run.head_commit });
  });
  const tidied = await withRunLock(host, runId, () => tidy(services, run, { ...target, head: commit }, check, params));
  return { ...outcome, merged: true, commit, ...tidied };
}

async function refuseIfUnready({ ledger }: Parts, run: RunRecord): Promise<void> {
  refuseIfArchived(run);
  if (run.head_commit === run.base_commit && !run.merged)
    throw new ForemanError("invalid_state", `No card of ${run.id} has landed.`);
  const unbuilt = describePlaceholders(await ledger.transact((tx) => runView(tx, run)));
  if (unbuilt) throw new ForemanError("invalid_state", unbuilt);
}

function checkOnRecord({ run, evidence }: RunFacts, commit: string): MergeCheck | undefined {
  return evidence.entries.findLast(
    (entry): entry is MergeCheck => entry.kind === "merge" && entry.commit === commit && entry.tip === run.head_commit,
  );
}

/** The caller's own, if that is a worktree of the run's repository. */
async function checkoutOf(own: Repo, { cwd, env }: Caller): Promise<Repo> {
  const here = await openCheckout(cwd, env).catch(nullIfNoRepo);
  return here && (await here.gitFolders()).common === (await own.gitFolders()).common ? here : own;
}

async function targetOf(run: RunRecord, repo: Repo): Promise<Target> {
  await refuseIfBusy(repo);
  const into = await repo.git.run(["branch", "--show-current"]);
  const head = await repo.resolve("HEAD");
  if (into && head && into !== branchOf(run.id)) return { repo, into, head };
  const state = into && head ? "has the run's own branch checked out" : "is on no branch with commits";
  throw new ForemanError("invalid_state", `${repo.root} ${state}. Switch to the branch to merge into.`);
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

/** The tests may have taken long, and only the tree that passed them may be merged. */
async function fastForward(target: Target, run: RunRecord, commit: string): Promise<void> {
  const { repo, into, head } = await targetOf(run, target.repo);
  if (into !== target.into || head !== target.head)
    throw new ForemanError("invalid_state", `${repo.root} has moved on during the tests. Merge again.`);
  await refuseIfInTheWay(target, commit);
  await repo.git.run([...FAST_FORWARD, commit]);
}

type Tidied = Pick<RunMerge, "cleared" | "ticked" | "warnings">;

/** The merge has been made, so what goes wrong here is only a warning. */
async function tidy(
  services: Parts,
  merged: RunRecord,
  { repo, into, head }: Target,
  check: MergeCheck | undefined,
  wants: Pick<Params<"run/merge">, "clear" | "tick">,
): Promise<Tidied> {
  const facts = await services.ledger.transact((tx) => factsOf(tx, merged.id));
  const { run } = facts;
  const tidied: Tidied = { cleared: [], ticked: [], warnings: [] };
  if (run.head_commit !== merged.head_commit)
    return { ...tidied, warnings: ["More has landed meanwhile, and is not merged yet."] };
  const attempt = async (step: () => Promise<Partial<Tidied>>): Promise<void> => {
    const { warnings = [], ...result } = await step().catch((error: unknown) => ({ warnings: [messageOf(error)] }));
    Object.assign(tidied, result).warnings.push(...warnings);
  };
  await attempt(async () => ({ warnings: await leftBehind(repo, run, head) }));
  const isAllMerged = tidied.warnings.length === 0;
  if (check) {
    const { done, undone } = await doneAfterMerge(repo, facts, check);
    if (undone.length > 0) tidied.warnings.push(`The work for ${some(undone)} no longer holds on ${into}.`);
    if (wants.tick) await attempt(() => tick(services, run, repo, done));
  }
  if (wants.clear) await attempt(() => clearRefs(repo, run, isAllMerged));
  return tidied;
}
