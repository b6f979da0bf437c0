import * as z from "zod";
import { CardDraft, type CardSpec } from "../../shared/protocol/plan.ts";
import type { Reason } from "../../shared/protocol/run.ts";
import { clip } from "../../shared/util/text.ts";
import type { Question } from "../agents/backend.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import { CARD_RULES } from "./planner.ts";
import type { AttemptAccount } from "./prompt.ts";
import { describeAttempt, describeReasons, describeSubject, type Subject } from "./prompt.ts";

const INSTRUCTIONS = `You are Foreman's replanner. The card below is blocked, and you get it once. Work out why from its attempts and, where you can read it, from the repository as the next attempt will find it. Then do one of these:
- Repair its gate, or rewrite it so that the next executor avoids the trap: reply with one card.
- Split it: reply with up to five smaller cards, in order. Each will start when the one before it is done.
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
  attempts: readonly AttemptAccount[];
}

export function replannerQuestion(input: ReplannerInput): Question<ReplannerReply> {
  return {
    instructions: INSTRUCTIONS,
    input: compose(
      input.survey,
      describeSubject(input),
      ...input.attempts.slice(-4).map(describeAttempt),
      tag("blocked", describeReasons([input.blockedBy])),
      input.ownGate && "The user wrote this card's gate. Your last card must keep it exactly.",
    ),
    schema: ReplannerReply,
  };
}

const FREEING_INSTRUCTIONS = `You are Foreman's replanner, freeing cards. The first card below stays blocked until the user acts, and none of its code is in the repository. The cards after it wait for it, directly or through one another.

Name those that can be built in full without it. A card cannot if it calls, extends or tests code that the blocked card was to write, if it needs a card that you leave waiting, or if the user's answer to the blocked card's question could change what it should do. When in doubt, leave it waiting.

Reply with one JSON object and nothing else:
{"free": ["T03"]}`;

const FreeingReply = z.object({ free: z.array(z.string()) });

export interface FreeingInput extends Subject {
  blockedBy: Reason | null;
  behind: readonly CardSpec[];
}

export function freeingQuestion(input: FreeingInput): Question<z.infer<typeof FreeingReply>> {
  const describe = ({ id, title, description, depends_on, files = [] }: CardSpec): string =>
    tag(
      "waiting",
      lines(
        title,
        clip(description, 1000),
        `Depends on: ${depends_on.join(", ")}`,
        files.length > 0 && `Files: ${files.join(", ")}`,
      ),
      id,
    );
  const ids = input.behind.map(({ id }) => id);
  return {
    instructions: FREEING_INSTRUCTIONS,
    input: compose(
      describeSubject(input),
      tag("blocked", describeReasons(input.blockedBy ? [input.blockedBy] : [])),
      ...input.behind.map(describe),
    ),
    schema: FreeingReply,
    check: ({ free }) => free.filter((id) => !ids.includes(id)).map((id) => `${id} is not one of the waiting cards.`),
  };
}
