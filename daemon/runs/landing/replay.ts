// A rebase builds a second branch beside the run's own. This is its state in the ledger.

import type { EvidenceEntry, Landing } from "../../ledger/evidence-records.ts";
import { evidenceAt } from "../../ledger/grade.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { CardRecord, Rebase } from "../../ledger/records.ts";
import { checkAfterLanding } from "../evidence/entries.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { recordOrders } from "../orders.ts";
import { retire } from "../plan-edits.ts";

export function tipOfRebase({ base, replayed }: Rebase): string {
  return replayed.at(-1)?.commit ?? base;
}

/** The evidence of each card that the new branch holds so far. It is recorded only if the rebase succeeds. */
export function replayedLandings({ evidence }: RunFacts, rebase: Rebase): Landing[] {
  return [...evidence.cards].flatMap(([id, { landing, witnesses }]) => {
    const present = { ...landing, evidence: { ...landing.evidence, witnesses } };
    const own = rebase.replayed.filter(({ card }) => card === id);
    const last = own.at(-1);
    const is_merged = rebase.takes_in ? landing.is_merged : true;
    if (!last) return rebase.work?.merged.includes(id) ? { ...present, is_merged } : [];
    const lowered = own.findLast((one) => one.lowered)?.lowered;
    return {
      ...present,
      commit: last.commit,
      shows: landing.shows === "accepted" ? landing.shows : (lowered ?? landing.shows),
      evidence: Object.assign(present.evidence, ...own.map((one) => one.evidence)),
      is_merged: undefined,
    };
  });
}

/** The run as it would be if the new branch ended here. */
export function asReplayed(facts: RunFacts, rebase: Rebase): RunFacts {
  const tip = tipOfRebase(rebase);
  const landings = replayedLandings(facts, rebase);
  const moved = (card: CardRecord): CardRecord => {
    const landing = landings.find((one) => one.card === card.id);
    if (landing) return { ...card, commit: landing.commit };
    return card.commit ? { ...card, status: "pending", commit: null } : card;
  };
  const check = { ...checkAfterLanding(facts.evidence, tip, [], undefined), witnesses: {} };
  const entries: EvidenceEntry[] = [...facts.evidence.entries, ...landings, check];
  return {
    run: { ...facts.run, base_commit: rebase.takes_in?.run_base ?? rebase.base, head_commit: tip },
    cards: facts.cards.map(moved),
    evidence: evidenceAt(entries, tip),
  };
}

/** A card that mends a commit is attempted, proven and swept like any other, but on the new branch. */
export async function workedOn(tx: Tx, runId: string): Promise<RunFacts> {
  const facts = await factsOf(tx, runId);
  return facts.run.rebase?.mending ? asReplayed(facts, facts.run.rebase) : facts;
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
