import type { CardSpec } from "../../../shared/protocol/plan.ts";
import type { CardStatus, ReasonCode } from "../../../shared/protocol/run.ts";
import { isLive, toPlan } from "../../../shared/view/run-view.ts";
import type { CardRow, RequirementRecord, RunRecord } from "../../ledger/records.ts";

/** Every way in which a card's status can change. */
export const TRANSITIONS = {
  ready: { from: ["pending"], to: "ready" },
  wait: { from: ["ready"], to: "pending" },
  claim: { from: ["ready"], to: "in_progress" },
  release: { from: ["in_progress", "pending_review"], to: "ready" },
  submit: { from: ["in_progress"], to: "pending_review" },
  reject: { from: ["pending_review"], to: "ready" },
  land: { from: ["pending_review"], to: "done" },
  block: { from: ["pending", "ready", "pending_review"], to: "blocked" },
  unblock: { from: ["blocked"], to: "pending" },
  accept: { from: ["blocked"], to: "done" },
  reopen: { from: ["done"], to: "pending" },
  replace: { from: ["blocked"], to: "archived" },
  archive: { from: ["pending", "ready", "blocked", "done"], to: "archived" },
} as const satisfies Record<string, { from: readonly CardStatus[]; to: CardStatus }>;

export type CardMove = keyof typeof TRANSITIONS;

export type CardChange = Partial<Omit<CardRow, "status">>;

export function statusAfter({ id, status }: Pick<CardRow, "id" | "status">, name: CardMove): CardStatus {
  const { from, to } = TRANSITIONS[name];
  if (!(from as readonly CardStatus[]).includes(status))
    throw new Error(`Card ${id} is ${status}, and cannot ${name}.`);
  return to;
}

/** A person has spoken, and the replanner has yet to rewrite the card to fit. */
export function isAnswered(card: Pick<CardRow, "blocked_reason">): boolean {
  return card.blocked_reason?.code === "answered";
}

const AWAITING_OTHERS: readonly (ReasonCode | undefined)[] = [
  "needs_input",
  "outdated",
  "stopped_by_user",
  "model_refused",
];

/** The replanner gets a blocked card once, and besides whenever a person has spoken. */
export function isForTheReplanner(card: Pick<CardRow, "status" | "blocked_reason" | "replanned">): boolean {
  const isStuck = card.status === "blocked" && !AWAITING_OTHERS.includes(card.blocked_reason?.code);
  return isStuck && (!card.replanned || isAnswered(card));
}

/** A card that stays blocked need not hold up those that can do without it. A person who stopped it wants them to wait. */
export function isToLookBehind(
  card: Pick<CardRow, "status" | "blocked_reason" | "replanned" | "looked_behind">,
): boolean {
  const code = card.blocked_reason?.code;
  const staysBlocked = card.status === "blocked" && !isForTheReplanner(card);
  return staysBlocked && !card.looked_behind && code !== "outdated" && code !== "stopped_by_user";
}

/** What a card starts with, and gets again when a person or the replanner gives it another chance. */
export const FRESH_ATTEMPTS = {
  attempts_used: 0,
  strikes: 0,
  conflicts: 0,
  vetted: false,
  looked_behind: false,
  blocked_reason: null,
} satisfies CardChange;

export function newCard(runId: string, spec: CardSpec, change: Partial<CardRow> = {}): CardRow {
  return {
    run_id: runId,
    id: spec.id,
    spec,
    purpose: { kind: "build" },
    status: "pending",
    ...FRESH_ATTEMPTS,
    findings: [],
    lost_appeal: false,
    replanning: false,
    replanned: false,
    clean_start: null,
    own_gate: false,
    waivers: [],
    notes: [],
    noted: false,
    executor_model: null,
    commit: null,
    handoff: null,
    replaced_by: [],
    ...change,
  };
}

export function isLiveCard({ spec: { covers }, replaced_by }: CardRow): boolean {
  return isLive({ covers, replaced_by });
}

export function requirementsToPlan({ checklist }: RunRecord, cards: readonly CardRow[]): RequirementRecord[] {
  return toPlan(
    checklist.requirements,
    cards.map((card) => ({ ...card, covers: card.spec.covers })),
  );
}

/** `wanted`, or that with the lowest number which no card has. */
export function freeCardId(wanted: string, cards: readonly { id: string }[]): string {
  const taken = new Set(cards.map(({ id }) => id.toLowerCase()));
  let id = wanted;
  for (let number = 2; taken.has(id.toLowerCase()); number++) id = `${wanted}_${number}`;
  return id;
}
