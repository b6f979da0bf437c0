import type { CardSpec, Plan } from "../../../shared/protocol/plan.ts";
import type { Env } from "../../../shared/util/env.ts";
import { Unanswered } from "../../agents/asking.ts";
import type { Repo } from "../../git/repo.ts";
import type { Redact } from "../../host/work-log.ts";
import type { Ledger, Tx } from "../../ledger/ledger.ts";
import type { ProjectCommands, RequirementRecord, RunRecord } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { type Author, commandsFrom } from "../../planning/commands.ts";
import { askForPlan, type Planning, planInParts } from "../../planning/make.ts";
import { surveyRun } from "../../planning/survey.ts";
import { projectOf, rulesOf } from "../../planning/validate.ts";
import { filesAt, NO_FILES } from "../../workspaces/tree-files.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { moveRun } from "../moves.ts";
import { notesOfRun } from "../orders.ts";
import { addPart, adoptPlan, type FollowUp, plannedOf } from "../plan-edits.ts";
import { requirementsToPlan } from "../state/card.ts";
import { canMoveRun } from "../state/run.ts";
import type { Ask } from "./ask.ts";
import type { Finish } from "./finish.ts";
import { cardsWithoutPlanner, followUpsFor } from "./follow-ups.ts";

interface PlanParts {
  ledger: Ledger;
  repo: Repo;
  env: Env;
  ask: Ask;
  redact: Redact;
  finish: Finish;
}

/** A run, with what is left to plan in it. */
interface Unplanned extends RunFacts {
  due: RequirementRecord[];
}

export async function unplannedIn(tx: Tx, runId: string): Promise<Unplanned> {
  const facts = await factsOf(tx, runId);
  return { ...facts, due: requirementsToPlan(facts.run, facts.cards) };
}

export function needsPlanner({ run, cards, due }: Unplanned): boolean {
  return run.commands === null || cardsWithoutPlanner(run, cards, due) === null;
}

/** Plans what has no card yet. Work starts with the first part, unless a person is to review the whole. */
export async function plan(parts: PlanParts, runId: string): Promise<void> {
  const { ledger, repo, redact, finish } = parts;
  const unplanned = await ledger.transact((tx) => unplannedIn(tx, runId));
  const { run, cards, due } = unplanned;
  const followUps = await followUpsFor(repo, unplanned, due);
  let hasStarted = run.commands !== null;
  // A plan for words that have changed since is thrown away, and the scheduler asks for another.
  const isCurrent = (now: RunRecord): boolean => changesOfWords(now) === changesOfWords(run);
  const start = async (first: Plan): Promise<void> => {
    const commands = await commandsOf(first, "planner", repo, run);
    await finish(async (tx, now) => {
      if (!isCurrent(now)) return;
      const planned = await adoptPlan(tx, runId, first, { commands, byHand: false });
      if (canMoveRun(planned, "plan")) await moveRun(tx, planned, "plan");
    });
    hasStarted = true;
  };
  const add = (specs: readonly CardSpec[]): Promise<unknown> =>
    ledger.transact(async (tx) => isCurrent(await tx.runs.get(runId)) && addPart(tx, runId, specs, { followUps }));
  try {
    const ready = hasStarted && cardsWithoutPlanner(run, cards, due);
    if (ready) await add(ready);
    else {
      const planning = await planningOf(parts, run, followUps);
      if (!hasStarted && (run.settings.review_plan || due.every(({ manual }) => manual)))
        return await start(await askForPlan(planning));
      for await (const part of planInParts(planning, plannedOf(run, cards), due)) {
        await (hasStarted ? add(part.cards) : start(part));
        const now = await ledger.transact((tx) => tx.runs.get(runId));
        if (!isCurrent(now) || (now.status !== "running" && now.status !== "planning")) return;
      }
    }
    // What was added to a plan that awaits approval is to be reviewed with it.
    if (run.settings.review_plan) await finish(async (tx, now) => canMoveRun(now, "plan") && moveRun(tx, now, "plan"));
  } catch (error) {
    // Once cards are under way, the run waits and asks again, as for any role's reply.
    if (!(error instanceof Unanswered) || hasStarted) throw error;
    const reason = { code: "plan_failed", message: redact(error.message) } as const;
    await finish(async (tx, now) => canMoveRun(now, "failPlanning") && moveRun(tx, now, "failPlanning", { reason }));
  }
}

function changesOfWords({ orders }: RunRecord): number {
  return orders.filter(({ kind }) => kind === "edit" || kind === "drop").length;
}

async function planningOf({ repo, env, ask }: PlanParts, run: RunRecord, followUps: FollowUp[]): Promise<Planning> {
  const { head_commit: commit, settings } = run;
  return {
    checklist: rulesOf(run.checklist, settings),
    survey: await surveyRun(run, repo),
    project: projectOf(commit === NO_COMMIT ? NO_FILES : await filesAt(repo, commit), settings, env),
    ask: (question) => ask("planner", question, commit),
    notesFor: (due) => [
      ...notesOfRun(run),
      ...followUps.flatMap(({ requirement, note }) => (due.includes(requirement) ? note : [])),
    ],
  };
}

export async function commandsOf(
  plan: Plan,
  author: Author,
  repo: Repo,
  { base_commit, settings }: Pick<RunRecord, "base_commit" | "settings">,
): Promise<ProjectCommands> {
  if (base_commit === NO_COMMIT) return { setup: null, sweep: null };
  return commandsFrom(plan, author, await filesAt(repo, base_commit), settings);
}
