// What the trials that are still due will cost, roughly and at most.

import { fromContext } from "../../daemon/ledger/tokens.ts";
import { priceOf, readPrices } from "../../daemon/models/prices.ts";
import { ceilingFor } from "../../daemon/models/spending.ts";
import { count } from "../../shared/util/text.ts";
import { sum } from "./interval.ts";
import { dollars } from "./results.ts";
import type { Candidate, Condition } from "./sitting.ts";
import type { Trial, TrialKey } from "./trial.ts";

/** Tokens for one requirement. These are guesses: some ten calls of 10,000 tokens, and in C retries, an examiner and a verifier. */
const GUESS: Record<Condition, { input: number; output: number }> = {
  A: { input: 100_000, output: 3000 },
  B: { input: 100_000, output: 4000 },
  C: { input: 190_000, output: 9000 },
};
/** The price of a whole trial's tokens at once would be that of a very long context. */
const CALLS = 10;

export interface Outlook {
  due: readonly TrialKey[];
  finished: readonly Trial[];
  requirements: number;
  pricesFile: string;
}

export async function estimate({ settings, roleConfig }: Candidate, outlook: Outlook): Promise<string> {
  const { due, finished, requirements } = outlook;
  if (settings.mock) return `Estimate for ${count(due.length, "trial")}: $0.00, as the scripted model costs nothing.`;
  const model = roleConfig.players.executor?.model;
  const prices = await readPrices(outlook.pricesFile);
  const costOf = async ({ condition }: TrialKey): Promise<{ tokens: number; usd: number; isGuess: boolean }> => {
    const alike = finished.filter((trial) => trial.condition === condition);
    const mean = (key: "tokens" | "cost_usd"): number =>
      sum(alike.map((trial) => trial[key] ?? Number.NaN)) / alike.length;
    if (alike.length > 0) return { tokens: mean("tokens"), usd: mean("cost_usd"), isGuess: false };
    const { input, output } = GUESS[condition];
    const tokens = fromContext(input / CALLS, output / CALLS);
    const call = (model ? await priceOf({ model, tokens }, prices) : null) ?? Number.NaN;
    return { tokens: (input + output) * requirements, usd: call * CALLS * requirements, isGuess: true };
  };
  const costs = await Promise.all(due.map(costOf));
  const tokens = sum(costs.map((cost) => cost.tokens));
  const usd = sum(costs.map((cost) => cost.usd));
  const price = Number.isNaN(usd) ? "of unknown price" : `or ${dollars(usd)}`;
  const basis = costs.some(({ isGuess }) => isGuess)
    ? "That is a guess, with no caching: one trial gives a measured figure."
    : "That follows the finished trials.";
  const ceiling = ceilingFor(settings, requirements);
  return `Estimate for ${count(due.length, "trial")}: about ${Math.round(tokens).toLocaleString("en")} tokens, ${price}. ${basis}
A trial stops at ${dollars(ceiling.usd)} (--budget), or ${ceiling.tokens.toLocaleString("en")} tokens of unknown price: at most about ${dollars(ceiling.usd * due.length)} in all.`;
}
