// The words that every view uses for a run's figures and states.

import type { Card, Run, RunRequirement, Usage } from "../protocol/run.ts";
import type { Cost, CostGroup, ImportProgress, Session, SessionUsage } from "../protocol/sessions.ts";
import { count, some } from "../util/text.ts";
import { GRADES, hasLanded, hasPlaceholders, isOutdated, wantedRequirements } from "./run-view.ts";
import { stateOfRequirement } from "./standing.ts";
import type { Tone } from "./tone.ts";

export function describeTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  return tokens < 1e6 ? `${(tokens / 1e3).toFixed(1)}k` : `${Number((tokens / 1e6).toFixed(2))}M`;
}

export function describeCost({ cost_usd }: Pick<Usage, "cost_usd">): string {
  if (cost_usd === null) return "unknown";
  return `$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.1 ? 4 : 2)}`;
}

/** A sum of which a part may have no price. */
export function describeSpend(cost_usd: number, priced: boolean): string {
  if (priced) return describeCost({ cost_usd });
  return cost_usd > 0 ? `${describeCost({ cost_usd })} + unknown` : "unknown";
}

export function describeSessionCost(usage: SessionUsage | null | undefined): string {
  return usage ? describeSpend(usage.cost_usd, usage.priced) : "unknown";
}

export function describeSessionTokens(usage: SessionUsage): string {
  const { input_tokens, output_tokens, cache_read_tokens, cache_creation_tokens } = usage;
  const kinds = {
    in: input_tokens,
    out: output_tokens,
    "cache read": cache_read_tokens,
    "cache write": cache_creation_tokens,
  };
  return Object.entries(kinds)
    .map(([kind, amount]) => `${describeTokens(amount)} ${kind}`)
    .join(", ");
}

export function sessionFacts(session: Session): Record<string, string | null> {
  const { usage, started_at, ended_at } = session;
  return {
    Started: `${describeTime(started_at)}, for ${describeDuration(Date.parse(ended_at) - Date.parse(started_at))}`,
    Project: session.project_path,
    Remote: session.repo_remote,
    By: `${session.user_email} on ${session.machine}`,
    Tokens: usage && describeSessionTokens(usage),
    Cost: usage && describeSessionCost(usage),
  };
}

export function describeImportProgress({ status, files, files_read }: ImportProgress): string {
  return status === "searching"
    ? `Looking for transcripts: ${files} so far`
    : `Importing: ${files_read} of ${count(files, "transcript")}`;
}

export function describeImport(imported: number): string {
  return imported > 0 ? `Imported ${count(imported, "session")}.` : "Nothing new was found.";
}

const BAR_CELLS = 24;

/** In eighths of a cell. Any cost at all shows. */
export function costBar(cost: number, most: number): string {
  const eighths = most > 0 ? Math.ceil((cost / most) * BAR_CELLS * 8) : 0;
  return "█".repeat(Math.floor(eighths / 8)) + " ▏▎▍▌▋▊▉".charAt(eighths % 8);
}

/** Where not all fit: the latest days, or else the dearest groups. One with an unknown price may be the dearest of all. */
export function leadingGroups({ by, groups }: Cost, limit: number): CostGroup[] {
  if (by === "day") return groups.slice(-limit);
  const unknown = ({ unpriced_count }: CostGroup): number => Math.sign(unpriced_count);
  return groups.toSorted((a, b) => unknown(b) - unknown(a) || b.total_cost_usd - a.total_cost_usd).slice(0, limit);
}

export function describeCeiling({ usd, tokens }: Run["ceiling"]): string {
  return `It stops at $${usd}, or at ${describeTokens(tokens)} tokens of unknown price.`;
}

export function countProven({ requirements }: Run): number {
  return requirements.filter((item) => labelOfRequirement(item) === "proven").length;
}

export function countProvenByExitCode({ requirements }: Run): number {
  return requirements.filter((item) => labelOfRequirement(item) === BY_EXIT_CODE).length;
}

/** A requirement's state, in which a proof by named tests is told from one by exit code. */
export function labelOfRequirement(item: RunRequirement): string {
  const state = stateOfRequirement(item);
  return state === "proven" && item.by_exit_code ? BY_EXIT_CODE : state;
}

const BY_EXIT_CODE = "proven (exit code)";

/** Null unless the scripted model was given requirements that it has no script for. */
export function describePlaceholders(run: Run): string | null {
  if (!hasPlaceholders(run)) return null;
  const ids = run.requirements.flatMap(({ id, placeholder }) => (placeholder ? id : []));
  const isAll = run.requirements.every(({ proof, placeholder }) => placeholder || !proof);
  return `Nothing was built${isAll ? "" : ` for ${some(ids)}`}. The scripted model knows only the demo's checklists, and wrote placeholders. Real work needs a real model.`;
}

