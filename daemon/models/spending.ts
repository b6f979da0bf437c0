import type { Role, RunSettings } from "../../shared/protocol/options.ts";
import type { Ceiling } from "../../shared/protocol/run.ts";
import { Halt } from "../host/interruption.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Owner } from "../ledger/records.ts";
import { contextOf, NO_TOKENS } from "../ledger/tokens.ts";
import type { Meter } from "./conversation.ts";
import { priceOf, readPrices } from "./prices.ts";

const ALLOWANCE_USD = { base: 5, requirement: 3 };
const TOKENS_A_DOLLAR = 1e6;

/**
 * Without a budget, a run may spend an allowance that grows with its checklist, on top of what it has spent. A budget
 * also bounds tokens that turn out to have no price, as when an agent picks its own model.
 */
export function ceilingFor(
  settings: RunSettings,
  requirements: number,
  spent: Ceiling = { usd: 0, tokens: 0 },
): Ceiling {
  const allowed = ALLOWANCE_USD.base + requirements * ALLOWANCE_USD.requirement;
  return {
    usd: settings.budget ?? Math.ceil(spent.usd) + allowed,
    tokens: Math.ceil(spent.tokens + (settings.budget ?? allowed) * TOKENS_A_DOLLAR),
  };
}

export function raisedBy({ usd, tokens }: Ceiling, requirements: number): Ceiling {
  const more = requirements * ALLOWANCE_USD.requirement;
  return { usd: usd + more, tokens: tokens + more * TOKENS_A_DOLLAR };
}

export function requireHeadroom(ceiling: Ceiling, spent: Ceiling): void {
  if (spent.usd >= ceiling.usd)
    throw new Halt(
      "budget_spent",
      `The run has spent about $${spent.usd.toFixed(2)}, and its budget is $${ceiling.usd}.`,
    );
  if (spent.tokens >= ceiling.tokens) {
    throw new Halt(
      "budget_spent",
      `The run has used ${spent.tokens} tokens of unknown price, and its ceiling is ${ceiling.tokens}.`,
    );
  }
}

/** Whom a call is booked to. */
export interface Payer extends Owner {
  run_id: string;
  role: Role;
}

export function meterFor(ledger: Ledger, pricesFile: string, payer: Payer): Meter {
  const { run_id, card_id } = payer;
  return {
    allow: () =>
      ledger.transact(async (tx) => requireHeadroom((await tx.runs.get(run_id)).ceiling, await tx.usage.spent(run_id))),

    async record(consumption) {
      const model = consumption.model;
      const tokens = consumption.tokens ?? NO_TOKENS;
      // A price list that was broken during the run must not lose the call's tokens.
      const cost_usd = await readPrices(pricesFile)
        .then((prices) => priceOf(consumption, prices))
        .catch(() => null);
      const counts = {
        input_tokens: Math.round(contextOf(tokens)),
        output_tokens: Math.round(tokens.output),
        cache_read_tokens: Math.round(tokens.cache_read),
        cache_write_tokens: Math.round(tokens.cache_write),
      };
      await ledger.transact((tx) => tx.usage.record({ ...payer, model, ...counts, cost_usd }));
    },

    waiting: (model, waitMs) =>
      ledger.transact((tx) =>
        tx.emit(run_id, { type: "rate_limit_wait", card_id, model, wait_ms: Math.round(waitMs) }),
      ),
    notice: (message) => ledger.notice(run_id, message, card_id),
  };
}
