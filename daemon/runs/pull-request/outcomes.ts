// Says on the pull request what came of each piece of work, once the run is at rest.

import { oneLine } from "../../../shared/util/text.ts";
import { describeDepth } from "../../../shared/view/depth.ts";
import { code, codes, text } from "../../../shared/view/markdown.ts";
import { hasLanded } from "../../../shared/view/run-view.ts";
import { compose, lines } from "../../agents/prompt-text.ts";
import type { Repo } from "../../git/repo.ts";
import type { Landing } from "../../ledger/evidence-records.ts";
import type { CardRecord, PullRequestEventRecord } from "../../ledger/records.ts";
import { isStuck } from "../commands/run.ts";
import { commitAt } from "../landing/trailers.ts";
import { changeRun, current, type Followed, type Look } from "./look.ts";
import { putEvent } from "./record.ts";

type Outcome = Pick<PullRequestEventRecord, "outcome" | "note" | "owes_reply">;

/** A card that had failed may have been given fresh attempts since, so it is looked at again. */
export async function settleEvents(look: Look): Promise<void> {
  const facts = await current(look);
  for (const event of facts.pull.events.filter(
    ({ outcome, card }) => outcome === "working" || (outcome === "failed" && card),
  )) {
    const settled = event.card ? await outcomeOfCard(look, facts, event) : await outcomeOfRebase(look, facts, event);
    if (settled && settled.outcome !== event.outcome)
      await changeRun(look, (tx) => putEvent(tx, look.runId, { ...event, ...settled }));
  }
}

/** Null while it waits for an answer, or its commit has not been pushed. */
async function outcomeOfCard({ repo }: Look, facts: Followed, event: PullRequestEventRecord): Promise<Outcome | null> {
  const { run, pull } = facts;
  const parts = partsOf(facts.cards, event.card ?? "");
  const stuck = parts.find(isStuck);
  if (stuck) {
    const why = oneLine(stuck.blocked_reason?.message ?? "", 400);
    return {
      outcome: "failed",
      note: `No change could be proven for this, so none was pushed. ${why}`,
      owes_reply: true,
    };
  }
  if (!parts.every(hasLanded)) return null;
  const landings = parts.flatMap((card) => facts.evidence.cards.get(card.id)?.landing ?? []);
  if (landings.length === 0)
    return {
      outcome: "declined",
      note: "The person who started the run wants the work to stay as it is.",
      owes_reply: true,
    };
  if (pull.pushed !== run.head_commit) return null;
  const described = await Promise.all(landings.map((landing) => describeLanding(repo, landing, event)));
  return { outcome: "done", note: lines(...described), owes_reply: true };
}

/** A card with no witness of its own has the grade of the work that it changes, which says nothing of this request. */
async function describeLanding(
  repo: Repo,
  { commit, gate, evidence }: Landing,
  { kind }: PullRequestEventRecord,
): Promise<string> {
  const { witnesses } = evidence;
  const isProven = (await commitAt(repo, commit)).claim?.proof === "proven";
  const doubt =
    kind === "check" ? "Only the check itself can show whether that has helped." : "No test shows the change itself.";
  return lines(
    isProven
      ? `Done in ${commit.slice(0, 7)}, which is proven: its gate fails without it.`
      : `Changed in ${commit.slice(0, 7)}, and its gate and the earlier tests pass. ${doubt}`,
    `Gate: ${code(gate)}`,
    isProven && witnesses.length > 0 && `Witnesses: ${codes(witnesses)}`,
    ...describeDepth(evidence),
  );
}

/** The replanner may have split it. */
function partsOf(cards: readonly CardRecord[], id: string): CardRecord[] {
  const card = cards.find((one) => one.id === id);
  if (!card) return [];
  return card.replaced_by.length > 0 ? card.replaced_by.flatMap((part) => partsOf(cards, part)) : [card];
}

async function outcomeOfRebase({ repo }: Look, { run }: Followed, event: PullRequestEventRecord): Promise<Outcome> {
  if (!run.rebase_failure && (await repo.isAncestor(event.commit ?? "", run.head_commit)))
    return { outcome: "done", note: "The run's work was proven again on top of it." };
  const note = oneLine(run.rebase_failure?.message ?? "The rebase was canceled.", 600);
  return { outcome: "failed", note, owes_reply: true };
}

/** A comment that is in no thread has no place for a reply, so the reply says what it is about. */
export async function postReplies(look: Look): Promise<void> {
  for (const event of (await current(look)).pull.events.filter(({ owes_reply }) => owes_reply)) {
    const { id, kind, subject, outcome, note, url, thread } = event;
    const about = {
      comment: `On ${url}`,
      check: `On ${text(subject)}`,
      push: `On the push of ${subject}`,
      base: `On ${text(subject)}`,
    };
    const paragraphs = note.split("\n").map((line) => text(line));
    await look.conversation.post(
      `${look.runId} ${id} ${outcome}`,
      compose(!thread && about[kind], ...paragraphs),
      thread,
    );
    await changeRun(look, (tx) => putEvent(tx, look.runId, { ...event, owes_reply: false }));
  }
}
