import { ForemanError } from "../../shared/protocol/errors.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Access } from "../config/access.ts";
import type { RoleConfig } from "../ledger/records.ts";
import { fromContext } from "../ledger/tokens.ts";
import { endpointOf } from "../models/endpoint.ts";
import { priceOf, readPrices } from "../models/prices.ts";
import type { ProviderName } from "../models/providers.ts";
import { withExecutorModel } from "./role-config.ts";

/** Refuses a price list that cannot be read, and a budget in dollars that a model with no price would get round. */
export async function requirePrices(
  config: RoleConfig,
  { budget, escalate_model }: RunSettings,
  access: Access,
  pricesFile: string,
): Promise<void> {
  const own = await readPrices(pricesFile);
  if (budget === undefined) return;
  const unpriced = new Set<string>();
  const configs = [config, withExecutorModel(config, escalate_model)];
  for (const { model, prices } of configs.flatMap((one) => modelsToPrice(one, access)))
    if ((await priceOf({ model, prices, tokens: fromContext(1, 1) }, own)) === null) unpriced.add(model);
  if (unpriced.size === 0) return;
  const lines = [...unpriced].map((model) => `  ${JSON.stringify(model)}: {input: 1.5, output: 6, cache_read: 0.15}`);
  throw new ForemanError(
    "invalid_input",
    `--budget cannot hold, as no price is known for ${[...unpriced].join(", ")}. Add this to ${pricesFile}, with the real prices in US dollars for a million tokens (0 for a server of your own):\n${lines.join("\n")}`,
  );
}

/** Claude Code and OpenRouter say what each call cost, and an agent's default model is not known beforehand. */
function modelsToPrice({ provider, players }: RoleConfig, access: Access): { model: string; prices?: string | null }[] {
  const endpoint = provider && endpointOf(provider as ProviderName, access.models);
  return Object.values(players).flatMap(({ backend, model }) => {
    if (!model || backend === "claude-code" || backend === "command") return [];
    if (backend !== "native") return { model };
    if (!endpoint || endpoint.provider.is_free || endpoint.name === "openrouter") return [];
    return [model, ...endpoint.fallbacks].map((name) => ({ model: name, prices: endpoint.provider.prices }));
  });
}
