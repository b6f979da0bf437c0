// Conditions A and B: Foreman's executor, with whatever it leaves taken as it is.

import path from "node:path";
import { RoleClient } from "../../daemon/agents/role-client.ts";
import { createCheckout } from "../../daemon/git/checkout.ts";
import { pause } from "../../daemon/host/clock.ts";
import { Halt, Wait } from "../../daemon/host/interruption.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import type { Submission } from "../../daemon/ledger/records.ts";
import { ceilingFor } from "../../daemon/models/spending.ts";
import { executorBrief } from "../../daemon/roles/executor.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { LocalWorker } from "../../daemon/workers/local/worker.ts";
import { type ExecuteOrder, termsOf } from "../../daemon/workers/worker.ts";
import { projectOf } from "../../daemon/workspaces/project.ts";
import { type Handoff, handoffSaying } from "../../shared/protocol/handoff.ts";
import type { CardSpec } from "../../shared/protocol/plan.ts";
import { type HandedIn, isOwnDoing, type Sitting, tallyUnder } from "./sitting.ts";

const WAIT_MS = 60_000;
const WAITS = 10;

export function onePrompt(sitting: Sitting): Promise<HandedIn> {
  const { checklist, exam, settings } = sitting;
  const requirements = checklist.requirements.filter(({ manual }) => !manual);
  const card: CardSpec = {
    id: "ALL",
    title: "Carry out every requirement",
    description: "",
    depends_on: [],
    kind: "change",
    covers: requirements.map(({ id }) => id),
    acceptance_criteria: ["Every requirement above is met, and has tests"],
    test_strategy: settings.sweep ?? exam.plan.sweep ?? "",
    may_amend: [],
  };
  return oneAfterAnother(sitting, [card]);
}

export function unverifiedSteps(sitting: Sitting): Promise<HandedIn> {
  const { cards } = sitting.exam.plan;
  const ordered = new Set<CardSpec>();
  const visit = (card: CardSpec): void => {
    if (ordered.has(card)) return;
    for (const parent of cards.filter(({ id }) => card.depends_on.includes(id))) visit(parent);
    ordered.add(card);
  };
  cards.forEach(visit);
  return oneAfterAnother(sitting, [...ordered]);
}

/** Only an executor that says otherwise, crashes or runs out of time has not called its card done. */
function isCalledDone({ ending, handoff: { outcome } }: Submission): boolean {
  return ending === "finished" && (outcome === null || outcome === "done" || outcome === "already_satisfied");
}

async function oneAfterAnother(sitting: Sitting, cards: readonly CardSpec[]): Promise<HandedIn> {
  const { services, access, settings, roleConfig, exam, checklist, signal, say } = sitting;
  const { root } = services.host.home;
  const repo = await createCheckout(path.join(root, "project"), access.env);
  const project = projectOf({ repo_path: repo.root, settings, commands: { setup: exam.plan.setup } }, access.env);
  const executors = new LocalWorker({ host: services.host, project, folder: root, holdout: null });
  const roles = new RoleClient(services.backends, roleConfig, access);
  const tally = tallyUnder(ceilingFor(settings, checklist.requirements.length), sitting, say);
  const terms = termsOf({ ...settings, max_turns: sitting.maxTurns });
  const handoffs = new Map<string, Handoff>();
  const open = new Set(cards);
  let tip = (await repo.resolve("HEAD")) ?? "";

  const work = async (card: CardSpec): Promise<void> => {
    const brief = executorBrief({
      context: checklist.context,
      card,
      notes: [],
      learned: [],
      rejection: [],
      requirements: checklist.requirements.filter(({ id }) => card.covers.includes(id)),
      handoff: handoffSaying(""),
      project,
      subjects: [],
      attempt: { number: 1, left: 0, limit: settings.attempt_timeout },
      upstream: cards
        .filter(({ id }) => card.depends_on.includes(id))
        .map(({ id, title }) => ({ id, title, handoff: handoffs.get(id) ?? null })),
    });
    const log = new WorkLog(path.join(sitting.logs, `${card.id}.log`), redactor(access.env, access.models));
    const order = { attempt: { run_id: "exam", card_id: card.id, number: 1 }, base: tip, brief, terms };
    // As in a run, waiting for a provider costs no attempt, and the work so far is carried on.
    for (let [waits, carry] = [0, null as ExecuteOrder["carry"]]; ; waits++) {
      const { submission, cause } = await executors.execute({ ...order, carry }, roles, {
        signal,
        log,
        meter: tally.meter,
      });
      tip = submission.commit;
      carry = { commit: tip, conflicts: [] };
      handoffs.set(card.id, submission.handoff);
      if (isCalledDone(submission)) open.delete(card);
      if (submission.ending !== "interrupted") return;
      if (cause instanceof Error) cause.message = log.redact(cause.message);
      if (!(cause instanceof Wait) || cause.code !== "usage_limit" || waits === WAITS) throw cause;
      say(`waiting: ${cause.message}`);
      await pause(services.host.clock, cause.until ? cause.until.getTime() - Date.now() : WAIT_MS, signal);
    }
  };

  let stopped: HandedIn["stopped"] = null;
  try {
    for (const [index, card] of cards.entries()) {
      say(`card ${index + 1} of ${cards.length}`);
      await work(card);
    }
  } catch (error) {
    if (!(error instanceof Halt && isOwnDoing(error))) throw error;
    stopped = error.reason;
  }
  const undone = new Set([...open].flatMap(({ covers }) => covers));
  const called_done = [...new Set(cards.flatMap(({ covers }) => covers))].filter((id) => !undone.has(id));
  return { repo, commit: tip, called_done, attempts: handoffs.size, usage: tally.usage, stopped };
}
