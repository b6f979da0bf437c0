// Gathers what an executor is told.

import type { Reason } from "../../../shared/protocol/run.ts";
import type { Repo } from "../../git/repo.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import { type AttemptRecord, type CardRecord, NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { type BriefInput, executorBrief, UPSTREAM_CARDS } from "../../roles/executor.ts";
import { type Subject, subjectOf } from "../../roles/prompt.ts";
import { objectionsIn } from "../../roles/verifier.ts";
import { projectOf } from "../../workspaces/project.ts";
import { sinceLanding, wholeHandoff } from "../state/handoff.ts";

export async function briefFor(
  { ledger, repo }: { ledger: Ledger; repo: Repo },
  {
    run,
    card,
    attempt,
    earlier,
  }: { run: RunRecord; card: CardRecord; attempt: AttemptRecord; earlier: AttemptRecord[] },
): Promise<string> {
  const { max_attempts, attempt_timeout } = run.settings;
  const hasGit = run.base_commit !== NO_COMMIT;
  const refused = sinceLanding(earlier).findLast(
    ({ outcome }) => outcome !== "interrupted" && outcome !== "needs_input",
  );
  const subject = subjectOf(run.checklist, card);
  return executorBrief({
    ...subject,
    upstream: await ledger.transact((tx) => upstreamOf(tx, card)),
    learned: await ledger.transact((tx) => tx.cards.gotchas(run.id)),
    handoff: wholeHandoff(earlier),
    rejection: refused ? stillStanding(refused, subject) : [],
    project: hasGit ? projectOf(run, {}) : { sweep: null, checks: [] },
    subjects: hasGit && !run.new_project ? await repo.subjects(run.base_commit) : [],
    attempt: { number: attempt.number, left: max_attempts - card.attempts_used - 1, limit: attempt_timeout },
  });
}

/** An objection to a criterion that has been rewritten since would tell the executor to undo what the user asked for. */
function stillStanding({ reasons, verdict }: AttemptRecord, { card, requirements }: Subject): Reason[] {
  const asked = [...card.acceptance_criteria, ...requirements.map(({ text }) => text)];
  return (reasons ?? []).flatMap((reason) =>
    reason.code === "criteria_unmet" && verdict
      ? objectionsIn(verdict.filter(({ text }) => asked.includes(text)))
      : reason,
  );
}

/** All of its parents, and then theirs while there is room. */
async function upstreamOf(tx: Tx, { run_id, spec: own }: CardRecord): Promise<BriefInput["upstream"]> {
  const ids = new Set(own.depends_on);
  const found = [];
  for (const id of ids) {
    const { spec, handoff } = await tx.cards.get({ run_id, id });
    found.push({ id, title: spec.title, handoff });
    for (const parent of spec.depends_on) if (ids.size < UPSTREAM_CARDS) ids.add(parent);
  }
  return found;
}
