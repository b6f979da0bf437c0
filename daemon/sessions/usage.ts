// Adds up sessions' requests, and prices them.

import { ForemanError } from "../../shared/protocol/errors.ts";
import { digest } from "../../shared/util/paths.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { Parts } from "../ledger/parts.ts";
import type { CostRecord, Reported, SessionRecord } from "../ledger/supervised-records.ts";
import { isNothing, minus, NO_TOKENS, plus, type Tokens } from "../ledger/tokens.ts";
import type { RequestSum } from "../ledger/transcripts.ts";
import { fastModeOf } from "../models/fast-mode.ts";
import { loadCatalogue, type PriceList, priceOf, readPrices } from "../models/prices.ts";
import { type Consumption, TIER_STARTS, unsized } from "../models/usage.ts";

const SESSIONS_A_TRANSACTION = 25;

type Spent = Consumption & Pick<CostRecord, "slot">;

/** Brings every session's usage up to date with its requests and the user's prices. An upgrade changes no stored figure. */
export function settleUsage({ host, ledger }: Parts): Promise<void> {
  return host.mutex.hold("session usage", undefined, async () => {
    // A slip in the price list must not stop capture. `session cost` and `doctor` name it.
    const prices = await readPrices(host.home.prices).catch((error: unknown) =>
      error instanceof ForemanError ? {} : Promise.reject(error),
    );
    const edition = digest(JSON.stringify(prices));
    const isAnyStale = await ledger.transact(async (tx) => {
      const last = await tx.marks.get("own_prices");
      if (last && last !== edition) await tx.costs.setAllStale();
      if (last !== edition) await tx.marks.set("own_prices", edition);
      return (await tx.costs.stale(1)).length > 0;
    });
    if (!isAnyStale) return;
    await loadCatalogue();
    // Pricing is only arithmetic, so it may be awaited inside, where no new request can come in between.
    const settleSome = async (tx: Tx): Promise<boolean> => {
      const sessions = await tx.costs.stale(SESSIONS_A_TRANSACTION);
      for (const session of sessions) {
        const spent = await spentBy(tx, session);
        // With no request on record, an imported database's figures stand.
        if (spent) await book(tx, session, spent, prices);
        await tx.costs.setFresh(session.id);
      }
      return sessions.length === SESSIONS_A_TRANSACTION;
    };
    while (await ledger.transact(settleSome)) await new Promise(setImmediate);
  });
}

async function spentBy(tx: Tx, { id, source, reported }: SessionRecord): Promise<Spent[] | null> {
  const requests = await tx.transcripts.sumsOf(id, TIER_STARTS, reported?.until ?? null);
  if (requests.length === 0) return null;
  const own = requests
    .filter(({ counted }) => counted)
    .map((sum) => ({ model: sum.model, tokens: sum, requests: sum.requests, slot: sum.slot }));
  if (!reported) return own;
  const parent = reported.parent ? await tx.sessions.byKey({ source, source_session_id: reported.parent }) : null;
  const inherited = reported.parent ? parent?.reported?.models : {};
  return inherited ? [...own, ...unlisted(reported, requests, inherited)] : own;
}

function standardName(model: string): string {
  return (fastModeOf(model)?.standard ?? model).replace(/\[.*\]$/, "");
}

/** The same for a model's requests and its total, whose names differ by a date, a size of context or a speed. */
function plainName(model: string): string {
  return standardName(model).replace(/-\d{8}$/, "");
}

/**
 * The calls that left no message, such as a compaction's: what Claude Code reports beyond the known requests.
 * Their time is not known, so they stand with the last request before that report.
 */
function unlisted(reported: Reported, requests: readonly RequestSum[], inherited: Reported["models"]): Spent[] {
  const remaining = new Map<string, Tokens>();
  for (const [model, tokens] of Object.entries(reported.models))
    remaining.set(plainName(model), plus(remaining.get(plainName(model)) ?? NO_TOKENS, tokens));
  const listed = requests.filter((sum) => sum.listed);
  for (const [model, tokens] of [...Object.entries(inherited), ...listed.map((one) => [one.model, one] as const)]) {
    const before = remaining.get(plainName(model));
    // Under another name, the same request would be counted twice.
    if (!before) return [];
    remaining.set(plainName(model), minus(before, tokens));
  }
  const slot = (listed.length > 0 ? listed : requests).reduce((last, sum) => Math.max(last, sum.slot), 0);
  const names = [...listed.map(({ model }) => model), ...Object.keys(reported.models)].map(standardName);
  return [...remaining].map(([plain, tokens]) => ({
    ...unsized(names.find((name) => plainName(name) === plain) ?? plain, tokens),
    slot,
  }));
}

/** Tokens as so many of fresh input, by the ratios that Claude's rates usually have. */
function weightOf({ input, output, cache_read, cache_write }: Tokens): number {
  return input + 5 * output + 0.1 * cache_read + 1.25 * cache_write;
}

/** For a model that no price list has yet: these tokens' share of what the transcript says that the model cost. */
function priceFromTranscript(reported: Reported | null, model: string, tokens: Tokens): number | null {
  for (const [name, cost] of Object.entries(reported?.costs ?? {})) {
    const total = weightOf(reported?.models[name] ?? NO_TOKENS);
    if (plainName(name) === plainName(model) && total > 0) return (cost * weightOf(tokens)) / total;
  }
  return null;
}

async function book(tx: Tx, session: SessionRecord, spent: readonly Spent[], prices: PriceList): Promise<void> {
  const { id: session_id, reported } = session;
  const costs: CostRecord[] = [];
  let total = NO_TOKENS;
  for (const consumption of spent) {
    const { slot, model, tokens } = consumption;
    if (!tokens || isNothing(tokens)) continue;
    const price = (await priceOf(consumption, prices)) ?? priceFromTranscript(reported, model, tokens);
    costs.push({ slot, model, cost_usd: price ?? 0, priced: price !== null });
    total = plus(total, tokens);
  }
  await tx.costs.replace(session_id, costs);
  await tx.sessions.setUsage({
    session_id,
    input_tokens: total.input,
    output_tokens: total.output,
    cache_read_tokens: total.cache_read,
    cache_creation_tokens: total.cache_write,
    cost_usd: Number(costs.reduce((sum, { cost_usd }) => sum + cost_usd, 0).toFixed(10)),
    priced: costs.every(({ priced }) => priced),
  });
}
