import type { ReactNode } from "react";
import { useAnswer, useLive, useLiveState, useReviewVersion } from "../client/rpc/live-hooks.ts";
import type { Chunk } from "../shared/protocol/backlog.ts";
import { describeSpend, describeTime } from "../shared/view/describe.ts";
import { readinessOf, standingForAgents } from "../shared/view/readiness.ts";
import { useSearch } from "./cursor.ts";
import { report, useFrame } from "./frame.tsx";
import { type Line, sections, titled, wrapped } from "./lines.tsx";
import { List, type Row, type TabProps } from "./list.tsx";
import { Page } from "./page.tsx";

export function BacklogTab({ cover }: TabProps): ReactNode {
  const { backlog } = useLiveState().board;
  const { width } = useFrame();
  const search = useSearch();
  const rows = (backlog?.tasks ?? []).flatMap((task): Row[] => {
    const chunks = task.chunks.filter(({ id, title }) => search.matches(`${task.id}/${id} ${task.title} ${title}`));
    if (chunks.length === 0 && !search.matches(`${task.id} ${task.title}`)) return [];
    const heading: Line = [["strong", task.id], task.status, "", "", ["strong", task.title]];
    const about = { name: "Task", lines: () => wrapped(task.description ?? "It has no description.", width) };
    return [
      {
        id: task.id,
        cells: heading,
        page: (back) => <Page heading={[["strong", `${task.id} `], task.title]} views={[about]} actions={{ back }} />,
      },
      ...chunks.map(
        (chunk): Row => ({
          id: `${task.id}/${chunk.id}`,
          cells: [`└ ${chunk.id}`, chunk.status, ["quiet", chunk.stage], standingForAgents(chunk), chunk.title],
          page: (back) => <ChunkPage taskId={task.id} chunk={chunk} back={back} />,
        }),
      ),
    ];
  });
  const advice = !backlog?.repo_root
    ? "Start `foreman tui` in a Git repository to see its backlog."
    : `No tasks. Add one with \`foreman ${backlog.initialized ? "task add" : "init"}\`.`;
  const above = (backlog?.warnings ?? [])
    .slice(0, 3)
    .map(({ message }): Line => [["bad", `✗ ${message.replace(/^.*\/tasks\//, "")}`]]);
  return (
    <List
      title={`Backlog ${backlog?.repo_root?.split("/").at(-1) ?? ""}`}
      rows={rows}
      search={search}
      advice={advice}
      above={above}
      cover={cover}
    />
  );
}

function ChunkPage({ taskId, chunk, back }: { taskId: string; chunk: Chunk; back(): void }): ReactNode {
  const live = useLive();
  const frame = useFrame();
  const ref = `${taskId}/${chunk.id}`;
  const review = useAnswer("review/chunk", { ref }, useReviewVersion()).value?.review;
  const inset = (text: string, tone?: "notable"): Line[] => wrapped(text, frame.width, { margin: "  ", tone });
  const texts = {
    "Not ready for an agent": readinessOf(taskId, chunk).blockers.map(({ message }) => message),
    Spec: [chunk.spec],
    Decisions: chunk.decisions.map(({ body }) => body),
    Notes: chunk.notes.map(({ ts, body }) => `${describeTime(ts)}  ${body}`),
  };
  const lines = (): Line[] => [
    [
      ["quiet", `${chunk.status} · ${chunk.stage} · `],
      review
        ? `proof: ${review.proof ? (review.proof.grade ?? "failed") : "none"} · ${describeSpend(review.total_cost_usd, review.priced)}`
        : "",
    ],
    ...wrapped(chunk.verify ? `Gate: ${chunk.verify}` : "", frame.width),
    ...titled(
      "Questions",
      chunk.questions.flatMap(({ status, body, answer }) =>
        status === "open"
          ? inset(`? ${body}${answer ? `\nEarlier answer: ${answer}` : ""}`, "notable")
          : inset(`${body}\n→ ${answer}`),
      ),
    ),
    ...sections(texts, frame.width),
  ];
  const open = chunk.questions.find(({ status }) => status === "open");
  const answer = (question: string) => (): void =>
    frame.ask({
      text: "Answer the first open question:",
      isOpen: true,
      onAnswer: (answer) =>
        answer && report(frame, live.call("question/answer", { ref, question, answer }), "Answered."),
    });
  return (
    <Page
      heading={[["strong", `${ref} `], chunk.title]}
      views={[{ name: "Chunk", lines }]}
      actions={{ back, answer: open && answer(open.id) }}
    />
  );
}
