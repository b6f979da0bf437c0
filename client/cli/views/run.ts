import type { Card, Order, Run } from "../../../shared/protocol/run.ts";
import { count, indent, oneLine, plain } from "../../../shared/util/text.ts";
import { describeCommands } from "../../../shared/view/commands.ts";
import {
  describeCeiling,
  describeDuration,
  describeFollowing,
  describeMerged,
  describePlaceholders,
  describeRebase,
  describeTally,
  describeTime,
  describeUsage,
  standingOf,
} from "../../../shared/view/describe.ts";
import { nextSteps } from "../../../shared/view/next-steps.ts";
import { describeOrder, labelOfOrder } from "../../../shared/view/orders.ts";
import { describePull, OUTCOME_TONES, resultOfPullEvent, titleOfPullEvent } from "../../../shared/view/pull-request.ts";
import { withSection } from "../../../shared/view/requirement.ts";
import { cardsCovering, liveCards, wantedRequirements } from "../../../shared/view/run-view.ts";
import {
  CELL_SIGNS,
  stateOfRequirement,
  stuckCards,
  toneOfRequirement,
  toneOfRun,
} from "../../../shared/view/standing.ts";
import { headed, paint, paragraphs, type Tone, table } from "../terminal.ts";

const SHOWN_AT_THE_START = 6;
const SCRIPTED = "The model is scripted. The files, tests, Git and the ledger are real.";

export function elapsed(run: Run): string {
  return describeDuration((run.ended_at ? Date.parse(run.ended_at) : Date.now()) - Date.parse(run.created_at));
}

export function runHeader(run: Run): string {
  const ceiling = describeCeiling(run.ceiling);
  const callsModel = run.cast !== "your command as executor";
  return [
    `${paint("strong", oneLine(run.title))}  ${paint("quiet", `${run.id}, in ${run.repo_path}`)}`,
    run.mock ? paint("notable", `MOCK  ${SCRIPTED}`) : plain(`With ${run.cast}.${callsModel ? ` ${ceiling}` : ""}`),
    ...(run.passed_over ? [paint("quiet", plain(run.passed_over))] : []),
  ].join("\n");
}

/** Each requirement's state, what is stuck and why, and the exact next command. */
export function runOutcome(run: Run): string {
  const stuck = stuckCards(run);
  const unbuilt = describePlaceholders(run);
  return paragraphs(
    run.status === "awaiting_approval" ? planTable(run) : requirementTable(run),
    ...stuck.map(stuckCard),
    run.reason && plain(run.reason.message),
    run.branch_note && paint("notable", run.branch_note),
    lastRebaseFailure(run),
    unbuilt && paint("notable", unbuilt),
    [describeRebase(run), describeMerged(run)].flatMap((fact) => (fact ? plain(`It is ${fact}.`) : [])).join(" "),
    run.pull_request ? describePull(run.pull_request) : null,
    `${paint(toneOfRun(run), `${run.status.replace("_", " ").toUpperCase()}${run.mock ? " (scripted)" : ""}`)}  ${describeTally(run)}. ${describeUsage(run.usage)}, ${elapsed(run)}.`,
    stepLines(run).join("\n"),
  );
}

/** Where other cards went on after it, the run's status does not say so. */
function lastRebaseFailure({ orders = [], reason }: Run): string | null {
  const last = orders.findLast(({ kind }) => kind.startsWith("rebase"));
  if (last?.kind !== "rebase_failed" || reason?.code === "rebase_failed") return null;
  return paint("notable", `It was not rebased onto ${last.text}. ${oneLine(last.reason ?? "", 300)}`);
}

export function orderTable(orders: readonly Order[], withTimes = true): string {
  return table(
    orders.map((order) => [
      ...(withTimes ? [["quiet", describeTime(order.at)] as const] : []),
      ["notable", labelOfOrder(order)],
      describeOrder(order),
    ]),
  );
}

export function pullRequestTable({ pull_request: pull }: Run): string | null {
  if (!pull) return null;
  const rows = pull.events.flatMap((event) => [
    [[OUTCOME_TONES[event.outcome], event.outcome], titleOfPullEvent(event)] as const,
    ["", ["quiet", resultOfPullEvent(event)]] as const,
  ]);
  return `${paint("strong", plain(pull.url))}\n${table(rows)}`.trimEnd();
}

export function stepLines(run: Run): string[] {
  return nextSteps(run).map(([purpose, command]) => `${plain(purpose)}\n  ${paint("command", command)}`);
}

