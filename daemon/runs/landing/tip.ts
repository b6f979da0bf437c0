// The run's tip. The ledger moves it, and that is the intent; Git's refs then follow, now or after a restart.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import { tipRef } from "../../../shared/view/run-view.ts";
import { FAST_FORWARD, uncommittedPaths } from "../../git/checkout.ts";
import type { Repo } from "../../git/repo.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import { type CardRecord, NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { EARLIER_GATES } from "../../proof/earlier-gates.ts";
import { runsTests } from "../../proof/gate.ts";
import { pathsOf } from "../../proof/sides.ts";
import { sweepOf } from "../../workspaces/project/project.ts";
import { formerTips } from "../orders.ts";
import { history, nearestGates } from "./nearest-gates.ts";

/** Moves the tip, unless it is no longer at `from`: a batch and a person's `accept` do not wait for each other. */
export async function advanceTip(tx: Tx, runId: string, from: string, to: string): Promise<boolean> {
  if ((await tx.runs.get(runId)).head_commit !== from) return false;
  await tx.runs.update(runId, { head_commit: to, waits: 0 });
  return true;
}

/** For the orders that are about commits. */
export function refuseWithoutGit(run: RunRecord): void {
  if (run.settings.computer_mode)
    throw new ForemanError("invalid_state", `${run.id} worked in place, in ${run.repo_path}, and has no commits.`);
}

/** The gates that must go on passing. An accepted card's gate never had to. */
export function landedGates(cards: readonly CardRecord[]): { gate: string; since: string }[] {
  const landed = cards.filter((card) => card.status === "done" && card.earned !== "accepted");
  return landed.map((card) => ({ gate: card.spec.test_strategy, since: card.commit ?? NO_COMMIT }));
}

/** With no sweep known, the gates that had landed at a commit serve as one. Given work, the nearest to it are first. */
export async function earlierGatesAt(
  repo: Repo,
  run: RunRecord,
  cards: readonly CardRecord[],
  commit: string,
  work?: { commit: string; cards: readonly CardRecord[] },
): Promise<string[]> {
  if (sweepOf(run)) return [];
  const since = commit === run.head_commit ? "" : await repo.git.run(["rev-list", `${commit}..${run.head_commit}`]);
  const landed = cards.filter((card) => card.proof && card.commit && !since.includes(card.commit));
  if (!work) return [...new Set(landedGates(landed).map(({ gate }) => gate))];
  const gates = landed.flatMap((card) =>
    landedGates([card]).map(({ gate, since }) => ({ card: card.id, gate, commit: since })),
  );
  const dependsOn = work.cards.flatMap(({ spec }) => spec.depends_on);
  return nearestGates(repo, run.base_commit, gates, { base: commit, commit: work.commit, dependsOn });
}

/**
 * A sweep does not stand for a gate that is no test, such as a `grep` or a script. Work on the tip meets those of the
 * cards whose files it changes, and the closing check runs the rest.
 */
export async function unsweptGates(
  repo: Repo,
  run: RunRecord,
  cards: readonly CardRecord[],
  commit: string,
): Promise<string[]> {
  const landed = landedGates(
    cards.filter(({ proof, spec, evidence }) => proof && (evidence?.by_exit_code || !runsTests(spec.test_strategy))),
  );
  if (!sweepOf(run) || landed.length === 0 || commit === NO_COMMIT) return [];
  const files = pathsOf((await repo.changes(run.head_commit, commit)).filter(({ before }) => before));
  const touching = files.length > 0 ? await history(repo, run.base_commit, run.head_commit, files) : [];
  const gates = touching.flatMap((id) => landed.flatMap(({ gate, since }) => (since === id ? gate : [])));
  return [...new Set(gates)].slice(0, EARLIER_GATES);
}

/** Brings the private ref, and the branch if it may move, to the tip. It can be repeated at any time. */
export function publish({ host, ledger }: Parts, runId: string, repo: Repo): Promise<void> {
  return host.mutex.hold(`publish ${runId}`, undefined, async () => {
    const run = await ledger.transact((tx) => tx.runs.get(runId));
    const { head_commit } = run;
    const hasGit = head_commit !== NO_COMMIT;
    if (hasGit) await repo.setRef(tipRef(runId), head_commit);
    const obstacle = hasGit ? await moveBranch(repo, run) : null;
    const branch_note = obstacle && `${obstacle}, so Foreman left it alone. The run's work is at ${tipRef(runId)}.`;
    await ledger.transact((tx) => tx.runs.update(runId, { published_commit: head_commit, branch_note }));
  });
}

/** Says what is in the way, if anything is. */
async function moveBranch(repo: Repo, run: RunRecord): Promise<string | null> {
  const [branch, tip] = [branchOf(run.id), run.head_commit];
  const { tip: current, checkout: folder } = await repo.branch(branch);
  if (current === tip) return null;
  // A new project's folder is Foreman's own, until someone starts to work in it.
  const isOwnFolder = run.new_project && folder === repo.root && (await uncommittedPaths(repo)).length === 0;
  if (isOwnFolder && (await repo.git.try([...FAST_FORWARD, tip])).code === 0) return null;
  if (folder) return `${branch} is checked out in ${folder}`;
  const isAsLeft = current === run.published_commit && !run.branch_note;
  if (current && !isAsLeft && !(await isOwnCommit(repo, run, current)))
    return `${branch} has commits that are not the run's`;
  await repo.setRef(`refs/heads/${branch}`, tip, current);
  return null;
}

/** Whether the run's branch holds this commit, or did before a rebase. Nobody else's work is lost by moving on from it. */
export async function isOwnCommit(repo: Repo, run: RunRecord, commit: string): Promise<boolean> {
  for (const tip of [run.head_commit, ...formerTips(run)])
    if ((await repo.resolve(tip)) && (await repo.isAncestor(commit, tip))) return true;
  return false;
}
