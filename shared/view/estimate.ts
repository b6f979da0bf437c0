import type { Estimate } from "../protocol/estimate.ts";
import { count } from "../util/text.ts";
import { describeDuration } from "./describe.ts";

/** The figures in a line. What they rest on is the estimate's `basis`. */
export function describeEstimate({ cards, minutes, cost_usd: cost }: Estimate): string {
  const time = minutes && `${describeDuration(minutes.low * 60_000)} to ${describeDuration(minutes.high * 60_000)}`;
  const price = cost && (cost.high === 0 ? "no cost" : `$${cost.low.toFixed(2)} to $${cost.high.toFixed(2)}`);
  return `${count(cards, "card")}: ${time ?? "time unknown"}, ${price ?? "cost unknown"}.`;
}