function requirementTable(run: Run): string {
  const allStuck = stuckCards(run);
  const rows = run.requirements.map((item) => {
    const { id, proof } = item;
    const tone = toneOfRequirement(item);
    if (item.dropped) return [id, ["quiet", "− dropped"], withSection(item, run.requirements)] as const;
    const open = cardsCovering(run.cards, id).filter((card) => !card.proof);
    const stuck = allStuck.find((one) => open.includes(one));
    const card = stuck ?? open[0];
    const state: [Tone, string] =
      proof || item.placeholder
        ? [
            tone,
            `${CELL_SIGNS[tone === "good" ? "done" : "unproven"]} ${stateOfRequirement(item)}${item.by_exit_code ? " (exit code)" : ""}`,
          ]
        : stuck
          ? ["bad", `✗ ${stuck.id} ${stuck.commit ? "broken" : "blocked"}`]
          : ["quiet", `· ${card ? `${card.id} ${standingOf(run, card)}` : "not planned"}`];
    return [id, state, withSection(item, run.requirements)] as const;
  });
  return table(rows);
}

function planTable(run: Run): string {
  const rows = liveCards(run.cards).flatMap((card) => {
    const after = card.depends_on.length > 0 ? `, after ${card.depends_on.join(", ")}` : "";
    const terms = `${card.kind === "keep" ? " (keep)" : ""}${card.may_amend.length > 0 ? ` (may amend ${card.may_amend.join(", ")})` : ""}`;
    return [
      [["strong", card.id], `${card.title} (${card.covers.join(", ")}${after})`] as const,
      ["", ["quiet", card.test_strategy + terms]] as const,
      ...(card.assumptions ?? []).map((assumption) => ["", ["notable", `assumes: ${assumption}`]] as const),
      ...(card.files?.length ? [["", ["quiet", `in ${card.files.join(", ")}`]] as const] : []),
    ];
  });
  return table(rows);
}

function stuckCard({ id, title, attempts, blocked_reason }: Card): string {
  const history = attempts.length > 0 ? ` after ${count(attempts.length, "attempt")}` : "";
  return `${paint("bad", `${id} ${oneLine(title)}`)}: ${blocked_reason?.code}${history}\n${indent(plain(blocked_reason?.message ?? ""))}`;
}

/** With `limit`, only so many of each kind. */
export function commandTable(run: Run, limit = Number.POSITIVE_INFINITY): string {
  return describeCommands(run)
    .map(([kind, all]) => {
      const lines = all
        .slice(0, limit)
        .map(({ command, source }) => `${oneLine(command, 200)} ${paint("quiet", `(${oneLine(source)})`)}`);
      if (all.length > limit) lines.push(paint("quiet", `and ${all.length - limit} more: foreman run show ${run.id}`));
      return lines.length > 1 ? `${kind}:\n${indent(lines.join("\n"))}` : `${kind}: ${lines[0] ?? "none known"}`;
    })
    .join("\n");
}

/** For a run's first lines: what its cards are held to. Null until that is known, and where there is no project yet. */
export function openingCommands(run: Run): string | null {
  const isKnown = run.status !== "planning" && run.branch !== null && !run.new_project;
  return isKnown ? commandTable(run, SHOWN_AT_THE_START) : null;
}

export function cardTable(run: Run): string {
  const row = (card: Card): string[] => [
    card.id,
    standingOf(run, card) + (card.proof && card.evidence?.by_exit_code ? " (exit code)" : ""),
    card.commit?.slice(0, 7) ?? "",
    String(card.attempts.length),
    card.title,
  ];
  return headed(["CARD", "STATE", "COMMIT", "ATTEMPTS", "TITLE"], run.cards.map(row));
}

export function runList(runs: readonly Run[]): string {
  if (runs.length === 0) return "No runs yet. Try `foreman demo`, or `foreman run checklist.md`.";
  const row = (run: Run): (string | [Tone, string])[] => [
    run.id,
    [
      toneOfRun(run),
      [run.status, describeFollowing(run), describeMerged(run), run.archived && "archived"].filter(Boolean).join(", "),
    ],
    `${run.requirements.filter(({ proof }) => proof).length}/${wantedRequirements(run).length}`,
    `${describeDuration(Date.now() - Date.parse(run.created_at)).split(" ")[0]} ago`,
    `${run.mock ? "[MOCK] " : ""}${run.title}`,
  ];
  return headed(["RUN", "STATUS", "DONE", "STARTED", "TITLE"], runs.map(row));
}
