import type { EvidenceAtTip } from "../ledger/grade.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { CardRecord, RunRecord } from "../ledger/records.ts";

/** A run, its cards and its evidence, as one transaction found them. */
export interface RunFacts {
  run: RunRecord;
  cards: CardRecord[];
  evidence: EvidenceAtTip;
}

export async function factsOf(tx: Tx, runId: string): Promise<RunFacts> {
  const run = await tx.runs.get(runId);
  return { run, cards: await tx.cards.list(runId), evidence: await tx.evidence.atTip(run) };
}
