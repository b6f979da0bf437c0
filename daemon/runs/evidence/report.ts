// A run's evidence as Markdown, fit for a pull request. What needs a person comes first.

import type { Picture } from "../../../shared/protocol/app.ts";
import type { CardAccount, Concern, RunAccount } from "../../../shared/protocol/report.ts";
import type { Card, Order, Run } from "../../../shared/protocol/run.ts";
import { count, oneLine } from "../../../shared/util/text.ts";
import { describeApp, picturesShown } from "../../../shared/view/app.ts";
import { describeCommands } from "../../../shared/view/commands.ts";
import { describeDepth, describeSurvivors } from "../../../shared/view/depth.ts";
import {
  describeAttempts,
  describeCost,
  describeMerged,
  describeTally,
  describeUsage,
  standingOf,
} from "../../../shared/view/describe.ts";
import { block, code, codes, image, quote, text } from "../../../shared/view/markdown.ts";
import { describeOrder, labelOfOrder, ordersToReport } from "../../../shared/view/orders.ts";
import { cardsCovering, earlierWork } from "../../../shared/view/run-view.ts";
import { MEANINGS, stateOfRequirement } from "../../../shared/view/standing.ts";
import { compose, lines } from "../../agents/prompt-text.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { accountOf } from "./account.ts";

type Requirement = Run["requirements"][number];

const SECTIONS = [
  ["open", "Not done"],
  ["placeholder", "Not built"],
  ["accepted", "Accepted"],
  ["judged", "Judged"],
  ["checked", "Checked"],
  ["proven", "Proven"],
] as const;

const SHOWN_WITNESSES = 12;
const SHOWN_FILES = 30;

export async function reportOf(ledger: Ledger, runId: string): Promise<string> {
  const { run, account } = await accountOf(ledger, runId);
  return describeRun(run, account);
}

function describeRun(run: Run, { concerns, cards: work }: RunAccount): string {
  const withGrade = (grade: string): Requirement[] =>
    run.requirements.filter((item) => stateOfRequirement(item) === grade);
  const dropped = run.requirements.filter((requirement) => requirement.dropped);
  const orders = ordersToReport(run);
  const sections = SECTIONS.filter(([grade]) => withGrade(grade).length > 0).map(([grade, title]) =>
    compose(
      `## ${title}`,
      MEANINGS[grade],
      ...withGrade(grade).map((requirement) => describeRequirement(run, requirement, work)),
    ),
  );
  const range = `${run.base_commit?.slice(0, 7)}..${run.head_commit?.slice(0, 7)}`;
  const roles = Object.entries(run.usage_by_role)
    .filter(([, usage]) => usage.input_tokens > 0)
    .map(([role, usage]) => `| ${role} | ${usage.input_tokens} | ${usage.output_tokens} | ${describeCost(usage)} |`);
  return `${compose(
    `# ${text(run.title)}`,
    run.mock && "> **Scripted model.** The files, tests and commits are real, but no real model wrote or judged them.",
    `**${describeTally(run)}.** The run ${code(run.id)} is ${run.status.replace("_", " ")}` +
      `${run.branch ? `, on ${code(run.branch)} (${range})` : ""}${run.merged ? `, and ${text(describeMerged(run) ?? "")}` : ""}.`,
    run.reason ? block(run.reason.message) : "",
    run.branch_note ? text(run.branch_note) : "",
    concerns.length > 0 && compose("## Look at these first", lines(...concerns.map(concernLine))),
    orders.length > 0 && compose("## Changed since the start", lines(...orders.map(orderLine))),
    ...sections,
    dropped.length > 0 &&
      compose("## Dropped", MEANINGS.dropped, ...dropped.map((one) => describeRequirement(run, one, work))),
    "## Commands",
    lines(...describeCommands(run).flatMap(commandLines)),
    "## Cost",
    `${describeUsage(run.usage)}, with ${text(run.cast)}.`,
    roles.length > 0 && lines("| Role | Tokens in | Tokens out | Estimated cost |", "|---|--:|--:|--:|", ...roles),
  )}\n`;
}

function concernLine({ label, requirements, text: words, names }: Concern): string {
  const ids = requirements.join(", ");
  const detail = names ? codes(names) : text(words ?? "");
  return detail ? `- **${label}**${ids && ` (${ids})`}: ${detail}` : `- **${label}**: ${ids}`;
}

function commandLines([kind, all]: ReturnType<typeof describeCommands>[number]): string[] {
  const described = all.map(({ command, source }) => `${code(command)} (${text(source)})`);
  return described.length > 1
    ? [`- ${kind}:`, ...described.map((one) => `  - ${one}`)]
    : [`- ${kind}: ${described[0] ?? "none known"}`];
}

function orderLine(order: Order): string {
  const when = `${order.at.slice(0, 16).replace("T", " ")} UTC`;
  return `- ${when}, **${labelOfOrder(order)}** ${text(oneLine(describeOrder(order), 600))}`;
}

function describeRequirement(
  run: Run,
  { id, text: words, section, dropped }: Requirement,
  work: RunAccount["cards"],
): string {
  const cards = cardsCovering(run.cards, id);
  const earlier = earlierWork(run.cards, id);
  const describe = (card: Card): string => describeCard(run, card, work[card.id]);
  return compose(
    `### ${id}. ${text(words)}`,
    section !== undefined && section !== run.title && `Section: ${text(section)}`,
    dropped ? `Why: ${text(dropped.reason)}` : cards.length === 0 && "No card was planned.",
    ...cards.map(describe),
    earlier.length > 0 &&
      `This landed ${dropped ? "before it was dropped, and is still on the branch" : "for its earlier words, and proves nothing of these"}:`,
    ...earlier.map(describe),
  );
}

