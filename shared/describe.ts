// The words that every view uses for a run's figures and states.
import type { Card, Run, Usage } from "./run.ts";
import { some } from "./text.ts";

export function describeTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  return tokens < 1e6 ? `${(tokens / 1e3).toFixed(1)}k` : `${Number((tokens / 1e6).toFixed(2))}M`;
}

export function describeCost({ cost_usd }: Usage): string {
  if (cost_usd === null) return "unknown";
  return `$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.1 ? 4 : 2)}`;
}

export function describeUsage(usage: Usage): string {
  const tokens = usage.input_tokens + usage.output_tokens;
  if (usage.cost_usd === null)
    return tokens === 0 ? "Tokens and cost unknown" : `${describeTokens(tokens)} tokens, cost unknown`;
  return `${describeTokens(tokens)} tokens, ${describeCost(usage)}`;
}

export function describeDuration(ms: number): string {
  const seconds = Math.max(Math.round(ms / 1000), 0);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 48 * 60) return `${Math.floor(minutes / 1440)}d ${Math.floor(minutes / 60) % 24}h`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Where a card without a grade stands, in a few words. */
export function standingOf(run: Run, card: Card): string {
  if (card.blocked_reason)
    return `${card.commit ? "failed the closing check" : "blocked"} (${card.blocked_reason.code})`;
  if (card.status !== "pending") return card.phase ?? card.status.replace("_", " ");
  const awaited = run.cards.filter(
    ({ id, status }) => card.depends_on.includes(id) && status !== "done" && status !== "archived",
  );
  return awaited.length > 0 ? `waits for ${some(awaited.map(({ id }) => id))}` : "not started";
}
