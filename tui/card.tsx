import type { ReactNode } from "react";
import { useAnswer, useCardDiff, useLog } from "../client/rpc/live-hooks.ts";
import type { Attempt, Card, Run } from "../shared/protocol/run.ts";
import { describeApp, describePictures, picturesShown } from "../shared/view/app.ts";
import { describeDepth, describeSurvivors } from "../shared/view/depth.ts";
import { describeUsage, standingOf } from "../shared/view/describe.ts";
import { cellOf } from "../shared/view/standing.ts";
import { useFrame } from "./frame.tsx";
import type { Actions } from "./keys.ts";
import { type Line, titled, wrapped } from "./lines.tsx";
import { diffLines, Page } from "./page.tsx";
import { SIGNS } from "./wall.ts";

export function CardPage({ run, card, actions }: { run: Run; card: Card; actions: Actions }): ReactNode {
  const { width } = useFrame();
  const { value, error } = useCardDiff(run, card);
  const log = useLog(run.id, card.id);
  const [tone, sign] = SIGNS[cellOf(card, run)];
  const views = [
    { name: "Details", lines: () => details(card, width) },
    { name: "Diff", lines: () => diffLines(value?.diff, error, width) },
    { name: "Log", lines: () => wrapped(log || "Nothing has been done yet.", width), follows: true },
  ];
  const heading: Line = [["strong", `${card.id} `], [tone, `${sign} ${standingOf(run, card)} `], card.title];
  return <Page heading={heading} views={views} actions={actions} />;
}

function details(card: Card, width: number): Line[] {
  const { blocked_reason, evidence, acceptance_criteria, test_strategy, covers, depends_on, usage } = card;
  const list = (items: readonly string[] = []): Line[] =>
    items.flatMap((item) => wrapped(`- ${item}`, width, { margin: "  " }));
  const links = `Covers ${covers.join(", ") || "nothing"}${depends_on.length > 0 ? `, after ${depends_on.join(", ")}` : ""}`;
  return [
    ...wrapped(blocked_reason?.message ?? "", width, {
      tone: blocked_reason?.code === "needs_input" ? "notable" : "bad",
    }),
    ...wrapped(`${links} · ${describeUsage(usage)}`, width, { tone: "quiet" }),
    ...wrapped(test_strategy && `Gate: ${test_strategy}`, width),
    ...wrapped(card.files?.length ? `Files: ${card.files.join(", ")}` : "", width),
    ...titled("Criteria", list(acceptance_criteria)),
    ...titled("Tests that fail without the change", list(evidence?.witnesses)),
    ...titled("Depth", list(describeDepth(evidence ?? {}))),
    ...titled("In the running app", list(describeApp(evidence ?? {}))),
    ...titled("Pictures", wrapped(describePictures(picturesShown(card)).join("\n"), width, { margin: "  " })),
    ...titled(
      "No test noticed these changes",
      wrapped(describeSurvivors(evidence ?? {}).join("\n"), width, { margin: "  " }),
    ),
    ...titled("Existing tests that changed", list(evidence?.amended_tests)),
    ...titled("Note", wrapped(evidence?.note ?? "", width, { margin: "  " })),
    ...card.attempts.toReversed().flatMap((attempt) => attemptLines(attempt, width)),
  ];
}

function attemptLines(
  { number, outcome, summary, reasons, verdict, dispute, ruling, usage }: Attempt,
  width: number,
): Line[] {
  const margin = "  ";
  const scores = (verdict ?? []).flatMap(({ id, score, note, text }) => {
    const isMet = score === "satisfied";
    return wrapped(`${isMet ? "✓" : "✗"} ${id} ${isMet ? text : `${score.replace("_", " ")}: ${note}`}`, width, {
      margin,
      tone: isMet ? undefined : "bad",
    });
  });
  return [
    [],
    [
      ["strong", `Attempt ${number} `],
      [outcome === "passed" ? "good" : outcome ? "bad" : "active", outcome ?? "under way"],
      ["quiet", ` · ${describeUsage(usage)}`],
    ],
    ...wrapped(summary && `The executor: ${summary}`, width, { margin, tone: "quiet" }),
    ...reasons.flatMap(({ code, message }) => wrapped(`${code}: ${message}`, width, { margin, tone: "bad" })),
    ...scores,
    ...wrapped(dispute ? `DISPUTE ${dispute.argument}` : "", width, { margin, tone: "notable" }),
    ...wrapped(ruling ? `RULING ${ruling.decision}: ${ruling.reasoning}` : "", width, { margin, tone: "notable" }),
  ];
}

/** What has landed for one requirement, or for all. */
export function DiffPage({ run, of, actions }: { run: Run; of: string | undefined; actions: Actions }): ReactNode {
  const { width } = useFrame();
  const { value, error } = useAnswer("run/diff", { run: run.id, of }, run.head_commit);
  const views = [{ name: "Diff", lines: () => diffLines(value?.diff, error, width) }];
  return (
    <Page
      heading={[["strong", `${of ?? run.id} `], run.requirements.find(({ id }) => id === of)?.text ?? run.title]}
      views={views}
      actions={actions}
    />
  );
}
