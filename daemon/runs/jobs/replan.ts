import type { CardSpec } from "../../../shared/protocol/plan.ts";
import { isUnanswered } from "../../agents/asking.ts";
import type { Repo } from "../../git/repo.ts";
import type { Redact } from "../../host/work-log.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import { type CardKey, type CardRecord, NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { surveyRun } from "../../planning/survey.ts";
import { modelAmendFaults, modelCardFaults, newFaults, type PlanRules, rulesOf } from "../../planning/validate.ts";
import { accountOf, subjectOf } from "../../roles/prompt.ts";
import { type ReplannerReply, replannerQuestion } from "../../roles/replanner.ts";
import { filesAt, NO_FILES } from "../../workspaces/tree-files.ts";
import { moveCard } from "../moves.ts";
import { plannedOf, repoint, repointed } from "../plan-edits.ts";
import { FRESH_ATTEMPTS, isAnswered, isForTheReplanner, newCard } from "../state/card.ts";
import { firstPurposeOf } from "../state/purpose.ts";
import type { Ask } from "./ask.ts";

export interface ReplanParts {
  ledger: Ledger;
  repo: Repo;
  ask: Ask;
  redact: Redact;
}

/** Gives a blocked card to the replanner, once. Rewriting it for an answer does not count. */
export async function replan(parts: ReplanParts, run: RunRecord, key: CardKey): Promise<void> {
  const { ledger } = parts;
  // A person may change the card at any moment, and then has the last word.
  let asked: string | undefined;
  const whileBlocked = <T>(work: (tx: Tx, card: CardRecord) => Promise<T>): Promise<T | null> =>
    ledger.transact(async (tx) => {
      const card = await tx.cards.get(key);
      const now = JSON.stringify([card.blocked_reason, card.notes, card.spec]);
      asked ??= now;
      return now === asked && isForTheReplanner(card) ? work(tx, card) : null;
    });
  const card = await whileBlocked((tx, found) => tx.cards.update(found, { replanning: true }));
  if (!card) return;
  try {
    const reply = await consult(parts, run, card);
    await whileBlocked((tx, found) => apply(tx, found, reply));
  } catch (error) {
    if (!isUnanswered(error)) throw error;
    await whileBlocked((tx, found) =>
      isAnswered(found)
        ? moveCard(tx, found, "unblock", { ...FRESH_ATTEMPTS, noted: false })
        : tx.cards.update(found, { replanned: true }),
    );
    await ledger.notice(run.id, parts.redact(error.message), card.id);
  } finally {
    await ledger.transact((tx) => tx.cards.update(key, { replanning: false }));
  }
}

async function consult({ ledger, repo, ask }: ReplanParts, run: RunRecord, card: CardRecord): Promise<ReplannerReply> {
  const [attempts, cards] = await ledger.transact(
    async (tx) => [await tx.attempts.list(run.id, card.id), await tx.cards.list(run.id)] as const,
  );
  const question = replannerQuestion({
    ...subjectOf(run.checklist, card),
    survey: await surveyRun(run, repo),
    ownGate: card.own_gate,
    blockedBy: card.blocked_reason ?? { code: "fault", message: "No reason was recorded." },
    attempts: attempts.filter(({ outcome }) => outcome !== "interrupted").map(accountOf),
  });
  const { head_commit: commit, settings } = run;
  const plan = plannedOf(run, cards);
  const check = async (reply: ReplannerReply): Promise<string[]> => {
    const faults = await replyFaults(reply, card, plan, rulesOf(run.checklist, settings));
    const parts = specsOf(reply, card);
    if (!isAnswered(card)) return [...loweringFaults(parts, card.spec), ...faults];
    const files = commit === NO_COMMIT ? NO_FILES : await filesAt(repo, commit);
    const added = parts.map((part) => ({
      ...part,
      may_amend: part.may_amend.filter((one) => !card.spec.may_amend.includes(one)),
    }));
    const project = { files, testPaths: settings.test_paths, package: settings.package };
    return [...faults, ...(await modelAmendFaults(added, plan, project))];
  };
  return ask("replanner", { ...question, check }, commit);
}

