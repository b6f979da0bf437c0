import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { Repo } from "../../git/repo.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { Rebase, RunRecord } from "../../ledger/records.ts";
import { abandonRebase } from "../landing/replay.ts";
import { refuseWithoutGit } from "../landing/tip.ts";
import { commitsBetween } from "../landing/trailers.ts";
import { goOn, recordOrders } from "../orders.ts";
import { DIRTY_MESSAGE } from "./location.ts";
import { giveOrder, refuseInsideAttempt } from "./run.ts";

/** Only records the order. The scheduler carries it out once the attempts under way have ended. */
export function rebase(services: Parts, runId: string, { caller, onto: given }: Params<"run/rebase">): Promise<void> {
  refuseInsideAttempt(services, caller, "rebase a run");
  return giveOrder(services, runId, caller, async (run) => {
    refuseWithoutGit(run);
    const repo = new Repo(run.repo_path, caller.env);
    const onto = given ?? run.base_branch;
    if (!onto) throw new ForemanError("invalid_input", `${runId} did not start from a branch. Name one with --onto.`);
    const commit = await repo.resolve(given ?? `refs/heads/${onto}`);
    if (!commit)
      throw new ForemanError("invalid_input", `"${onto}" names no commit in ${repo.root}. Give one with --onto.`);
    const [first] = await commitsBetween(repo, run.base_commit, run.head_commit);
    if (first && (await repo.isAncestor(first.commit, commit))) {
      const advice = `For any that came later: foreman run merge ${runId}`;
      throw new ForemanError("invalid_state", `${onto} has commits of ${runId} already. ${advice}`);
    }
    const base = await baseOn(repo, run, commit);
    await services.ledger.transact((tx) => orderRebase(tx, runId, { onto, base }));
  });
}

export async function orderRebase(tx: Tx, runId: string, target: Pick<Rebase, "onto" | "base">): Promise<void> {
  const run = await tx.runs.get(runId);
  if (run.rebase?.base === target.base) return;
  await abandonRebase(tx, runId, "You ordered another.");
  if (run.base_commit === target.base) return;
  await tx.runs.update(runId, { rebase: { ...target, id: crypto.randomUUID(), replayed: [], mending: null } });
  await recordOrders(tx, runId, [{ kind: "rebase", about: null, text: target.onto }]);
  await goOn(tx, runId);
}

/** Work that `--force-dirty` took along comes along again, unless the new base has it, or a later version of it. */
async function baseOn(repo: Repo, { base_commit }: RunRecord, onto: string): Promise<string> {
  const last = (await commitsBetween(repo, onto, base_commit)).at(-1);
  if (last?.message.trim() !== DIRTY_MESSAGE) return onto;
  if (last.parents[0] === onto) return base_commit;
  const { tree, conflicts } = await repo.pick(onto, base_commit);
  return conflicts.length > 0 || tree === (await repo.treeOf(onto)) ? onto : repo.commit(tree, onto, DIRTY_MESSAGE);
}
