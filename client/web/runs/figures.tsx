// A run's totals and commands, for its page and for its report.

import type { ReactNode } from "react";
import type { Run } from "../../../shared/protocol/run.ts";
import { describeCommands } from "../../../shared/view/commands.ts";
import {
  countProven,
  countProvenByExitCode,
  describeCost,
  describeDuration,
  describeTime,
  describeTokens,
} from "../../../shared/view/describe.ts";
import { isActive, wantedRequirements } from "../../../shared/view/run-view.ts";
import { Code, Stats } from "../parts/basics.tsx";

export function Figures({ run }: { run: Run }): ReactNode {
  const { usage, created_at, ended_at, cards } = run;
  const attempts = cards.flatMap((card) => card.attempts);
  const tokens = usage.input_tokens + usage.output_tokens;
  const took =
    ended_at && !isActive(run) ? `, took ${describeDuration(Date.parse(ended_at) - Date.parse(created_at))}` : "";
  return (
    <Stats
      values={{
        Proven: provenFigure(run),
        Attempts: [
          String(attempts.length),
          `${attempts.filter(({ outcome }) => outcome === "rejected").length} rejected; since ${describeTime(created_at).slice(5)}${took}`,
        ],
        Tokens:
          tokens === 0 && usage.cost_usd === null
            ? ["unknown", "the agent reports none"]
            : [
                describeTokens(tokens),
                `${describeTokens(usage.input_tokens)} in, ${describeTokens(usage.output_tokens)} out`,
              ],
        Cost: [describeCost(usage), costNote(run)],
      }}
    />
  );
}

function costNote({ mock, usage, ceiling }: Run): string {
  if (mock) return "the model is scripted";
  const limit = `it stops at $${ceiling.usd.toFixed(2)}`;
  return usage.cost_usd === null ? `no price is known; ${limit}, as far as it can tell` : `an estimate; ${limit}`;
}

/** A proof by exit code is never added to those by named tests. */
function provenFigure(run: Run): [string, string] {
  const total = wantedRequirements(run).length;
  const proven = countProven(run);
  const byExitCode = countProvenByExitCode(run);
  if (byExitCode === 0) return [`${proven} of ${total}`, "requirements"];
  if (proven === 0) return [`${byExitCode} of ${total}`, "requirements, by exit code"];
  return [`${proven} of ${total}`, `requirements, and ${byExitCode} more by exit code`];
}

export function commandFacts(run: Run): Record<string, ReactNode> {
  const shown = ({ command, source }: { command: string; source: string }): ReactNode => (
    <p key={command}>
      <Code>{command}</Code> <span className="text-quiet">{source}</span>
    </p>
  );
  return Object.fromEntries(
    describeCommands(run).map(([kind, all]) => [kind, all.length > 0 ? all.map(shown) : "none known"]),
  );
}
