// What a checklist is likely to cost and how long it will take, from this user's own earlier runs.

import { isDeepStrictEqual } from "node:util";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Estimate, Range } from "../../../shared/protocol/estimate.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import type { RunSettings } from "../../../shared/protocol/options.ts";
import type { CardSpec } from "../../../shared/protocol/plan.ts";
import { count } from "../../../shared/util/text.ts";
import { describeDuration } from "../../../shared/view/describe.ts";
import { chooseBackends } from "../../agents/role-config.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RoleConfig, RunRecord } from "../../ledger/records.ts";
import { totalOf } from "../../ledger/usage.ts";
import { readChecklist } from "../../planning/checklist/read.ts";
import { chainLengths } from "../../planning/graph.ts";
import { targetOf } from "../../planning/planner.ts";
import { suiteTimeOf } from "../../proof/suite-time.ts";
import { readyPlan, rolesNeeded } from "../commands/start.ts";
import { isLiveCard } from "../state/card.ts";
import { costRange, type EarlierRun, timeRangeMs, type Work } from "./ranges.ts";

/** Older ones may have had another version of the model or the project. */
const RUNS_USED = 10;

interface Subject {
  requirements: number;
  cards: readonly CardSpec[] | null;
  settings: RunSettings;
  /** Null where no model is set up. */
  roles: RoleConfig | null;
  /** Null for a new project. */
  repoRoot: string | null;
}

export async function estimateChecklist(parts: Parts, request: Params<"checklist/estimate">): Promise<Estimate> {
  const checklist = readChecklist(request.checklist.text);
  const { access, settings, repo } = await targetOf(parts.host, request);
  const plan = readyPlan(request, checklist, settings);
  const roles = await chooseBackends(rolesNeeded(settings, plan !== null), settings, access).catch((error: unknown) => {
    if (error instanceof ForemanError && error.code === "no_model") return null;
    throw error;
  });
  const requirements = checklist.requirements.length;
  return estimate(parts, { requirements, cards: plan?.cards ?? null, settings, roles, repoRoot: repo?.root ?? null });
}

export async function estimateRun(parts: Parts, run: RunRecord): Promise<Estimate> {
  const cards = (await parts.ledger.transact((tx) => tx.cards.list(run.id))).filter(isLiveCard);
  return estimate(parts, {
    requirements: run.checklist.requirements.length,
    cards: cards.length > 0 ? cards.map(({ spec }) => spec) : null,
    settings: run.settings,
    roles: run.role_config,
    repoRoot: run.new_project ? null : run.repo_path,
  });
}

async function estimate(parts: Parts, subject: Subject): Promise<Estimate> {
  const { requirements, cards, settings, repoRoot } = subject;
  const suiteMs = repoRoot ? await suiteTimeOf(parts.host.home, repoRoot, settings.package) : 0;
  const work: Work = { requirements, workers: settings.workers, plan: cards && shapeOf(cards), suiteMs: suiteMs ?? 0 };
  const earlier = await earlierRuns(parts, subject);
  const isOwn = earlier[0]?.isSameProject ?? false;
  const hasTime = earlier.length > 0 && (suiteMs !== null || isOwn);
  const cost = costRange(work, earlier);
  const basis = [
    work.plan
      ? `The plan has ${count(work.plan.cards, "card")}, ${work.plan.depth} in its longest chain, for ${count(work.workers, "worker")}.`
      : `There is no plan yet, so it goes by the ${count(requirements, "requirement")}, for ${count(work.workers, "worker")}.`,
    suiteMs ? `The suite last took ${describeDuration(suiteMs)}.` : "",
    describeHistory(subject, earlier.length, isOwn),
    earlier.length > 0 &&
      !hasTime &&
      "There is no time, as the suite has not been measured. `foreman doctor --project-dir .` does that.",
    earlier.length > 0 && !cost && "There is no cost, as none of them has a known price.",
  ];
  return {
    cards: work.plan?.cards ?? requirements,
    cost_usd: cost && rounded(cost, 1, 100),
    minutes: hasTime ? rounded(timeRangeMs(work, earlier), 60_000, 10) : null,
    basis: basis.filter(Boolean).join(" "),
  };
}

function describeHistory({ roles, settings }: Subject, runs: number, isOwn: boolean): string {
  if (!roles) return "No model is set up, so no earlier run can be compared with it, and there is no figure.";
  const executor = settings.mock ? "the scripted model" : "the same executor and judges";
  if (runs === 0) return `You have finished no run with ${executor}, so there is no figure yet.`;
  return `The figures are scaled from your last ${runs === 1 ? "run" : `${runs} runs`} with ${executor}${isOwn ? ", in this project" : ""}.`;
}

function shapeOf(cards: readonly CardSpec[]): EarlierRun["plan"] {
  return { cards: cards.length, depth: Math.max(1, ...chainLengths(cards).values()) };
}

/** Outwards, so that rounding never narrows it. */
function rounded({ low, high }: Range, unit: number, steps: number): Range {
  return { low: Math.floor((low / unit) * steps) / steps, high: Math.ceil((high / unit) * steps) / steps };
}

/** Those that went to their end with the same players: in this project if there are any, and otherwise anywhere. */
async function earlierRuns({ host, ledger }: Parts, { settings, roles, repoRoot }: Subject): Promise<EarlierRun[]> {
  const playersOf = ({ players, scripted_delay_s }: RoleConfig): unknown => [
    players.executor,
    players.verifier,
    scripted_delay_s,
  ];
  const isAlike = (run: RunRecord): boolean =>
    (run.status === "complete" || run.status === "blocked") &&
    run.head_commit !== run.base_commit &&
    run.settings.mock === settings.mock &&
    roles !== null &&
    isDeepStrictEqual(playersOf(run.role_config), playersOf(roles));
  const isSameProject = (run: RunRecord): boolean =>
    run.repo_path === repoRoot && run.settings.package === settings.package;
  const alike = (await ledger.transact((tx) => tx.runs.list(true))).filter(isAlike);
  const chosen = alike.some(isSameProject) ? alike.filter(isSameProject) : alike;

  const earlier: EarlierRun[] = [];
  for (const run of chosen.slice(0, RUNS_USED)) {
    const { cards, usage, activeMs } = await ledger.transact(async (tx) => ({
      cards: await tx.cards.list(run.id),
      usage: await tx.usage.groups(run.id),
      activeMs: await tx.events.activeMs(run.id, run.created_at),
    }));
    // A card that never started took no time.
    const tried = cards
      .filter(({ status, replaced_by }) => status !== "pending" && replaced_by.length === 0)
      .map(({ spec }) => spec);
    earlier.push({
      requirements: new Set(tried.flatMap(({ covers }) => covers)).size || 1,
      workers: run.settings.workers,
      plan: shapeOf(tried),
      suiteMs: run.new_project ? 0 : ((await suiteTimeOf(host.home, run.repo_path, run.settings.package)) ?? 0),
      activeMs,
      costUsd: usage.length > 0 ? totalOf(usage).cost_usd : null,
      isSameProject: isSameProject(run),
    });
  }
  return earlier;
}