/** Code gives the ids and the order: one card keeps its id, and parts form a chain in its place. */
function specsOf({ cards }: ReplannerReply, { spec }: CardRecord): CardSpec[] {
  const idAt = (index: number): string => (cards?.length === 1 ? spec.id : `${spec.id}-${index + 1}`);
  return (cards ?? []).map((draft, index) => ({
    ...draft,
    id: idAt(index),
    covered_before: spec.covered_before,
    depends_on: index === 0 ? spec.depends_on : [...spec.depends_on, idAt(index - 1)],
  }));
}

/** Work that has failed is no reason to ask for less. */
function loweringFaults(parts: readonly CardSpec[], { kind, may_amend }: CardSpec): string[] {
  return [
    kind === "change" && parts.some((part) => part.kind === "keep") && 'A "change" card cannot become "keep".',
    parts.some((part) => part.may_amend.some((glob) => !may_amend.includes(glob))) &&
      'Nothing can be added to "may_amend".',
  ].filter((fault) => fault !== false);
}

/** The card keeps its requirements and the user's gate, and the plan that results is validated like any other. */
async function replyFaults(
  reply: ReplannerReply,
  card: CardRecord,
  plan: CardSpec[],
  rules: PlanRules,
): Promise<string[]> {
  const parts = specsOf(reply, card);
  if (Boolean(reply.question?.trim()) === parts.length > 0) return ['Give either "cards" or a "question".'];
  if (parts.length === 0) return [];

  const { id, covers, test_strategy: gate } = card.spec;
  const covered = parts.flatMap((part) => part.covers);
  const others = plan
    .filter((spec) => spec.id !== id)
    .map((spec) =>
      repointed(
        spec,
        id,
        parts.map((part) => part.id),
      ),
    );
  const faults = [
    ...covers.filter((needed) => !covered.includes(needed)).map((needed) => `${needed} is no longer covered.`),
    ...covered.filter((extra) => !covers.includes(extra)).map((extra) => `${extra} belongs to another card.`),
    gate !== "" && parts.at(-1)?.test_strategy === "" && "The card cannot lose its gate.",
    card.own_gate &&
      parts.at(-1)?.test_strategy !== gate &&
      `The user wrote the gate, so the last card must keep it: ${gate}`,
  ];
  return [
    ...faults.filter((fault) => fault !== false),
    ...newFaults(plan, [...others, ...parts], rules),
    ...(await modelCardFaults(parts, [gate])),
  ];
}

async function apply(tx: Tx, card: CardRecord, reply: ReplannerReply): Promise<void> {
  const parts = specsOf(reply, card);
  const changed = new Set(parts.map((part) => part.id));
  const replanned = card.replanned || !isAnswered(card);
  if (!parts[0]) {
    const blocked_reason = { code: "needs_input", message: `${reply.question}\n(${reply.diagnosis})` } as const;
    const spec = isAnswered(card) ? { ...card.spec, question: blocked_reason.message } : card.spec;
    await tx.cards.update(card, { replanned, blocked_reason, spec, replanning: false });
    changed.add(card.id);
  } else if (parts.length === 1) {
    // With the same gate, landed work has shown its failure before, and need only be repaired.
    const purpose = parts[0].test_strategy === card.spec.test_strategy ? card.purpose : firstPurposeOf(card);
    await moveCard(tx, card, "unblock", { ...FRESH_ATTEMPTS, replanned, spec: parts[0], purpose, noted: false });
  } else {
    await moveCard(tx, card, "replace", { replanned: true, replaced_by: [...changed] });
    for (const child of await repoint(tx, card, [...changed])) changed.add(child);
    // The parts inherit what the card has used up, so that splitting is no way round the limits.
    const inherited = {
      purpose: firstPurposeOf(card),
      replanned,
      lost_appeal: card.lost_appeal,
      notes: card.notes,
      executor_model: card.executor_model,
    };
    const isOwn = (part: CardSpec): boolean => card.own_gate && part.test_strategy === card.spec.test_strategy;
    await tx.cards.insert(parts.map((part) => newCard(card.run_id, part, { ...inherited, own_gate: isOwn(part) })));
  }
  const { cards } = await runView(tx, await tx.runs.get(card.run_id));
  await tx.emit(card.run_id, {
    type: "replanned",
    card_id: card.id,
    summary: reply.diagnosis,
    cards: cards.filter(({ id }) => changed.has(id)),
  });
}
