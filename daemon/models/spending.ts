import type { Role, RunSettings } from "../../shared/protocol/options.ts";
import type { Ceiling } from "../../shared/protocol/run.ts";
import { describeCeiling } from "../../shared/view/describe.ts";
import { Halt } from "../host/interruption.ts";
import type { Ledger, Tx } from "../ledger/ledger.ts";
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
  const { budget } = settings;
  if (budget !== undefined) return { usd: budget, tokens: Math.ceil(budget * TOKENS_A_DOLLAR) };
  const allowed = ALLOWANCE_USD.base + requirements * ALLOWANCE_USD.requirement;
  return { usd: Math.ceil(spent.usd) + allowed, tokens: Math.ceil(spent.tokens + allowed * TOKENS_A_DOLLAR) };
}

/** A ceiling never rises unannounced. */
export async function setCeiling(tx: Tx, runId: string, ceiling: Ceiling): Promise<void> {
  const { ceiling: before } = await tx.runs.get(runId);
  await tx.runs.update(runId, { ceiling });
  if (ceiling.usd > before.usd || ceiling.tokens > before.tokens)
    await tx.emit(runId, {
      type: "notice",
      card_id: null,
      message: `Its ceiling has risen. ${describeCeiling(ceiling)}`,
    });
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
      await ledger.transact(async (tx) => {
        if (cost_usd === null && counts.input_tokens > 0) await warnOfNoPrice(tx, run_id, model, pricesFile);
        await tx.usage.record({ ...payer, model, ...counts, cost_usd });
      });
    },

    waiting: (model, waitMs) =>
      ledger.transact((tx) =>
        tx.emit(run_id, { type: "rate_limit_wait", card_id, model, wait_ms: Math.round(waitMs) }),
      ),
    notice: (message) => ledger.notice(run_id, message, card_id),
  };
}

/** An agent picks its own model, so a budget can turn out to be a count of tokens. That is said once. */
async function warnOfNoPrice(tx: Tx, runId: string, model: string, pricesFile: string): Promise<void> {
  const { settings, ceiling } = await tx.runs.get(runId);
  if (settings.budget === undefined || (await tx.usage.spent(runId)).tokens > 0) return;
  const advice = `To have --budget hold in dollars, add its price to ${pricesFile}.`;
  const message = `No price is known for ${model}. ${describeCeiling(ceiling)} ${advice}`;
  await tx.emit(runId, { type: "notice", card_id: null, message });
}
