// What a condition is given, and what it hands in.

import { chooseBackends } from "../../daemon/agents/role-config.ts";
import { type Access, accessOf } from "../../daemon/config/access.ts";
import { settingsFrom } from "../../daemon/config/settings.ts";
import type { Repo } from "../../daemon/git/repo.ts";
import type { RoleConfig } from "../../daemon/ledger/records.ts";
import { contextOf, NO_TOKENS } from "../../daemon/ledger/tokens.ts";
import type { Meter } from "../../daemon/models/conversation.ts";
import { priceOf, readPrices } from "../../daemon/models/prices.ts";
import { requireHeadroom } from "../../daemon/models/spending.ts";
import { rolesNeeded } from "../../daemon/runs/commands/start.ts";
import type { Checklist } from "../../shared/protocol/checklist.ts";
import type { RunOptions, RunSettings } from "../../shared/protocol/options.ts";
import type { Ceiling, Reason, Usage } from "../../shared/protocol/run.ts";
import { addUsage, NO_USAGE } from "../../shared/view/run-view.ts";
import type { Venue } from "../venue.ts";
import type { Exam } from "./exam.ts";

export const CONDITIONS = ["A", "B", "C"] as const;
export type Condition = (typeof CONDITIONS)[number];

export const TITLES: Record<Condition, string> = { A: "One prompt", B: "Unverified steps", C: "Foreman" };
export const TURNS: Record<Condition, number> = { A: 60, B: 15, C: 15 };

/** Who takes the exam. The same in every condition. */
export interface Candidate {
  access: Access;
  options: RunOptions;
  settings: RunSettings;
  roleConfig: RoleConfig;
}

export async function candidateFor({ services, caller }: Venue, options: RunOptions): Promise<Candidate> {
  const access = await accessOf(caller, services.host.home);
  const settings = await settingsFrom(options, access.models, null);
  return {
    access,
    options,
    settings,
    roleConfig: await chooseBackends(rolesNeeded(settings, settings.gates_only), settings, access),
  };
}

export interface Sitting extends Venue, Candidate {
  exam: Exam;
  checklist: Checklist;
  maxTurns: number;
  /** For the cards' logs. */
  logs: string;
  say(progress: string): void;
}

export interface HandedIn {
  repo: Repo;
  commit: string;
  /** The requirements that the condition calls done. */
  called_done: string[];
  attempts: number;
  usage: Usage;
  /** Why it ended before its last card. */
  stopped: Reason | null;
}

/** Whether the work itself brought this stop about. Any other says nothing of the condition, and voids the trial. */
export function isOwnDoing({ code }: Reason): boolean {
  return ["budget_spent", "setup_failed", "sweep_failing", "unreadable_reply"].includes(code);
}

/** Keeps the books of calls that belong to no run, under a run's ceiling. */
export function tallyUnder(ceiling: Ceiling, { services }: Venue, say: Sitting["say"]): { meter: Meter; usage: Usage } {
  const spent: Ceiling = { usd: 0, tokens: 0 };
  const meter: Meter = {
    allow: async () => requireHeadroom(ceiling, spent),
    async record(consumption) {
      const tokens = consumption.tokens ?? NO_TOKENS;
      const input = contextOf(tokens);
      const output = tokens.output;
      const cost_usd = await priceOf(consumption, await readPrices(services.host.home.prices));
      tally.usage = addUsage(tally.usage, { input_tokens: input, output_tokens: output, cost_usd });
      if (cost_usd === null) spent.tokens += input + output;
      else spent.usd += cost_usd;
    },
    waiting: async (model, waitMs) => say(`waiting ${Math.ceil(waitMs / 1000)} s for ${model}`),
    notice: async (message) => say(message),
  };
  const tally = { meter, usage: NO_USAGE };
  return tally;
}
