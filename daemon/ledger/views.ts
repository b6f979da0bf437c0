// Snapshots for clients. Applying a run's later events to one, with the shared reducer, gives the next.

import type { Card, Run } from "../../shared/protocol/run.ts";
import { grouped } from "../../shared/util/lists.ts";
import { graded } from "../../shared/view/run-view.ts";
import { attemptView } from "./attempts.ts";
import { stateOfCard } from "./cards.ts";
import { grade } from "./grade.ts";
import type { Tx } from "./ledger.ts";
import type { CardRecord, RunRecord } from "./records.ts";
import { stateOf } from "./runs.ts";
import { totalOf } from "./usage.ts";

export function branchOf(runId: string): string {
  return `foreman/${runId}`;
}

export async function runView(tx: Tx, run: RunRecord): Promise<Run> {
  const usage = await tx.usage.groups(run.id);
  const usageOf = byCard(usage);
  const attemptsOf = byCard(await tx.attempts.list(run.id));
  const evidence = await tx.evidence.atTip(run);
  const { requirements } = run.checklist;
  const cards = (await tx.cards.list(run.id)).map(
    (card): Card => ({
      ...card.spec,
      ...originOf(card),
      ...stateOfCard(card, requirements, evidence),
      attempts: attemptsOf(card.id).map((attempt) =>
        attemptView(attempt, totalOf(usageOf(card.id).filter((group) => group.number === attempt.number))),
      ),
      usage: totalOf(usageOf(card.id)),
    }),
  );
  const view: Run = {
    id: run.id,
    title: run.title,
    ...stateOf(run),
    mock: run.settings.mock,
    created_at: run.created_at,
    repo_path: run.repo_path,
    new_project: run.new_project,
    branch: run.base_commit ? branchOf(run.id) : null,
    requirements: requirements.map(({ id, text, details, section, revision, dropped }) => ({
      id,
      text,
      details: details || undefined,
      section,
      revision,
      dropped,
      proof: null,
    })),
    orders: run.orders,
    cards,
    usage: totalOf(usage),
    usage_by_role: Object.fromEntries(
      [...new Set(usage.map(({ role }) => role))].map((role) => [
        role,
        totalOf(usage.filter((group) => group.role === role)),
      ]),
    ),
  };
  return graded(view, (requirement, covering) => grade(requirement, covering, evidence));
}

/** The landed card that this one was made for. */
function originOf({ purpose }: CardRecord): Pick<Card, "redoes" | "replays"> {
  const first = purpose.kind === "repair" ? purpose.first : purpose;
  if (first.kind === "redo") return { redoes: first.of };
  return first.kind === "rebase" ? { replays: first.of } : {};
}

function byCard<Row extends { card_id: string | null }>(rows: readonly Row[]): (cardId: string) => Row[] {
  const groups = grouped(rows, (row) => row.card_id);
  return (cardId) => groups.get(cardId) ?? [];
}
