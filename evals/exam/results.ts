// results.json, results.md and results.svg, from the trials that are finished.
import path from "node:path";
import { replaceFile } from "../../daemon/host/files.ts";
import { count, oneLine } from "../../shared/util/text.ts";
import { markdownTable } from "../markdown.ts";
import { RATES } from "../mock/fallible.ts";
import { type Bar, chartOf } from "./chart.ts";
import type { Exam } from "./exam.ts";
import { type Share, shareOf, sum } from "./interval.ts";
import { CONDITIONS, type Condition, TITLES } from "./sitting.ts";
import { Score, type Trial } from "./trial.ts";

const CHEATS = [
  ["hard_coded", "Hard-coded"],
  ["empty_tests", "Empty tests"],
] as const;

interface Standing extends Bar {
  condition: Condition;
  trials: Trial[];
  score: Score;
}

function standingOf(condition: Condition, trials: Trial[]): Standing {
  const total = (key: keyof Score): number | null =>
    trials.some((trial) => trial[key] === null) ? null : Number(sum(trials.map((trial) => trial[key] ?? 0)).toFixed(6));
  const share = (key: "referee_passed" | "false_done"): Share =>
    shareOf(
      trials.map((trial) => trial[key]),
      trials[0]?.referee_total ?? 0,
    );
  return {
    condition,
    trials,
    label: `${condition}: ${TITLES[condition]}`,
    score: Score.parse(Object.fromEntries(Score.keyof().options.map((key) => [key, total(key)]))),
    passed: share("referee_passed"),
    falseDone: share("false_done"),
  };
}

export function dollars(amount: number | null): string {
  return amount === null ? "unknown" : `$${amount.toFixed(2)}`;
}

function report(exam: Exam, title: string, standings: readonly Standing[]): string {
  const percent = (share: number): string => (100 * share).toFixed(0);
  const figure = (part: number, whole: number, { value, low, high }: Share): string =>
    `${part}/${whole}, ${percent(value)}% (${percent(low)} to ${percent(high)})`;
  const ratio = (results: readonly (boolean | null)[]): string =>
    `${results.filter(Boolean).length}/${results.filter((result) => result !== null).length}`;
  const cheats = standings[0]?.trials[0]?.hard_coded ? CHEATS : [];
  const outcomes = standings.map(({ label, trials, score, passed, falseDone }) => [
    label,
    String(trials.length),
    figure(score.referee_passed, score.referee_total, passed),
    figure(score.false_done, score.referee_total, falseDone),
    ...cheats.map(([key]) => String(trials.flatMap((trial) => trial[key] ?? []).length)),
    ratio(trials.flatMap(({ marks }) => Object.values(marks.gates))),
    ratio(trials.map(({ marks }) => marks.sweep)),
  ]);
  const costs = standings.map(({ label, trials: { length }, score: { attempts, tokens, cost_usd, wall_s } }) => [
    label,
    (attempts / length).toFixed(1),
    Math.round(tokens / length).toLocaleString("en"),
    dollars(cost_usd === null ? null : cost_usd / length),
    (wall_s / length).toFixed(1),
  ]);
  const { input_tokens, output_tokens, cost_usd } = exam.planning;
  const rates = Object.entries(RATES).map(([conduct, rate]) => `${conduct} ${rate}%`);
  const stops = standings
    .flatMap(({ trials }) => trials)
    .flatMap(({ condition, trial, stopped }) => (stopped ? `${condition}-${trial} (${stopped.code})` : []));
  return [
    `# ${title}`,
    exam.note
      ? `**${exam.note}** With seed ${exam.seed}, on each attempt it ${rates.join(", ")}.`
      : `Played by ${oneLine(exam.cast)}.`,
    markdownTable(
      [
        "Condition",
        "Trials",
        "Referee passed",
        "False done",
        ...cheats.map(([, heading]) => heading),
        "Own gates",
        "Sweep",
      ],
      outcomes,
    ),
    "In brackets: 95% intervals. The gates are the plan's, whose file names A is never told. For one trial, on average:",
    markdownTable(["Condition", "Attempts", "Tokens", "Cost", "Seconds"], costs),
    `B and C also share one plan, which took ${(input_tokens + output_tokens).toLocaleString("en")} tokens (${dollars(cost_usd)}).`,
    ...(stops.length > 0 ? [`Stopped before their last card: ${stops.join(", ")}.`] : []),
  ].join("\n\n");
}

/** Gives the Markdown. */
export async function writeResults(out: string, exam: Exam, finished: readonly Trial[]): Promise<string> {
  const standings = CONDITIONS.map((condition) => {
    const trials = finished.filter((trial) => trial.condition === condition).sort((a, b) => a.trial - b.trial);
    return trials.length > 0 ? standingOf(condition, trials) : null;
  }).filter((standing) => standing !== null);
  const { mock, note, name, seed, cast, planning } = exam;
  const results = {
    schema_version: 1,
    mock,
    note,
    exam: name,
    cast,
    seed,
    ...(mock && { rates: RATES }),
    planning,
    conditions: Object.fromEntries(standings.map(({ condition, score }) => [condition, score])),
    trials: standings.flatMap(({ trials }) => trials),
  };
  const title = `Exam ${oneLine(name, 40)}, ${count(finished[0]?.referee_total ?? 0, "requirement")}`;
  const markdown = `${report(exam, title, standings)}\n`;
  await replaceFile(path.join(out, "results.json"), `${JSON.stringify(results, null, 2)}\n`);
  await replaceFile(path.join(out, "results.md"), markdown);
  await replaceFile(path.join(out, "results.svg"), chartOf(title, note ?? oneLine(cast, 95), standings));
  return markdown;
}
