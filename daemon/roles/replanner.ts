import * as z from "zod";
import { CardDraft } from "../../shared/protocol/plan.ts";
import type { Attempt, Reason } from "../../shared/protocol/run.ts";
import { clip } from "../../shared/util/text.ts";
import type { Question } from "../agents/backend.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import { CARD_RULES } from "./planner.ts";
import { describeReasons, describeSubject, type Subject } from "./prompt.ts";

const INSTRUCTIONS = `You are Foreman's replanner. The card below is blocked, and you get it once. Work out why from its attempts and, where you can read it, from the repository as the next attempt will find it. Then do one of these:
- Repair its gate, or rewrite it so that the next executor avoids the trap: reply with one card.
- Split it: reply with up to five smaller cards, in order. Each will start when the one before it has landed.
- Ask the user, if the requirement is unclear or impossible, or needs something that no executor has.

Never lower the bar. Your cards must still cover the same requirements, in full. They may not change a gate that the user wrote, turn a "change" into a "keep", or add to "may_amend". If only such a change would help, ask the user.

A card that is blocked as [answered] is different: the user has spoken since it was written. Their words are in its notes, and outrank the card and the requirement. Rewrite the card to fit them: change or remove each criterion that they contradict, add what they ask for, and keep the rest. If it fits already, give it back as it is. Work that was done on it is carried on, unless you split it. For this you may set "kind" and "may_amend" as a planner would.

${CARD_RULES}

Reply with one JSON object and nothing else. "diagnosis" is one or two sentences. Give either "cards" or "question".
{"diagnosis": "…", "question": null, "cards": [{"title": "…", "description": "…", "covers": ["R1"], "kind": "change", "acceptance_criteria": ["…"], "test_strategy": "…", "may_amend": [], "files": ["…"]}]}`;

const ReplannerReply = z.object({
  diagnosis: z.string().min(1),
  question: z.string().nullable().default(null),
  cards: z
    .array(CardDraft.omit({ id: true, depends_on: true, question: true, assumptions: true }))
    .max(5)
    .nullable()
    .default([]),
});
export type ReplannerReply = z.infer<typeof ReplannerReply>;

export interface ReplannerInput extends Subject {
  survey: string;
  ownGate: boolean;
  blockedBy: Reason;
  attempts: readonly Pick<Attempt, "number" | "outcome" | "summary" | "reasons">[];
}

export function replannerQuestion(input: ReplannerInput): Question<ReplannerReply> {
  const describe = ({ number, outcome, summary, reasons }: ReplannerInput["attempts"][number]): string =>
    tag(
      "attempt",
      lines(`Outcome: ${outcome}`, summary && `The executor said: ${clip(summary, 1500)}`, describeReasons(reasons)),
      String(number),
    );
  return {
    instructions: INSTRUCTIONS,
    input: compose(
      input.survey,
      describeSubject(input),
      ...input.attempts.slice(-4).map(describe),
      tag("blocked", describeReasons([input.blockedBy])),
      input.ownGate && "The user wrote this card's gate. Your last card must keep it exactly.",
    ),
    schema: ReplannerReply,
  };
}
