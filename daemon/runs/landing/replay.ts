// A rebase builds a second branch beside the run's own. This is its state in the ledger.

import type { Tx } from "../../ledger/ledger.ts";
import type { CardRecord, Rebase, RunRecord } from "../../ledger/records.ts";
import { recordOrders } from "../orders.ts";
import { retire } from "../plan-edits.ts";

export function tipOfRebase({ base, replayed }: Rebase): string {
  return replayed.at(-1)?.commit ?? base;
}

/** The run and its cards as they would be if the new branch ended here. */
export function asReplayed(
  run: RunRecord,
  cards: readonly CardRecord[],
  rebase: Rebase,
): { run: RunRecord; cards: CardRecord[] } {
  const moved = (card: CardRecord): CardRecord => {
    const own = rebase.replayed.filter((one) => one.card === card.id);
    if (own.length === 0) return card.commit ? { ...card, status: "pending", proof: null, commit: null } : card;
    const lowered = own.findLast((one) => one.lowered)?.lowered;
    return {
      ...card,
      ...(lowered && card.earned !== "accepted" && { proof: card.proof && lowered, earned: card.earned && lowered }),
      commit: own.at(-1)?.commit ?? null,
      evidence: card.evidence && Object.assign({}, card.evidence, ...own.map(({ evidence }) => evidence)),
    };
  };
  return { run: { ...run, base_commit: rebase.base, head_commit: tipOfRebase(rebase) }, cards: cards.map(moved) };
}

/** A card that mends a commit is attempted, proven and swept like any other, but on the new branch. */
export function asWorkedOn(run: RunRecord): RunRecord {
  return run.rebase?.mending ? asReplayed(run, [], run.rebase).run : run;
}

export async function workedOn(tx: Tx, runId: string): Promise<{ run: RunRecord; cards: CardRecord[] }> {
  const [run, cards] = [await tx.runs.get(runId), await tx.cards.list(runId)];
  return run.rebase?.mending ? asReplayed(run, cards, run.rebase) : { run, cards };
}

/** Such a card has no commit of its own on either branch. */
export async function retireMendingCard(tx: Tx, runId: string, { mending }: Rebase): Promise<void> {
  if (mending) await retire(tx, { run_id: runId, id: mending.card }, { commit: null });
}

/** Ends the rebase under way, if there is one. Nothing of the run has changed yet. */
export async function abandonRebase(tx: Tx, runId: string, reason: string): Promise<void> {
  const { rebase } = await tx.runs.get(runId);
  if (!rebase) return;
  await retireMendingCard(tx, runId, rebase);
  await tx.runs.update(runId, { rebase: null });
  await recordOrders(tx, runId, [{ kind: "rebase_failed", about: null, text: rebase.onto, reason }]);
}
