import * as z from "zod";
import { ROLES } from "./options.ts";
import { Attempt, Card, CardStatus, Dispute, Order, Outcome, Reason, Ruling, Run, Usage, Verdict } from "./run.ts";

const ofCard = { card_id: z.string() };
const ofAttempt = { ...ofCard, number: z.number() };

function event<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  doc: string,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape }).describe(doc);
}

/** The fields of a card that change as it is worked on. */
export const CardState = Card.pick({
  status: true,
  phase: true,
  queue_position: true,
  purpose: true,
  proof: true,
  placeholder: true,
  commit: true,
  evidence: true,
  blocked_reason: true,
  replaced_by: true,
});
export type CardState = z.infer<typeof CardState>;

/** The fields of a run that change as it is worked on. */
export const RunState = Run.pick({
  status: true,
  reason: true,
  wake_at: true,
  ended_at: true,
  archived: true,
  base_commit: true,
  head_commit: true,
  rebase: true,
  merged: true,
  pull_request: true,
  branch_note: true,
  cast: true,
  passed_over: true,
  ceiling: true,
  commands: true,
  left_out_steps: true,
  checklist_file: true,
}).extend({ repo_path: Run.shape.repo_path.optional() });
export type RunState = z.infer<typeof RunState>;

export const EventBody = z.discriminatedUnion("type", [
  event("run_created", "A run was started.", { run: Run }),
  event("run_changed", "A run's status, tip or branch changed.", { from: Run.shape.status, state: RunState }),
  event("planned", "A run got its plan, a further part of it, or a new one before approval. It holds all cards.", {
    cards: z.array(Card),
  }),
  event("replanned", "Cards were rewritten or added.", { ...ofCard, summary: z.string(), cards: z.array(Card) }),
  event("ordered", "A person changed the run. It holds the new orders, and all requirements and cards.", {
    orders: z.array(Order),
    requirements: Run.shape.requirements,
    cards: z.array(Card),
  }),
  event("card_changed", "A card's status, phase or grade changed.", { ...ofCard, from: CardStatus, state: CardState }),
  event("attempt_started", "A worker claimed a card.", { ...ofCard, attempt: Attempt }),
  event("attempt_placed", "A worker on another machine took the attempt.", { ...ofAttempt, worker: z.string() }),
  event("attempt_submitted", "The executor's work was kept.", {
    ...ofAttempt,
    commit: z.string().nullable(),
    summary: z.string(),
  }),
  event("verdict", "The verifier scored an attempt.", { ...ofAttempt, verdict: Verdict }),
  event("dispute", "The executor disputed a rejection.", { ...ofAttempt, dispute: Dispute }),
  event("ruling", "The arbiter ruled on a dispute.", { ...ofAttempt, ruling: Ruling }),
  event("attempt_ended", "An attempt got its outcome.", { ...ofAttempt, outcome: Outcome, reasons: z.array(Reason) }),
  event("usage", "A model was called.", {
    card_id: z.string().nullable(),
    number: z.number().nullable(),
    role: z.enum(ROLES),
    model: z.string(),
    usage: Usage,
  }),
  event("rate_limit_wait", "A call is waiting for its provider.", {
    card_id: z.string().nullable(),
    model: z.string(),
    wait_ms: z.number(),
  }),
  event("notice", "Something that a person may want to know.", { card_id: z.string().nullable(), message: z.string() }),
]);
export type EventBody = z.infer<typeof EventBody>;

export const EventHead = z.object({ seq: z.number(), ts: z.string(), run_id: z.string() });
export const RunEvent = EventHead.and(EventBody);
export type RunEvent = z.infer<typeof EventHead> & EventBody;
