// Gathers what an executor is told.

import type { Reason } from "../../../shared/protocol/run.ts";
import type { Repo } from "../../git/repo.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import { type AttemptRecord, type CardRecord, NO_COMMIT } from "../../ledger/records.ts";
import { type BriefInput, executorBrief, UPSTREAM_CARDS } from "../../roles/executor.ts";
import { accountOf, type Subject, subjectOf } from "../../roles/prompt.ts";
import { objectionsIn } from "../../roles/verifier.ts";
import { projectOf } from "../../workspaces/project.ts";
import { attemptLimit, isQueued } from "../state/attempt.ts";
import { attemptsOfWork, sinceLanding, wholeHandoff } from "../state/handoff.ts";
import type { Current } from "./current.ts";

const DEAD_ENDS = 3;

export async function briefFor(
  { ledger, repo }: { ledger: Ledger; repo: Repo },
  { run, card, attempt, earlier, abandoned }: Current,
): Promise<string> {
  const limit = attemptLimit(run.settings, await ledger.transact((tx) => tx.cards.isAwaited(card)));
  const hasGit = run.base_commit !== NO_COMMIT;
  const isRefused = ({ outcome }: AttemptRecord): boolean => outcome !== "interrupted" && outcome !== "needs_input";
  const refused = sinceLanding([...abandoned, ...earlier].sort((a, b) => a.number - b.number)).findLast(isRefused);
  const subject = subjectOf(run.checklist, card);
  return executorBrief({
    ...subject,
    upstream: await ledger.transact((tx) => upstreamOf(tx, card)),
    learned: await ledger.transact((tx) => tx.cards.gotchas(run.id)),
    handoff: wholeHandoff(earlier),
    deadEnds: abandoned.filter(isRefused).slice(-DEAD_ENDS).map(accountOf),
    rejection: refused ? stillStanding(refused, subject) : [],
    project: hasGit ? projectOf(run, {}) : { sweep: null, checks: [] },
    subjects: hasGit && !run.new_project ? await repo.subjects(run.base_commit) : [],
    attempt: { number: attempt.number, left: limit - card.attempts_used - 1, limit: run.settings.attempt_timeout },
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
    const card = await tx.cards.get({ run_id, id });
    const { spec } = card;
    const handoff = isQueued(card.phase)
      ? wholeHandoff(attemptsOfWork(card, await tx.attempts.list(run_id, id)))
      : card.handoff;
    found.push({ id, title: spec.title, handoff });
    for (const parent of spec.depends_on) if (ids.size < UPSTREAM_CARDS) ids.add(parent);
  }
  return found;
}
