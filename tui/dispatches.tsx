import type { ReactNode } from "react";
import { useAnswer, useLive, useLiveState, useLog } from "../client/rpc/live-hooks.ts";
import type { Dispatch } from "../shared/protocol/dispatch.ts";
import { describeSessionCost, describeTime } from "../shared/view/describe.ts";
import { nextCommands, stageOf, warningMark } from "../shared/view/dispatch-view.ts";
import { useSearch } from "./cursor.ts";
import { report, useFrame } from "./frame.tsx";
import { aligned, type Line, titled, wrapped } from "./lines.tsx";
import { List, type Row, type TabProps } from "./list.tsx";
import { diffLines, Page } from "./page.tsx";

export function DispatchesTab({ cover }: TabProps): ReactNode {
  const search = useSearch();
  const rows = useLiveState()
    .board.dispatches.filter((dispatch) =>
      search.matches(
        `${dispatch.id} ${dispatch.repo_name} ${dispatch.task_id}/${dispatch.chunk_id} ${stageOf(dispatch)[1]}`,
      ),
    )
    .map((dispatch): Row => {
      const attempt = dispatch.attempts.at(-1);
      const about = [
        attempt?.tool ?? "",
        attempt?.session ? describeSessionCost(attempt.session.usage) : "",
        `${dispatch.repo_name ?? ""} ${dispatch.task_id}/${dispatch.chunk_id}`,
      ];
      return {
        id: dispatch.id,
        cells: [
          stageOf(dispatch),
          ["quiet", describeTime(dispatch.created_at)],
          ...about,
          ["notable", warningMark(dispatch)],
        ],
        page: (back) => <DispatchPage dispatch={dispatch} back={back} />,
      };
    });
  const advice = "No dispatches. Start one with `foreman dispatch start TASK/CHUNK --tool TOOL`.";
  return <List title="Dispatches" rows={rows} search={search} advice={advice} cover={cover} />;
}

function DispatchPage({ dispatch, back }: { dispatch: Dispatch; back(): void }): ReactNode {
  const live = useLive();
  const frame = useFrame();
  const { width } = frame;
  const log = useLog(dispatch.id);
  const { value, error } = useAnswer("dispatch/diff", { run: dispatch.id, all: true }, dispatch.updated_at);
  const events = (): Line[] => [
    ...(dispatch.warnings ?? []).flatMap((warning) => [...wrapped(warning, width, { tone: "notable" }), []]),
    ...aligned(dispatch.events.map(({ ts, type, message }) => [["quiet", describeTime(ts).slice(5)], type, message])),
    ...titled(
      "Next",
      nextCommands(dispatch).map((command) => [`  ${command}`]),
    ),
  ];
  const views = [
    { name: "Events", lines: events },
    { name: "Diff", lines: () => diffLines(value?.diff.text, error, width) },
    { name: "Log", lines: () => wrapped(log || "The agent has said nothing yet.", width), follows: true },
  ];
  const stop = (): void =>
    frame.ask({
      text: "End the agent, and fail the dispatch? That cannot be undone.",
      onAnswer: () =>
        report(frame, live.call("dispatch/stop", { run: dispatch.id }), "It is stopped. Its worktree stays."),
    });
  const heading: Line = [
    ["strong", `${dispatch.task_id}/${dispatch.chunk_id} `],
    stageOf(dispatch),
    ["quiet", ` ${dispatch.short_id}`],
  ];
  return <Page heading={heading} views={views} actions={{ back, stop: dispatch.status === "running" && stop }} />;
}
