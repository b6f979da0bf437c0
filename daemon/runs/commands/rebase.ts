import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { some } from "../../../shared/util/text.ts";
import { refsOf } from "../../../shared/view/run-view.ts";
import type { Repo } from "../../git/repo.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { Rebase, RunRecord } from "../../ledger/records.ts";
import { undoing } from "../../proof/sides.ts";
import { abandonRebase } from "../landing/replay.ts";
import { DIRTY_MESSAGE, standsOnDirtyWork } from "../landing/run-work.ts";
import { repoOfRun } from "../landing/tip.ts";
import { goOn, recordOrders } from "../orders.ts";
import { giveOrder } from "./run.ts";

/** Only records the order. The scheduler carries it out once the attempts under way have ended. */
export function rebase(services: Parts, runId: string, { caller, onto: given }: Params<"run/rebase">): Promise<void> {
  const { ledger } = services;
  return giveOrder(services, runId, caller, async (run) => {
    const repo = await repoOfRun(run, caller.env);
    const onto = given ?? run.base_branch;
    if (!onto) throw new ForemanError("invalid_input", `${runId} did not start from a branch. Name one with --onto.`);
    const commit = await repo.resolve(given ?? `refs/heads/${onto}`);
    if (!commit)
      throw new ForemanError("invalid_input", `"${onto}" names no commit in ${repo.root}. Give one with --onto.`);
    const { base, superseded } = await baseOn(repo, run, commit);
    // Nothing else need lead to it, and Git could prune it before the rebase begins.
    await repo.setRef(`${refsOf(runId)}/rebase-base`, base);
    await ledger.transact((tx) => orderRebase(tx, runId, { onto, base }));
    if (superseded.length === 0) return;
    const kept = `What --force-dirty took along of them stays in ${run.base_commit.slice(0, 7)}.`;
    await ledger.notice(runId, `${onto} has another version of ${some(superseded)}, which the rebase takes. ${kept}`);
  });
}

export async function orderRebase(
  tx: Tx,
  runId: string,
  target: Pick<Rebase, "onto" | "base" | "takes_in">,
): Promise<void> {
  const run = await tx.runs.get(runId);
  if (run.rebase?.base === target.base) return;
  await abandonRebase(tx, runId, "You ordered another.");
  await tx.runs.update(runId, { rebase_failure: null });
  if (run.base_commit !== target.base) {
    await tx.runs.update(runId, { rebase: { ...target, id: crypto.randomUUID(), replayed: [], mending: null } });
    await recordOrders(tx, runId, [{ kind: "rebase", about: null, text: target.onto }]);
  }
  if (run.base_commit !== target.base || run.rebase_failure) await goOn(tx, runId);
}

/** Work that `--force-dirty` took along comes along again, but for the files of which the new base has a later version. */
export async function baseOn(
  repo: Repo,
  run: RunRecord,
  onto: string,
): Promise<{ base: string; superseded: string[] }> {
  if (!(await standsOnDirtyWork(repo, run, onto))) return { base: onto, superseded: [] };
  if ((await repo.resolve(`${run.base_commit}^`)) === onto) return { base: run.base_commit, superseded: [] };
  const { tree: picked, conflicts: superseded } = await repo.pick(onto, run.base_commit);
  const clashing = (await repo.changes(onto, picked)).filter(({ path }) => superseded.includes(path));
  const tree = await repo.overlay(picked, undoing(clashing));
  return { base: tree === (await repo.treeOf(onto)) ? onto : await repo.commit(tree, onto, DIRTY_MESSAGE), superseded };
}