/** A proof by exit code and a weaker grade are each counted apart. */
export function describeProgress(run: Run): string {
  const requirements = wantedRequirements(run);
  const graded = requirements.filter(({ proof }) => proof);
  if (hasPlaceholders(run) && graded.length === 0) return "nothing was built";
  const byExitCode = countProvenByExitCode(run);
  const proven = countProven(run);
  const weaker = graded.length - proven - byExitCode;
  const parts = [
    (proven > 0 || byExitCode === 0) && `${proven}/${requirements.length} proven`,
    byExitCode > 0 &&
      (proven > 0 ? `+${byExitCode} by exit code` : `${byExitCode}/${requirements.length} ${BY_EXIT_CODE}`),
    weaker > 0 && `+${weaker} weaker`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** A group's repository is named only where another has the same task id. */
export function describeGroup(group: CostGroup, all: readonly CostGroup[]): string {
  const { source, project_path, model, day, task_id, chunk_id, repo } = group;
  if (!task_id) return source ?? project_path ?? day ?? model ?? (task_id === null ? "(not linked)" : "(no model)");
  const isShared = all.some((other) => other.task_id === task_id && other.repo !== repo);
  return `${task_id}${chunk_id ? `/${chunk_id}` : ""}${isShared ? ` (${repo})` : ""}`;
}

/** In local time, to the minute. */
export function describeTime(time: string): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? time : local.toISOString().slice(0, 16).replace("T", " ");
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

export function describeAttempts({ attempts }: Card): string {
  const history = attempts.map(({ outcome, reasons: [reason] }) =>
    reason && reason.code !== outcome ? `${outcome ?? "under way"} (${reason.code})` : (outcome ?? "under way"),
  );
  return count(attempts.length, "attempt") + (history.length > 0 ? `: ${history.join(", ")}` : "");
}

/** A card's grade or, without one, where it stands in a few words. */
export function standingOf(run: Run, card: Card): string {
  if (card.proof) return card.proof;
  if (card.replaced_by.length > 0) return `split into ${some(card.replaced_by)}`;
  if (card.covers.length === 0 && card.status === "archived")
    return card.replays ? "ended with its rebase" : card.commit ? "superseded" : "withdrawn";
  if (isOutdated(card)) return "to be planned again";
  if (card.blocked_reason?.code === "answered") return "to be rewritten";
  if (card.blocked_reason)
    return `${card.commit ? "failed the closing check" : "blocked"} (${card.blocked_reason.code})`;
  if (card.placeholder && hasLanded(card)) return "placeholder";
  if (card.status === "done") return "broken by another card";
  if (card.status !== "pending") return card.phase ?? card.status.replace("_", " ");
  const awaited = run.cards.filter((other) => card.depends_on.includes(other.id) && !hasLanded(other));
  return awaited.length > 0 ? `waits for ${some(awaited.map(({ id }) => id))}` : "not started";
}

/** As in "3 requirements: 2 proven, 1 dropped". */
export function describeTally({ requirements }: Run): string {
  const states = requirements.map(labelOfRequirement);
  const words: Partial<Record<string, string>> = { placeholder: "not built", open: "not done" };
  const counts = [...new Set(["proven", BY_EXIT_CODE, ...GRADES, "placeholder", "open", "dropped"])].flatMap(
    (state) => {
      const amount = states.filter((one) => one === state).length;
      return amount > 0 ? `${amount} ${words[state] ?? state}` : [];
    },
  );
  return `${count(requirements.length, "requirement")}: ${counts.join(", ")}`;
}

/** Null if nothing of the run is known to be merged. */
export function describeMerged({ merged, head_commit }: Run): string | null {
  return merged ? `${merged.commit === head_commit ? "merged" : "partly merged"} into ${merged.into}` : null;
}

export function describeFollowing({ pull_request: pull }: Run): string | null {
  return pull?.state === "following" ? `following #${pull.number}` : null;
}

export function describeRebase({ rebase }: Run): string | null {
  return rebase ? `rebasing onto ${rebase.onto}, ${count(rebase.replayed, "commit")} replayed` : null;
}

export function toneOfDiffLine(line: string): Tone | null {
  if (/^(commit |diff |\+\+\+ |--- )/.test(line)) return "strong";
  if (/^(@@|index |new file |deleted file )/.test(line)) return "quiet";
  return line[0] === "+" ? "good" : line[0] === "-" ? "bad" : null;
}