function describeCard(run: Run, card: Card, work: CardAccount | undefined): string {
  const { evidence, attempts, blocked_reason } = card;
  const title = run.requirements.some((requirement) => requirement.text === card.title) ? "" : ` ${text(card.title)}`;
  const witnesses = evidence?.witnesses ?? [];
  const survivors = describeSurvivors(evidence ?? {});
  const appeals = attempts.flatMap(({ ruling }) =>
    ruling ? `- Appeal ${ruling.decision === "overturn" ? "won" : "lost"}: ${text(ruling.reasoning)}` : [],
  );
  return lines(
    `**${text(card.id)}**${title}: ${standingOf(run, card)}${evidence?.by_exit_code ? " (exit code)" : ""}${card.commit ? `, in ${card.commit.slice(0, 7)}` : ""}`,
    ...(work ? describeWork(card, work) : []),
    card.test_strategy && `- Gate: ${code(card.test_strategy)}`,
    witnesses.length > 0 && "- Witnesses:",
    ...witnesses.slice(0, SHOWN_WITNESSES).map((test) => `  - ${code(test)}`),
    witnesses.length > SHOWN_WITNESSES && `  - and ${witnesses.length - SHOWN_WITNESSES} more`,
    ...[...describeDepth(evidence ?? {}), ...describeApp(evidence ?? {})].map((line) => `- ${text(line)}`),
    list(
      "Tests added",
      evidence?.tests?.added.filter((test) => !witnesses.includes(test)),
      witnesses.length > 0 ? " beside the witnesses" : "",
    ),
    list("Tests changed", evidence?.tests?.changed),
    list("Tests removed", evidence?.tests?.removed),
    list("Amended tests", evidence?.amended_tests),
    list("Flaky tests", evidence?.flaky_tests),
    list("Checks switched off", evidence?.silenced),
    ...(evidence?.left_out ?? []).map((sentence) => `- Left out of the commit. ${text(sentence)}`),
    evidence?.note ? `- ${text(evidence.note)}` : "",
    ...(evidence?.accepted ?? []).map(({ code, message }) => `- Overruled, ${code}: ${text(oneLine(message, 300))}`),
    `- ${describeAttempts(card)}`,
    ...appeals,
    `- ${describeUsage(card.usage)}`,
    picturesTable(picturesShown(card)),
    survivors.length > 0 && `\nNo test noticed these changes:\n\n${block(survivors.join("\n"))}`,
    folded("The examiner's tests", evidence?.examination?.content),
    folded("The walkthrough", evidence?.walkthrough?.content),
    blocked_reason && `\n${block(blocked_reason.message)}`,
  );
}

function folded(title: string, content = ""): string {
  return (
    content && `\n<details><summary>${title}</summary>\n\n${block(content, Number.POSITIVE_INFINITY)}\n\n</details>`
  );
}

function picturesTable(pictures: readonly Picture[]): string | false {
  const rows = pictures.map(
    ({ name, before, after }) =>
      `| ${text(name).replace(/(?<!\\)\|/g, "")} | ${before ? image("before", before) : "not there"} | ${image("after", after)} |`,
  );
  return rows.length > 0 && `\n${lines("| | Before | After |", "|---|---|---|", ...rows)}`;
}

function list(name: string, items: string[] = [], suffix = ""): string | false {
  return items.length > 0 && `- ${name}${suffix}: ${codes(items, SHOWN_FILES)}`;
}

function describeWork({ attempts }: Card, { summary, gotchas, commits, exchanges }: CardAccount): (string | false)[] {
  const verdict = attempts.findLast((attempt) => attempt.verdict)?.verdict ?? [];
  return [
    !!summary && `\n${quote(summary)}\n`,
    ...commits.flatMap(({ id, subject, files }, index) => [
      `- ${index > 0 ? "Repair" : "Commit"} ${id.slice(0, 7)}: ${text(subject)}`,
      ...files.slice(0, SHOWN_FILES).map((file) => `  - ${code(file.path)} ${file.lines}`),
      files.length > SHOWN_FILES && `  - and ${count(files.length - SHOWN_FILES, "more file")}`,
    ]),
    ...gotchas.map((gotcha) => `- The executor warns: ${text(gotcha)}`),
    ...exchanges.map((exchange) => `- ${text(exchange)}`),
    ...verdict.filter(({ note }) => note.trim()).map(({ id, note }) => `- The verifier on ${text(id)}: ${text(note)}`),
  ];
}
