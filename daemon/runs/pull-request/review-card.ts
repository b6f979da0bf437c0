// The card that answers a red check or a reviewer's comment. It is held to the same proof as a redo.

import { oneLine } from "../../../shared/util/text.ts";
import { isUnanswered } from "../../agents/asking.ts";
import type { Tx } from "../../ledger/ledger.ts";
import { type CardKey, NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { isFromUser, subjectOf } from "../../roles/prompt.ts";
import { consentQuestion } from "../../roles/review-reader.ts";
import { type HeldCard, holdingCards } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";
import type { ReplanParts } from "../jobs/replan.ts";
import { joinedGates } from "../landing/nearest-gates.ts";
import { moveCard } from "../moves.ts";
import { goOn, notesOfRun, recordOrders } from "../orders.ts";
import { retire } from "../plan-edits.ts";
import { freeCardId, isAnswered, newCard } from "../state/card.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import type { Followed } from "./look.ts";
import { recentEvents } from "./record.ts";

/** For one pull request, so that a bot which comments on every push cannot keep a run going for ever. */
const MAX_CARDS = 30;
/** The verifier reads the diff of each. */
const MAX_FOLLOWED = 5;

export interface Review {
  /** The landed cards whose work is to change. */
  of: readonly HeldCard[];
  title: string;
  /** Holds other people's text, which is why it is no note: a note outranks the requirement. */
  description: string;
  criterion: string;
  /** In place of the gates of those cards. */
  gate?: string | null;
  may_amend?: string[];
  /** For the user, where the request goes against a requirement. */
  question?: string;
}

/** Why no further card can be made, if none can. */
export function obstacleToCard(facts: Followed): string | null {
  if (holdingCards(facts).length === 0) return "No card of the run has tests that a change could be held to.";
  const made = recentEvents(facts.pull).filter(({ card }) => card).length;
  return made < MAX_CARDS ? null : `Foreman has made ${MAX_CARDS} cards for this pull request, which is its limit.`;
}

/** The likeliest first. With no sign of whose work is meant, it is that of the card which landed last. */
export function cardsMeant(facts: RunFacts, likely: readonly HeldCard[]): HeldCard[] {
  const distinct = [...new Map(likely.map((one) => [one.card.id, one])).values()];
  return distinct.length > 0 ? distinct.slice(0, MAX_FOLLOWED) : holdingCards(facts).slice(-1);
}

/** Gives the card's id. The run's ceiling stays as it is, as no person has asked for more. */
export async function addReviewCard(tx: Tx, run: RunRecord, review: Review): Promise<string> {
  const { of, gate, question } = review;
  const ids = of.map(({ card }) => card.id);
  const cards = await tx.cards.outlines(run.id);
  const spec = {
    id: freeCardId(`review${run.orders.filter(({ kind }) => kind === "review").length + 1}`, cards),
    title: oneLine(review.title, 80),
    description: `The run's work is in a pull request. Its tests must go on passing as they are. Add tests for any new behaviour.\n\n${review.description}`,
    covers: [...new Set(of.flatMap(({ card }) => card.spec.covers))],
    depends_on: ids,
    kind: "keep" as const,
    acceptance_criteria: [review.criterion],
    test_strategy: gate ?? joinedGates(of.map(({ landing }) => landing.gate)),
    may_amend: review.may_amend ?? [],
  };
  const card = newCard(run.id, spec, {
    purpose: { kind: "review", of: ids, is_contested: question !== undefined },
    own_gate: true,
    vetted: true,
    notes: [...new Set([...of.flatMap((one) => one.card.notes.filter(isFromUser)), ...notesOfRun(run)])],
  });
  await tx.cards.insert([card]);
  await recordOrders(tx, run.id, [{ kind: "review", about: spec.id, text: spec.title }]);
  if (question) await moveCard(tx, card, "block", { blocked_reason: { code: "needs_input", message: question } });
  await goOn(tx, run.id);
  return spec.id;
}

/** Once the user has answered a contested card's question, the card goes on or is dropped. */
export async function settleContest({ ledger, ask }: ReplanParts, run: RunRecord, key: CardKey): Promise<void> {
  const card = await ledger.transact((tx) => tx.cards.get(key));
  if (!rulesOfPurpose(card).isContested || !isAnswered(card)) return;
  const question = consentQuestion(subjectOf(run.checklist, card));
  const { is_wanted } = await ask("replanner", question, NO_COMMIT).catch((error: unknown) => {
    // The answer is among the card's notes, where it outranks the comment.
    if (isUnanswered(error)) return { is_wanted: true };
    throw error;
  });
  await ledger.transact(async (tx) => {
    const { purpose, notes, ...now } = await tx.cards.get(key);
    if (!isAnswered(now) || notes.length !== card.notes.length || purpose.kind !== "review") return;
    await tx.cards.update(key, { purpose: { ...purpose, is_contested: false } });
    if (is_wanted) return;
    await retire(tx, key);
    await recordOrders(tx, run.id, [{ kind: "drop", about: card.id, text: card.spec.title, reason: "Your answer." }]);
  });
}
