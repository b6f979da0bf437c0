// Gathers what every form of a run's report is made from.

import type { RunAccount } from "../../../shared/protocol/report.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { runView } from "../../ledger/views.ts";
import { factsOf } from "../facts.ts";
import { needingAttention } from "./attention.ts";
import { workOf } from "./work.ts";

export async function accountOf(ledger: Ledger, runId: string): Promise<{ run: Run; account: RunAccount }> {
  const { facts, run } = await ledger.transact(async (tx) => {
    const found = await factsOf(tx, runId);
    return { facts: found, run: await runView(tx, found.run) };
  });
  const { failing_before: still = [], unheld } = facts.evidence.check ?? {};
  const isConfirmed = still.length > 0 || (unheld !== undefined && run.head_commit !== run.base_commit);
  const failing = isConfirmed ? still : (facts.run.commands?.failing_at_start ?? []);
  const work = await workOf(facts.run, facts.cards);
  const concerns = needingAttention(run, work, { failing, isConfirmed, unheld: unheld ?? [] });
  const cards = [...work].map(([id, { summary, gotchas, commits, exchanges }]) => [
    id,
    { summary, gotchas, commits, exchanges },
  ]);
  return { run, account: { concerns, cards: Object.fromEntries(cards) } };
}
