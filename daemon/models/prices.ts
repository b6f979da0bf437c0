import type * as Catalogue from "@pydantic/genai-prices";
import * as z from "zod";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { describeFault } from "../../shared/util/faults.ts";
import { readIfPresent } from "../host/files.ts";
import { parseYaml } from "../host/typed-text.ts";
import { contextOf, type Tokens } from "../ledger/tokens.ts";
import { fastModeOf } from "./fast-mode.ts";
import type { Consumption } from "./usage.ts";

const Dollars = z.number().min(0);

/** US dollars for a million tokens. Cached tokens cost as much as others unless a rate is given. */
const Rates = z.strictObject({
  input: Dollars,
  output: Dollars,
  cache_read: Dollars.optional(),
  cache_write: Dollars.optional(),
});
type Rates = z.infer<typeof Rates>;

export type PriceList = Record<string, Rates>;

/** Models that the catalogue lacks: DashScope's international list prices of December 2026. A cached token costs a fifth. */
const OWN_PRICES: PriceList = {
  "qwen3.8-max": { input: 2, output: 6, cache_read: 0.4 },
  "qwen3.7-plus": { input: 0.4, output: 1.6, cache_read: 0.08 },
  "qwen3.8-flash": { input: 0.15, output: 0.47, cache_read: 0.03 },
};

/** Newer models whose every rate, long contexts and cached tokens too, is a multiple of one that the catalogue has. December 2026. */
const RATES_LIKE: Record<string, { model: string; factor: number }> = {
  "claude-opus-5-6": { model: "claude-opus-5-5", factor: 1 },
  "claude-sonnet-5-6": { model: "claude-sonnet-5-5", factor: 1 },
  "gpt-6.2-sol": { model: "gpt-6.1-sol", factor: 1 },
  "gpt-6.2-astra": { model: "gpt-6.1-sol", factor: 4 },
  "gpt-6.3-astra": { model: "gpt-6.1-sol", factor: 4 },
};

/** The user's own prices, which beat all others. */
export async function readPrices(file: string): Promise<PriceList> {
  try {
    return z.record(z.string(), Rates).parse(parseYaml((await readIfPresent(file)) ?? "") ?? {});
  } catch (error) {
    throw new ForemanError(
      "invalid_config",
      `${file}: ${describeFault(error)}\nWrite one line a model, such as "my-model: {input: 1.5, output: 6}".`,
    );
  }
}

let catalogue: Promise<typeof Catalogue> | undefined;

/** It is large, so a daemon that prices nothing never holds it. Once it is loaded, pricing waits for nothing. */
export function loadCatalogue(): Promise<typeof Catalogue> {
  catalogue ??= import("@pydantic/genai-prices");
  return catalogue;
}

/** An estimate in US dollars, or null where no price is known. Unknown is never 0. */
export async function priceOf(consumption: Consumption, overrides: PriceList): Promise<number | null> {
  const { model, asked = model } = consumption;
  return (await priceByName(consumption, overrides)) ?? priceByName({ ...consumption, model: asked }, overrides);
}

async function priceByName(
  { model, tokens, requests = 1, costUsd, prices }: Consumption,
  overrides: PriceList,
): Promise<number | null> {
  // A dated snapshot costs what its model does.
  const rowIn = <Row>(list: Record<string, Row>): Row | undefined =>
    Object.entries(list).find(([name]) => name === model)?.[1] ??
    Object.entries(list).find(([name]) => name === model.replace(/-\d[\d-]{3,}$/, ""))?.[1];
  if (!tokens) return costUsd ?? null;
  const own = rowIn(overrides) ?? (costUsd === undefined ? rowIn(OWN_PRICES) : undefined);
  if (own) return atRates(tokens, own);
  if (costUsd !== undefined) return costUsd;
  const fast = fastModeOf(model);
  if (fast) {
    const standard = await priceOf({ model: fast.standard, tokens, requests, prices }, overrides);
    return standard && standard * fast.factor;
  }

  const { calcPrice } = await loadCatalogue();
  // The catalogue prices one request, by its size. Within a tier prices are linear, so the average one stands for all.
  const usage = {
    input_tokens: contextOf(tokens) / requests,
    output_tokens: tokens.output / requests,
    cache_read_tokens: tokens.cache_read / requests,
    cache_write_tokens: tokens.cache_write / requests,
    cache_write_1h_tokens: Math.min(tokens.cache_write_long, tokens.cache_write) / requests,
  };
  const each = (prices && calcPrice(usage, model, { providerId: prices })) || calcPrice(usage, model);
  if (each) return each.total_price * requests;
  const like = rowIn(RATES_LIKE);
  const theirs = like && calcPrice(usage, like.model);
  return theirs ? theirs.total_price * like.factor * requests : null;
}

function atRates({ input, output, cache_read, cache_write }: Tokens, rates: Rates): number {
  const cached = cache_read * (rates.cache_read ?? rates.input) + cache_write * (rates.cache_write ?? rates.input);
  return (input * rates.input + cached + output * rates.output) / 1e6;
}
