import { type ReactNode, useState } from "react";
import { useAnswer, useLiveState } from "../client/rpc/live-hooks.ts";
import type { Cost, Grouping } from "../shared/protocol/sessions.ts";
import { localTimeZone } from "../shared/util/days.ts";
import { count, oneLine } from "../shared/util/text.ts";
import { conversationOf } from "../shared/view/conversation.ts";
import {
  costBar,
  describeGroup,
  describeSessionCost,
  describeSessionTokens,
  describeSpend,
  describeTime,
  leadingGroups,
} from "../shared/view/describe.ts";
import { gistOfCall } from "../shared/view/tool-call.ts";
import { useSearch } from "./cursor.ts";
import { useFrame } from "./frame.tsx";
import { aligned, type Line, rule, sections, wrapped } from "./lines.tsx";
import { List, type Row, type TabProps } from "./list.tsx";
import { Page } from "./page.tsx";

const GROUPINGS: Grouping[] = ["day", "model", "task", "project", "source"];
const LISTED = 500;

export function SessionsTab({ cover }: TabProps): ReactNode {
  const { width, height } = useFrame();
  const { sessionsVersion } = useLiveState().board;
  const search = useSearch();
  const [turn, setTurn] = useState(0);
  const by = GROUPINGS[turn % GROUPINGS.length];
  const { value, error } = useAnswer("session/cost", { by, timezone: localTimeZone() }, sessionsVersion);
  const sessions = useAnswer("session/list", { limit: LISTED, text: search.text || undefined }, sessionsVersion).value
    ?.sessions;

  const rows = (sessions ?? []).map(
    ({ id, started_at, source, usage, linked_chunks: [link], title }): Row => ({
      id,
      cells: [
        ["quiet", describeTime(started_at).slice(5)],
        source,
        describeSessionCost(usage),
        link ? `${link.task_id}/${link.chunk_id}` : "",
        title,
      ],
      page: (back) => <SessionPage id={id} back={back} />,
    }),
  );
  const above = value?.cost.groups.length
    ? costLines(value.cost, width, Math.floor(height / 4))
    : wrapped(error ?? "", width, { tone: "bad" });
  const advice = "No sessions. Run `foreman install`, or `foreman session import`.";
  const title = rows.length === LISTED ? `The newest ${LISTED} sessions` : "Sessions";
  return (
    <List
      title={title}
      rows={rows}
      search={search}
      advice={advice}
      above={above}
      cover={cover}
      actions={{ group: () => setTurn((now) => now + 1) }}
    />
  );
}

function costLines(cost: Cost, width: number, limit: number): Line[] {
  const { by, overall, groups } = cost;
  const shown = leadingGroups(cost, limit);
  const most = Math.max(...shown.map(({ total_cost_usd }) => total_cost_usd));
  const total = describeSpend(overall.total_cost_usd, overall.unpriced_count === 0);
  const rows = shown.map(
    (group): Line => [
      oneLine(describeGroup(group, groups), 30),
      describeSpend(group.total_cost_usd, group.unpriced_count === 0),
      ["active", costBar(group.total_cost_usd, most)],
    ],
  );
  return [
    rule(`Cost by ${by} · ${total} in ${count(overall.session_count, "session")}`, width),
    ...aligned(rows).map((row) => ["  ", ...row]),
  ];
}

function SessionPage({ id, back }: { id: string; back(): void }): ReactNode {
  const { width } = useFrame();
  const session = useAnswer("session/read", { session: id, full: true }, useLiveState().board.sessionsVersion).value
    ?.session;
  const about = (): Line[] => {
    if (!session) return [];
    const { source, model, project_path, usage, summary } = session;
    const texts = {
      Summary: [summary?.summary_md ?? ""],
      Conversation: conversationOf(session).map(({ who, content, calls }) =>
        [`${who}:`, content, calls.length > 0 && `(${count(calls.length, "tool call")})`].filter(Boolean).join(" "),
      ),
    };
    return [
      [["quiet", `${source} · ${model ?? "no model"} · ${project_path}`]],
      [usage ? `${describeSessionCost(usage)} · ${describeSessionTokens(usage)}` : ""],
      ...sections(texts, width),
    ];
  };
  const calls = (): Line[] =>
    aligned(
      (session?.tool_calls ?? []).map((call) => [
        call.is_error ? ["bad", `${call.tool_name} ✗`] : call.tool_name,
        gistOfCall(call),
      ]),
    );
  const views = [
    { name: "Session", lines: about },
    { name: "Tool calls", lines: calls },
  ];
  return (
    <Page
      heading={[["strong", `${session?.short_id ?? ""} `], session?.title ?? ""]}
      views={views}
      actions={{ back }}
    />
  );
}
